"""Requests about what agents work with: providers, keys, profile settings, notepads and tools."""

from typing import Literal

from nightdesk.api.requests import Request, Write
from nightdesk.api.views import (
    LocalServer,
    ProfileInfo,
    ProviderInfo,
    ProviderTest,
    Tools,
    Usage,
)
from nightdesk.profiles.settings import McpServer


class ListProviders(Request[list[ProviderInfo]], frozen=True):
    pass


class AddProvider(Write[ProviderInfo], frozen=True):
    """For one that exists, changes what is given."""

    name: str
    base_url: str | None = None
    key_env: str | None = None


class RemoveProvider(Write[ProviderInfo], frozen=True):
    name: str


class TryProvider(Write[ProviderTest], frozen=True):
    name: str | None = None
    model: str | None = None
    profile: str | None = None


class ListProviderModels(Request[list[str]], frozen=True):
    name: str


class FindLocalServers(Request[list[LocalServer]], frozen=True):
    places: dict[str, str]
    """A URL on this computer for each name."""


class SetKey(Write[Literal["provider", "secret"]], frozen=True):
    name: str
    value: str

    def __repr__(self) -> str:
        return f"SetKey({self.name!r})"


class RemoveKey(Write[None], frozen=True):
    name: str


class ListProfiles(Request[list[ProfileInfo]], frozen=True):
    pass


class EditProfile(Write[ProfileInfo], frozen=True):
    """None leaves a setting as it is, and "" clears it."""

    name: str
    provider: str | None = None
    model: str | None = None
    mode: str | None = None
    workspace: str | None = None
    jobs_model: str | None = None
    monthly_budget: str | None = None
    monthly_tokens: str | None = None
    allow_agent_scheduling: str | None = None
    scheduling: str | None = None
    dream_at: str | None = None
    dream_model: str | None = None
    review_proposals: str | None = None


class SettleDrift(Write[list[str]], frozen=True):
    """Answered with the ids of the jobs that were kept or moved."""

    choice: Literal["keep", "move"]
    job: str | None = None
    profile: str | None = None


class SetPrice(Write[None], frozen=True):
    """In US dollars for a million tokens. With both empty, the price list applies again."""

    name: str
    model: str
    input: str = ""
    output: str = ""


class ReadNotepad(Request[dict[str, str]], frozen=True):
    job: str
    profile: str | None = None


class WriteNotepad(Write[None], frozen=True):
    job: str
    key: str
    value: str | None
    """None deletes the key."""
    profile: str | None = None


class GetUsage(Request[Usage], frozen=True):
    days: int = 31
    profile: str | None = None


class ListTools(Request[Tools], frozen=True):
    profile: str | None = None


class SetMcpServer(Write[None], frozen=True):
    name: str
    server: McpServer | None
    """None removes it."""
    profile: str | None = None
