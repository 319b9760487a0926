"""A profile's memory files, its jobs' proposals, and its dreams."""

from msgspec.structs import asdict

from nightdesk.jobs.entry import Entry
from nightdesk.memory.entries import checked
from nightdesk.memory.files import MemoryFiles, limit_of
from nightdesk.memory.records import Change, Edit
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
from nightdesk.service.state import Service, handles
from nightdesk.system.clock import now
from nightdesk.system.difference import difference
from nightdesk.system.paths import DREAM_ID


@handles
def read_memory(service: Service, request: ReadMemory) -> MemoryFile:
    files, name = _files(service, request.profile), request.name
    return MemoryFile(name, str(files.path(name)), files.read(name), limit_of(name), files.note_names())


@handles
def write_memory(service: Service, request: WriteMemory) -> MemoryFile:
    text = request.text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\n")
    with service.desk.lock:
        _files(service, request.profile).write(Edit(request.name, request.before, text and f"{text}\n"))
    service.desk.changes.publish(Changed(inbox=True))
    return read_memory(service, ReadMemory(request.name, request.profile))


@handles
def list_proposals(service: Service, request: ListProposals) -> list[ProposalInfo]:
    def described(proposal: Proposal) -> ProposalInfo:
        try:
            edit = _files(service, proposal.profile).preview(Change(proposal.action, proposal.text, proposal.old))
        except Problem as error:
            return ProposalInfo(**asdict(proposal), difference="", problem=error.cause)
        return ProposalInfo(**asdict(proposal), difference=difference(edit.before, edit.after), problem=None)

    profile = service.profile_filter(request.profile)
    return list(map(described, service.desk.proposals.pending(profile)))


@handles
def settle_proposal(service: Service, request: SettleProposal) -> Proposal:
    proposals = service.desk.proposals
    with service.desk.lock:
        proposal = proposals.get(request.proposal)
        _refuse_if_foreign(service, proposal.profile, request.profile)
        if proposal.state is not ProposalState.PENDING:
            raise Problem(f"Proposal {proposal.id} is already {proposal.state}.", "Nothing was changed.")
        if request.accept:
            files, text = _files(service, proposal.profile), proposal.text if request.text is None else request.text
            files.write(files.preview(checked(proposal.action, text, proposal.old)))
        proposals.settle(proposal.id, ProposalState.ACCEPTED if request.accept else ProposalState.REJECTED)
    return proposals.get(proposal.id)


@handles
def dream_now(service: Service, request: DreamNow) -> Run:
    with service.desk.lock:
        entry = _dream(service, request.profile)
        active = service.active_run(entry)
        run = active.id if active else service.live().runner.claim(entry, Trigger.MANUAL, now())
        assert run
        return service.desk.ledger.get(run)


@handles
def list_dreams(service: Service, request: ListDreams) -> list[DreamInfo]:
    def described(run: Run) -> DreamInfo:
        dream, restored = service.desk.dreams.get(run.id) or (None, False)
        if dream is None:
            return DreamInfo(run)
        changes = difference(dream.before, dream.after)
        return DreamInfo(run, dream.summary, dream.before, dream.after, changes, dream.judgements, True, restored)

    return list(map(described, service.desk.ledger.newest(request.limit, job=_dream(service, request.profile).uid)))


@handles
def restore_dream(service: Service, request: RestoreDream) -> None:
    desk = service.desk
    _refuse_if_foreign(service, owner := desk.ledger.get(request.run).profile, request.profile)
    desk.dreams.restore(_files(service, owner), request.run)
    desk.changes.publish(Changed(inbox=True))


def _refuse_if_foreign(service: Service, owner: str, named: str | None) -> None:
    if named is not None and service.desk.settings.profile(named).name != owner:
        raise Problem(f'That belongs to the profile "{owner}", not to "{named}".', "Nothing was changed.")


def _files(service: Service, profile: str | None) -> MemoryFiles:
    return MemoryFiles(service.desk.settings.profile(profile).folder)


def _dream(service: Service, profile: str | None) -> Entry:
    with service.desk.lock:
        return service.desk.catalog.built_in(service.desk.settings.profile(profile), DREAM_ID)
