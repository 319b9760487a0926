"""Profile settings."""

from nightdesk.api.requests import EditProfile, ListProfiles
from nightdesk.cli.command import Options, argument, command
from nightdesk.cli.console import facts, table
from nightdesk.cli.session import Session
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
    argument("--mode", metavar="manual|auto|bypass", help="in manual, jobs can change no file"),
    argument("--workspace", metavar="FOLDER", help="where jobs work, unless they name a folder"),
    examples=[
        "profile edit default --provider ollama --model qwen3",
        "profile edit default --workspace ~/notes",
    ],
)
def edit(session: Session, options: Options) -> None:
    """Change a profile's settings. "" clears one."""
    name = options.name or session.profile or DEFAULT_PROFILE
    session.show(
        session.call(EditProfile(name, options.provider, options.model, options.mode, options.workspace)),
        lambda p: (
            f"Profile {p.name}\n"
            + facts(("Provider", p.provider), ("Model", p.model), ("Mode", p.mode), ("Workspace", p.workspace))
        ),
    )
