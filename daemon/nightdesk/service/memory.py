"""A profile's memory files, its jobs' proposals, and its dreams."""

from msgspec.structs import asdict

from nightdesk.dreams.log import Dreams
from nightdesk.history.ledger import Ledger
from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.entry import Entry
from nightdesk.memory.entries import checked
from nightdesk.memory.files import EDITING, MemoryFiles, limit_of
from nightdesk.memory.proposals import Proposals
from nightdesk.memory.records import Change, Edit
from nightdesk.profiles.settings import Settings
from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.memory import (
    DreamInfo,
    DreamNow,
    ListDreams,
    ListProposals,
    MemoryFile,
    Proposal,
    ProposalInfo,
    ProposalState,
    ReadMemory,
    RestoreDream,
    SettleProposal,
    WriteMemory,
)
from nightdesk.protocol.problems import Problem
from nightdesk.protocol.runs import Run, Trigger
from nightdesk.runs.queue import RunQueue
from nightdesk.service.handlers import handles
from nightdesk.store.changes import Changes
from nightdesk.system.clock import now
from nightdesk.system.difference import difference


@handles
def read_memory(request: ReadMemory, settings: Settings) -> MemoryFile:
    files, name = _files(settings, request.profile), request.name
    return MemoryFile(name, str(files.path(name)), files.read(name), limit_of(name), files.note_names())


@handles
def write_memory(request: WriteMemory, settings: Settings, changes: Changes) -> MemoryFile:
    text = request.text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\n")
    with EDITING:
        _files(settings, request.profile).write(Edit(request.name, request.before, text and f"{text}\n"))
    changes.publish(Changed(inbox=True))
    return read_memory(ReadMemory(request.name, request.profile), settings)


@handles
def list_proposals(request: ListProposals, settings: Settings, proposals: Proposals) -> list[ProposalInfo]:
    def described(proposal: Proposal) -> ProposalInfo:
        try:
            edit = _files(settings, proposal.profile).preview(Change(proposal.action, proposal.text, proposal.old))
        except Problem as error:
            return ProposalInfo(**asdict(proposal), difference="", problem=error.cause)
        return ProposalInfo(**asdict(proposal), difference=difference(edit.before, edit.after), problem=None)

    profile = settings.profile_filter(request.profile)
    return list(map(described, proposals.pending(profile)))


@handles
def settle_proposal(request: SettleProposal, settings: Settings, proposals: Proposals) -> Proposal:
    with EDITING:
        proposal = proposals.get(request.proposal)
        _refuse_if_foreign(settings, proposal.profile, request.profile)
        if proposal.state is not ProposalState.PENDING:
            raise Problem(f"Proposal {proposal.id} is already {proposal.state}.", "Nothing was changed.")
        if request.accept:
            files, text = _files(settings, proposal.profile), proposal.text if request.text is None else request.text
            files.write(files.preview(checked(proposal.action, text, proposal.old)))
        proposals.settle(proposal.id, ProposalState.ACCEPTED if request.accept else ProposalState.REJECTED)
    return proposals.get(proposal.id)


@handles
def dream_now(request: DreamNow, settings: Settings, catalog: Catalog, ledger: Ledger, queue: RunQueue) -> Run:
    with catalog.steady:
        entry = _dream(settings, catalog, request.profile)
        active = queue.of(entry)
        run = active.id if active else queue.claim(entry, Trigger.MANUAL, now())
        assert run
        return ledger.get(run)


@handles
def list_dreams(
    request: ListDreams, settings: Settings, catalog: Catalog, ledger: Ledger, dreams: Dreams
) -> list[DreamInfo]:
    def described(run: Run) -> DreamInfo:
        dream, restored = dreams.get(run.id) or (None, False)
        if dream is None:
            return DreamInfo(run)
        changes = difference(dream.before, dream.after)
        return DreamInfo(run, dream.summary, dream.before, dream.after, changes, dream.judgements, True, restored)

    return list(map(described, ledger.newest(request.limit, job=_dream(settings, catalog, request.profile).uid)))


@handles
def restore_dream(request: RestoreDream, settings: Settings, changes: Changes, ledger: Ledger, dreams: Dreams) -> None:
    _refuse_if_foreign(settings, owner := ledger.get(request.run).profile, request.profile)
    dreams.restore(_files(settings, owner), request.run)
    changes.publish(Changed(inbox=True))


def _refuse_if_foreign(settings: Settings, owner: str, named: str | None) -> None:
    if named is not None and settings.profile(named).name != owner:
        raise Problem(f'That belongs to the profile "{owner}", not to "{named}".', "Nothing was changed.")


def _files(settings: Settings, profile: str | None) -> MemoryFiles:
    return MemoryFiles(settings.profile(profile).folder)


def _dream(settings: Settings, catalog: Catalog, profile: str | None) -> Entry:
    return catalog.dream_of(settings.profile(profile))
