"""The one error that users see. The CLI and the app show the same words."""

from collections.abc import Iterable


class Problem(Exception):
    """Something that the user can put right: what is wrong, and what to do about it."""

    def __init__(self, cause: str, remedy: str = "", *, field: str | None = None) -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause
        self.remedy = remedy
        self.field = field
        """The job key or setting at fault, so that a form can show the error beside it."""

    def about(self, field: str) -> "Problem":
        return Problem(self.cause, self.remedy, field=field)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word.lower()[:100], list(known), n=1, cutoff=0.7)
    return f'Did you mean "{close[0]}"?' if close else ""


def from_os_error(error: OSError, doing: str) -> Problem:
    where = f" ({error.filename})" if error.filename else ""
    return Problem(
        f"Could not {doing}: {error.strerror or error}{where}.",
        "Check the free disk space and the permissions.",
    )
