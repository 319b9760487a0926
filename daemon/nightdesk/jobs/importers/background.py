"""Shell commands that leave work in the background. Cron lets it go on, but a run ends whatever it leaves behind."""

import re

from nightdesk.jobs.importers.incoming import Incoming

_QUOTED_OR_COMMENT = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<!\S)#.*""")
_AMPERSAND = re.compile(r"(?<![&|<>])&(?![&>])")  # not &&, |&, 2>&1 or &>
_ENDS_A_QUOTED_COMMAND = re.compile(r"""(?<!&)&\s*["'](?:\s|$)""")  # sh -c 'work &'
_NOTE = "It ran in the background (&). Here the run waits until the work is done."


def without_last_ampersand(job: Incoming, command: str) -> str:
    """Drops a final & if it is the only one, so that the run waits for the work and gets its exit code."""
    bare = _without_quoted(command).rstrip()
    if [found.end() for found in _AMPERSAND.finditer(bare)] != [len(bare)] or _ENDS_A_QUOTED_COMMAND.search(command):
        return command
    job.notes.append(_NOTE)
    return command[: len(bare) - 1].rstrip()


def leaves_work_behind(command: str) -> bool:
    return bool(_AMPERSAND.search(_without_quoted(command)) or _ENDS_A_QUOTED_COMMAND.search(command))


def waiting_for_all(job: Incoming, command: str) -> str:
    """The shell's `wait` would miss what a subshell started, or what was disowned."""
    job.notes.append(f"{_NOTE} A failure in the background doesn't fail the run.")
    return (
        "# Every process inherits descriptor 9, so cat ends only when the background work has.\n"
        f"set -o pipefail\n(set +o pipefail\n{command}\n) 9>&1 | cat"
    )


def _without_quoted(command: str) -> str:
    """Quoted text is blotted out and a comment is dropped. All else keeps its position."""
    return _QUOTED_OR_COMMENT.sub(lambda found: "" if found[0][0] == "#" else "_" * len(found[0]), command)
