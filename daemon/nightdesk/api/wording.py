"""Words for runs, so that the CLI and the app say the same."""

from nightdesk.runs.records import Reason, Run, Status

_REASONS = {
    Reason.MISSED: "missed",
    Reason.OVERLAP: "skipped, still running",
    Reason.BLOCKED_CONFIG: "blocked",
}
_STATUSES = {Status.CLAIMED: "queued", Status.UNKNOWN: "cut short"}


def outcome(run: Run) -> str:
    words = _REASONS[run.reason] if run.reason else _STATUSES.get(run.status, run.status)
    remarks = ["silent"] * run.silent + ["late"] * run.late + [f"{run.count:,} times"] * (run.count > 1)
    return f"{words} ({', '.join(remarks)})" if remarks else words


def took(run: Run) -> str:
    if not run.started_at or not run.finished_at or run.status is Status.UNKNOWN:
        return ""
    seconds = max(0, run.finished_at.timestamp() - run.started_at.timestamp())
    return f"{seconds:.1f} s" if seconds < 60 else f"{seconds // 60:.0f} min {int(seconds % 60)} s"


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.4f}" if amount >= 0.0001 else "<$0.0001"


def money(run: Run) -> str:
    """An unknown price is never shown as free."""
    return dollars(run.cost) if run.cost is not None else "unknown" if run.tokens else ""
