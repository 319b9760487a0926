"""Profile settings."""

import sys

from nightdesk.api.requests import EditProfile, ListProfiles, SettleDrift
from nightdesk.api.views import ProfileInfo
from nightdesk.cli.command import Options, argument, command
from nightdesk.cli.console import facts, remark, table
from nightdesk.cli.session import Session
from nightdesk.runs.records import dollars
from nightdesk.system.paths import DEFAULT_PROFILE


@command("profile list", examples=["profile list"])
def list_profiles(session: Session, options: Options) -> None:
    """List the profiles."""
    session.show(
        session.call(ListProfiles()),
        lambda profiles: table(
            ("NAME", "PROVIDER", "MODEL", "MODE", "WORKSPACE"),
            [(p.name, p.provider or "-", p.model or "-", p.mode, p.workspace) for p in profiles],
            "",
        ),
    )


@command(
    "profile edit",
    argument("name", metavar="NAME", nargs="?", help=f'"{DEFAULT_PROFILE}" if left out'),
    argument("--provider", metavar="NAME", help="serves the default model"),
    argument("--model", help="the default model"),
    argument("--jobs-model", metavar="MODEL", help="the model of every job that names none, whatever the default is"),
    argument("--mode", metavar="manual|auto|bypass", help="in manual, each change asks"),
    argument("--workspace", metavar="FOLDER", help="where jobs work, unless they name a folder"),
    argument("--monthly-budget", metavar="DOLLARS", help="for all the profile's jobs together"),
    argument("--monthly-tokens", metavar="NUMBER", help="the same, for remote models with no known price"),
    argument("--allow-agent-scheduling", nargs="?", const="true", metavar="true|false", help="let runs make jobs"),
    examples=["profile edit default --provider ollama --model qwen3", "profile edit default --monthly-budget 5"],
)
def edit(session: Session, options: Options) -> None:
    """Change a profile's settings. "" clears one."""
    given = {key: getattr(options, key) for key in EditProfile.__struct_fields__}
    profile = session.call(EditProfile(**given | {"name": options.name or session.profile or DEFAULT_PROFILE}))
    session.show(profile, _describe)
    if profile.drifted:
        _offer_to_settle(session, profile)


def _describe(profile: ProfileInfo) -> str:
    return f"Profile {profile.name}\n" + facts(
        ("Provider", profile.provider),
        ("Model", profile.model),
        ("Jobs' model", profile.jobs_model),
        ("Mode", profile.mode),
        ("Workspace", profile.workspace),
        (
            "Budget",
            f"{dollars(profile.monthly_budget)} a month, and {profile.monthly_tokens:,} tokens of unknown price",
        ),
    )


def _offer_to_settle(session: Session, profile: ProfileInfo) -> None:
    remark(f"These jobs were made with another default model: {', '.join(profile.drifted)}.")
    asking = sys.stdin.isatty() and not session.as_json
    answer = input("[k]eep them on the old model, [m]ove them to the new, or [l]eave them blocked? ") if asking else ""
    if answer.strip().lower()[:1] in ("k", "m"):
        session.call(SettleDrift("keep" if answer.strip().lower()[0] == "k" else "move", profile=profile.name))
    else:
        remark("They are blocked until you choose: nightdesk drift keep, or nightdesk drift move")
