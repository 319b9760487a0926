"""Model providers, and keys in the keyring."""

import sys

from nightdesk.cli.command import Options, argument, command
from nightdesk.cli.console import remark
from nightdesk.cli.session import Session
from nightdesk.cli.stdin import read_stdin
from nightdesk.cli.tables import table
from nightdesk.protocol.providers import (
    PRESETS,
    AddProvider,
    ListProviderModels,
    ListProviders,
    ProviderInfo,
    RemoveKey,
    RemoveProvider,
    SetKey,
    SetPrice,
    TryProvider,
)

_NAME = argument("name", metavar="NAME")


@command(
    "provider add",
    argument("name", metavar="NAME", help=f"{', '.join(PRESETS)}, or your own name for an OpenAI-compatible server"),
    argument("--base-url", metavar="URL", help="the server's address"),
    argument("--key-env", metavar="VARIABLE", help="read the key from the daemon's environment, not the keyring"),
    examples=["provider add anthropic", "provider add studio --base-url http://localhost:1234/v1"],
)
def add(session: Session, options: Options) -> None:
    """Add a provider, or change one."""

    def for_people(provider: ProviderInfo) -> str:
        steps = [f"nightdesk key set {provider.name}"] if provider.key == "missing" else []
        if provider.name in known:
            saved = f"Saved {provider.name}, at {provider.base_url}."
            return "\n  ".join([f"{saved} Next:", *steps]) if steps else saved
        if provider.key == "none" and provider.protocol != "ollama":
            steps.append(f"nightdesk key set {provider.name}    # if the server wants a key")
        steps.append(f"nightdesk provider models {provider.name}")
        steps.append(f"nightdesk profile edit default --provider {provider.name} --model MODEL")
        return "\n  ".join([f"Added {provider.name} at {provider.base_url}. Next:", *steps])

    known = {provider.name for provider in session.call(ListProviders())}
    session.show(session.call(AddProvider(options.name, options.base_url, options.key_env)), for_people)


@command("provider list", examples=["provider list"])
def list_providers(session: Session, options: Options) -> None:
    """List the providers, and where each one's key is."""
    session.show(
        session.call(ListProviders()),
        lambda providers: table(
            ("NAME", "KEY", "URL"),
            [(p.name, f"${p.key_env}" if p.key_env else p.key, p.base_url) for p in providers],
            f"No providers yet. Add one of {', '.join(PRESETS)} with: nightdesk provider add NAME",
        ),
    )


@command("provider models", _NAME, examples=["provider models ollama"])
def models(session: Session, options: Options) -> None:
    """List the models that a provider offers."""
    session.show(session.call(ListProviderModels(options.name)), "\n".join)


@command(
    "provider test",
    argument("name", metavar="NAME", nargs="?", help="the profile's, if left out"),
    argument("--model", help="the profile's, or the server's only one, if left out"),
    examples=["provider test ollama --model qwen3"],
)
def test(session: Session, options: Options) -> None:
    """Make one real, small call."""
    session.show(
        session.call(TryProvider(options.name, options.model, session.profile)),
        lambda trial: f"{trial.name} works: {trial.model} answered in {trial.seconds:.1f} s.\n  {trial.reply}",
    )


@command(
    "provider price",
    _NAME,
    argument("model", metavar="MODEL"),
    argument("--input", default="", metavar="USD", help="for a million tokens that it reads"),
    argument("--output", default="", metavar="USD", help="for a million tokens that it writes"),
    examples=["provider price studio qwen3-8b --input 0 --output 0"],
)
def price(session: Session, options: Options) -> None:
    """Set a model's price. With neither flag, clear it."""
    request = SetPrice(options.name, options.model, options.input, options.output)
    session.call(request)
    session.show(
        request, lambda _: "The price is set, for runs from now on." if options.input else "The price is cleared."
    )


@command("provider remove", _NAME, examples=["provider remove studio"])
def remove(session: Session, options: Options) -> None:
    """Remove a provider and its key."""
    session.show(session.call(RemoveProvider(options.name)), lambda provider: f"Removed {provider.name}.")
    remark("Any job that uses it is now blocked. Check with: nightdesk doctor")


@command("key set", _NAME, examples=["key set anthropic", "key set API_TOKEN < token.txt"])
def set_key(session: Session, options: Options) -> None:
    """Store a provider's key, or a secret for jobs (named in capitals).

    The value is asked for, or read from stdin. It is never an argument.
    """
    from getpass import getpass

    value = getpass(f"Key for {options.name} (not shown): ") if sys.stdin.isatty() else read_stdin()
    kind = session.call(SetKey(options.name, value))
    use = "" if kind == "provider" else f" Give it to a job with: --secret {options.name}"
    session.show({"name": options.name, "kind": kind}, lambda _: f"Stored in the keyring.{use}")


@command("key remove", _NAME, examples=["key remove anthropic"])
def remove_key(session: Session, options: Options) -> None:
    """Remove a key or a secret from the keyring."""
    session.call(RemoveKey(options.name))
    session.show({"name": options.name}, lambda _: f"The keyring has no key for {options.name} now.")
