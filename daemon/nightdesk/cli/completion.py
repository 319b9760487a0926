"""Completion of commands and flags in the shell."""

import argparse
from importlib import import_module

import shtab

from nightdesk.cli.command import REGISTERED, Options, argument, command, parser_for
from nightdesk.cli.main import COMMANDS
from nightdesk.cli.session import Session


@command(
    "completion",
    argument("shell", metavar="SHELL", choices=shtab.SUPPORTED_SHELLS, help=", ".join(shtab.SUPPORTED_SHELLS)),
    examples=["completion bash > ~/.local/share/bash-completion/completions/nightdesk"],
)
def completion(session: Session, options: Options) -> None:
    """Print a script with which bash, zsh, tcsh, fish or PowerShell completes commands and flags."""
    script = shtab.complete(_whole_parser(), options.shell)
    session.show({"script": script}, lambda _: script)


def _whole_parser() -> argparse.ArgumentParser:
    whole = argparse.ArgumentParser("nightdesk")
    groups = whole.add_subparsers()
    for group, (module, summary) in COMMANDS.items():
        import_module(f"nightdesk.cli.{module}")
        own = [parser_for(group)] if group in REGISTERED else []
        parser = groups.add_parser(group, help=summary, parents=own, add_help=not own)
        if names := [name for name in REGISTERED if name.startswith(f"{group} ")]:
            members = parser.add_subparsers()
            for name in names:
                member = parser_for(name)
                first_line = (member.description or "").partition("\n")[0]
                members.add_parser(name.split()[1], help=first_line, parents=[member], add_help=False)
    return whole
