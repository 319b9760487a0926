"""Memory, proposals and dreams."""

from datetime import date

from nightdesk.cli.command import Options, argument, command, positive, switch
from nightdesk.cli.console import moment
from nightdesk.cli.external_editor import edit_in_terminal
from nightdesk.cli.session import Session
from nightdesk.cli.stdin import read_stdin
from nightdesk.protocol.memory import (
    MEMORY,
    SOUL,
    DreamInfo,
    DreamNow,
    ListDreams,
    ListProposals,
    ProposalInfo,
    ReadMemory,
    RestoreDream,
    SettleProposal,
    WriteMemory,
)
from nightdesk.protocol.runs import AwaitRun, Reason, Status
from nightdesk.protocol.wording import dream_words, outcome, spent_words

_WHICH = argument("file", metavar="memory|soul|notes|DAY", nargs="?", default="memory", help="DAY is like 2027-01-31")
_PROPOSAL = argument("proposal", metavar="ID", type=positive)


@command("memory show", _WHICH, examples=["memory show", "memory show notes"])
def show(session: Session, options: Options) -> None:
    """Print the memory, the soul, or notes."""
    found = session.call(ReadMemory(_name(options.file), session.profile))
    if options.file == "notes":
        days = [session.call(ReadMemory(name, session.profile)) for name in reversed(found.notes)]
        session.show(days, lambda _: "\n".join(f"{day.name}\n{day.text}" for day in days) or "There are no notes.")
    else:
        session.show(found, lambda _: found.text or f"{found.path} is empty.")


@command(
    "memory edit",
    _WHICH,
    argument("--text", help="the whole new text; - reads stdin"),
    examples=['memory edit soul --text "You are brief and cheerful."'],
)
def edit(session: Session, options: Options) -> None:
    """Replace the memory, the soul or a day's notes, or open the file in $EDITOR."""
    found = session.call(ReadMemory(_name(options.file), session.profile))
    if options.text is None:
        edit_in_terminal(session, found.path, "--text")
    else:
        text = read_stdin() if options.text == "-" else options.text
        saved = session.call(WriteMemory(found.name, found.text, text, session.profile))
        session.show(saved, lambda _: f"Saved {saved.path}")


@command("memory proposals", examples=["memory proposals"])
def proposals(session: Session, options: Options) -> None:
    """List what jobs have asked to remember."""

    def described(p: ProposalInfo) -> str:
        lines = f"{p.text}\n{p.problem}" if p.problem else p.difference or "It is remembered already."
        return "\n    ".join([f"{p.id}  {p.action}, from {p.profile}/{p.job}, run {p.run}", *lines.splitlines()])

    found = session.call(ListProposals(session.profile))
    session.show(found, lambda _: "\n\n".join(map(described, found)) or "Nothing is proposed.")


@command("memory accept", _PROPOSAL, argument("--text", help="in your own words"), examples=["memory accept 3"])
def accept(session: Session, options: Options) -> None:
    """Make a proposed change."""
    session.show(
        session.call(SettleProposal(options.proposal, True, options.text, session.profile)),
        lambda _: "Accepted.",
    )


@command("memory reject", _PROPOSAL, examples=["memory reject 3"])
def reject(session: Session, options: Options) -> None:
    """Turn a proposal down."""
    session.show(session.call(SettleProposal(options.proposal, False, profile=session.profile)), lambda _: "Rejected.")


@command("dream", switch("--wait", "wait for its end"), examples=["dream --wait", "dream log", "dream restore 41"])
def dream(session: Session, options: Options) -> int:
    """Dream now: work the notes, chats and proposals into the memory. Starts the daemon if need be."""
    run = session.call(DreamNow(session.profile))
    if not options.wait:
        session.show(run, lambda _: f"Started run {run.id}. See what came of it with: nightdesk dream log")
        return 0
    run = session.call(AwaitRun(run.id))
    session.show(run, lambda _: _described(session.call(ListDreams(session.profile, 1))[0]))
    return 0 if run.status is Status.COMPLETED or run.reason is Reason.UNCHANGED else 1


@command("dream log", argument("--limit", type=positive, default=10, metavar="N", help="how many (10)"))
def log(session: Session, options: Options) -> None:
    """List the dreams, newest first, with what each changed."""
    found = session.call(ListDreams(session.profile, options.limit))
    session.show(found, lambda _: "\n\n".join(map(_described, found)) or "There has been no dream yet.")


@command("dream restore", argument("run", metavar="RUN", type=positive), examples=["dream restore 41"])
def restore(session: Session, options: Options) -> None:
    """Take back what a dream changed. Later changes stay."""
    session.call(RestoreDream(options.run, session.profile))
    session.show({"run": options.run}, lambda _: "Restored.")


def _name(word: str) -> str:
    return {"memory": MEMORY, "soul": SOUL, "notes": f"notes/{date.today()}.md"}.get(word.lower(), f"notes/{word}.md")


def _described(dream: DreamInfo) -> str:
    run = dream.run
    head = [f"Run {run.id}", moment(run.scheduled_at), outcome(run), spent_words(run)]
    if dream.restored:
        head.append("restored")
    return "\n    ".join([", ".join(filter(None, head)), *f"{dream_words(dream)}\n{dream.difference}".splitlines()])
