"""How a command is declared and parsed."""

import argparse
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from nightdesk.cli.session import Session
from nightdesk.cli.single_flags import refuse_repeats
from nightdesk.protocol.problems import did_you_mean

Options = argparse.Namespace
Handler = Callable[[Session, Options], int | None]
Argument = Callable[[argparse.ArgumentParser], object]


class WrongUsage(Exception):
    pass


class Command(NamedTuple):
    action: Handler
    arguments: Sequence[Argument]
    examples: Sequence[str]


REGISTERED: dict[str, Command] = {}


def argument(*names: str, **details: Any) -> Argument:
    return lambda parser: parser.add_argument(*names, **details)


def switch(name: str, text: str) -> Argument:
    return argument(name, action="store_true", help=text)


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f'"{text}" is not a whole number above 0')
    return int(text)


JOB = argument("job", metavar="JOB", help="a job's id or name")


def command(name: str, *arguments: Argument, examples: Sequence[str] = ()) -> Callable[[Handler], Handler]:
    """`name` has two words for a command in a group. The function's docstring is its help."""

    def register(action: Handler) -> Handler:
        REGISTERED[name] = Command(action, arguments, examples)
        return action

    return register


def parser_for(name: str) -> argparse.ArgumentParser:
    found = REGISTERED[name]
    parser = _parser(name, found.action.__doc__ or "", found.examples)
    refuse_repeats(parser)
    for add in found.arguments:
        add(parser)
    parser.add_argument("--profile", metavar="NAME", help="the profile, if not the default one")
    parser.add_argument("--json", action="store_true", help="print only JSON")
    return parser


def run_command(group: str, summary: str, arguments: list[str]) -> int:
    name = _choose(group, summary, arguments)
    parser = parser_for(name)
    # Mixed parsing lets flags stand between the positional arguments, but it mishandles "--".
    parse = parser.parse_known_args if "--" in arguments else parser.parse_known_intermixed_args
    options, unknown = parse(arguments)
    if unknown and name == "key set":
        parser.error("the key is asked for, or read from stdin. Give only NAME, so that no history keeps the key")
    if unknown:
        known = [*_members(name), *(flag for action in parser._actions for flag in action.option_strings)]
        parser.error(f"unknown argument {unknown[0]}. {did_you_mean(unknown[0], known) or 'Is a quote missing?'}")
    session = Session(as_json=options.json, profile=options.profile)
    try:
        return REGISTERED[name].action(session, options) or 0
    except WrongUsage as mistake:
        parser.error(str(mistake))
    finally:
        session.close()


def _members(group: str) -> dict[str, Command]:
    return {name.split()[1]: found for name, found in REGISTERED.items() if name.startswith(f"{group} ")}


def _choose(group: str, summary: str, arguments: list[str]) -> str:
    members = _members(group)
    for position, word in enumerate(arguments):
        if word in members and arguments[position - 1 : position] != ["--profile"]:
            return f"{group} {arguments.pop(position)}"
    if group in REGISTERED:
        return group
    listing = "\n".join(
        f"  {word:<10} {(found.action.__doc__ or '').splitlines()[0]}" for word, found in members.items()
    )
    examples = [example for found in members.values() for example in found.examples[:1]]
    parser = _parser(group, f"{summary}.\n\ncommands:\n{listing}", examples)
    parser.add_argument("command", choices=members, metavar="COMMAND", help=argparse.SUPPRESS)
    parser.usage = f"nightdesk {group} {{{','.join(members)}}} ..."
    return f"{group} {parser.parse_args(arguments).command}"


def _parser(name: str, description: str, examples: Sequence[str]) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        f"nightdesk {name}",
        description=description.replace("\n    ", "\n"),
        epilog="examples:\n" + "\n".join(f"  nightdesk {example}" for example in examples) if examples else None,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
