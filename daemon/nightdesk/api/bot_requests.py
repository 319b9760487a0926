"""Requests about a profile as a bot: making and removing it, its chats, its memory and its dreams."""

import enum

import msgspec

from nightdesk.api.requests import Live, Request, Write
from nightdesk.api.views import JobInfo, ProfileInfo
from nightdesk.memory.records import Judgement, Proposal
from nightdesk.runs.chat_records import Chat, Message
from nightdesk.runs.records import Action, Run


class CreateProfile(Write[ProfileInfo], frozen=True):
    name: str


class RenameProfile(Write[ProfileInfo], frozen=True):
    name: str
    new_name: str


class RemoveProfile(Write[list[JobInfo]], frozen=True):
    """Answered with the jobs that went with it."""

    name: str


class RestoreProfile(Write[ProfileInfo], frozen=True):
    name: str


# Chat.


class ChatState(enum.StrEnum):
    IDLE = "idle"
    WORKING = "working"
    WAITING = "waiting"


class ChatNews(msgspec.Struct, frozen=True):
    chat: int
    state: ChatState
    messages: list[Message]
    partial: str
    """The reply so far."""
    offset: int
    asks: list[Action]
    run: Run | None
    """The latest."""


class ListChats(Request[list[Chat]], frozen=True):
    profile: str | None = None
    limit: int = 200


class OpenChat(Live[int], frozen=True):
    """Starts one about an inbox item, in its job's profile."""

    item: int
    profile: str | None = None


class PrepareChat(Live[None], frozen=True):
    """A message is about to come, so a worker may as well start loading."""

    profile: str | None = None


class SendMessage(Live[int], frozen=True):
    """Answered with the chat, which is a new one if none was given."""

    text: str
    chat: int | None = None
    profile: str | None = None


class FollowChat(Request[ChatNews], frozen=True):
    """The messages after `after`. Given the last answer's `offset`, it first waits for news."""

    chat: int
    profile: str | None = None
    after: int = 0
    offset: int | None = None
    limit: int = 200


class StopChat(Write[None], frozen=True):
    chat: int
    profile: str | None = None


class UndoMessage(Write[None], frozen=True):
    chat: int
    message: int
    profile: str | None = None


class DeleteChat(Write[None], frozen=True):
    chat: int
    profile: str | None = None


# Memory. `name` is SOUL.md, MEMORY.md or notes/<day>.md.


class MemoryFile(msgspec.Struct, frozen=True):
    name: str
    path: str
    text: str
    limit: int
    notes: list[str]
    """The names of all the notes, newest first."""


class ProposalInfo(Proposal, frozen=True):
    difference: str
    problem: str | None
    """Why it doesn't fit the memory as that is now."""


class DreamInfo(msgspec.Struct, frozen=True):
    run: Run
    summary: str = ""
    before: str = ""
    after: str = ""
    difference: str = ""
    judgements: list[Judgement] = []
    applied: bool = False
    restored: bool = False


class ReadMemory(Request[MemoryFile], frozen=True):
    name: str
    profile: str | None = None


class WriteMemory(Write[MemoryFile], frozen=True):
    """Refused unless the file still holds `before`."""

    name: str
    before: str
    text: str
    profile: str | None = None


class ListProposals(Request[list[ProposalInfo]], frozen=True):
    profile: str | None = None


class SettleProposal(Write[Proposal], frozen=True):
    proposal: int
    accept: bool
    text: str | None = None
    """In place of the proposal's own."""
    profile: str | None = None


class DreamNow(Live[Run], frozen=True):
    profile: str | None = None


class ListDreams(Request[list[DreamInfo]], frozen=True):
    profile: str | None = None
    limit: int = 20


class RestoreDream(Write[None], frozen=True):
    run: int
    profile: str | None = None
