"""Chats: sending, following, stopping and undoing."""

from nightdesk.agent.prompt import shortened
from nightdesk.chat.chats import Chats
from nightdesk.chat.context import MESSAGE_CHARACTERS
from nightdesk.chat.settings import chat_settings
from nightdesk.chat.turn import MESSAGE_MARK
from nightdesk.history.ledger import Ledger
from nightdesk.history.results import read_result
from nightdesk.inbox.items import Inbox
from nightdesk.jobs.catalog import Catalog
from nightdesk.jobs.ids import name_from
from nightdesk.memory.files import EDITING, MemoryFiles
from nightdesk.models.connection import chat_purpose
from nightdesk.models.known_keys import KnownKeys
from nightdesk.profiles.settings import Settings
from nightdesk.protocol.approvals import ActionState
from nightdesk.protocol.chat import (
    Chat,
    ChatNews,
    ChatState,
    DeleteChat,
    FollowChat,
    ListChats,
    Message,
    MessageKind,
    OpenChat,
    PrepareChat,
    SendMessage,
    StopChat,
    UndoMessage,
)
from nightdesk.protocol.daemon import Changed
from nightdesk.protocol.inbox import ItemKind
from nightdesk.protocol.problems import Fix, Problem, Remedy
from nightdesk.protocol.runs import Trigger
from nightdesk.runs.active_run import AnyRun
from nightdesk.runs.queue import RunQueue
from nightdesk.runs.warming import Warming
from nightdesk.service.chat_jobs import ChatJobs
from nightdesk.service.handlers import handles
from nightdesk.store.changes import Changes
from nightdesk.store.database import Database
from nightdesk.system.capture import Redactor
from nightdesk.system.clock import now
from nightdesk.tools.actions import Actions


@handles
def list_chats(request: ListChats, settings: Settings, chats: Chats) -> list[Chat]:
    return chats.newest(settings.profile(request.profile).name, request.limit)


@handles
def prepare_chat(request: PrepareChat, settings: Settings, warming: Warming) -> None:
    profile = settings.profile(request.profile)
    warming.start(chat_purpose(profile), chat_settings(profile), profile)


@handles
def open_chat(
    request: OpenChat, settings: Settings, database: Database, ledger: Ledger, inbox: Inbox, chats: Chats
) -> int:
    item, profile = inbox.get(request.item), settings.profile(request.profile)
    if item.profile and item.profile != profile.name:
        raise Problem(f'That item is of the profile "{item.profile}".', f"Add: --profile {item.profile}")
    has_result = item.run and item.kind in (ItemKind.RESULT, ItemKind.FAILURE)
    text = read_result(ledger.get(item.run)) if item.run and has_result else item.summary
    title = item.title + (f" (job {item.job})" if item.job else "")
    with database.transaction():
        chat = chats.begin(profile, name_from(f"About: {item.title}")).uid
        chats.add(chat, Message(MessageKind.DATA, shortened(text, MESSAGE_CHARACTERS), title))
        chats.note_untrusted(chat)
    return chat


@handles
def send_message(
    request: SendMessage,
    settings: Settings,
    database: Database,
    changes: Changes,
    catalog: Catalog,
    queue: RunQueue,
    chats: Chats,
    known_keys: KnownKeys,
) -> int:
    if not 0 < len(request.text.strip()) <= MESSAGE_CHARACTERS:
        raise Problem(f"A message has 1 to {MESSAGE_CHARACTERS:,} characters.", "Put a long text in a file.")
    text = Redactor(known_keys.values()).text(request.text.strip())
    with catalog.steady:  # its profile is not being moved
        profile = settings.profile(request.profile)
        with database.transaction():
            chat = chats.find(request.chat, profile) if request.chat else chats.begin(profile, name_from(text))
            if active := queue.of(chat):
                raise Problem(
                    "The last reply is still going on.",
                    "Wait, or stop it.",
                    Remedy(Fix.CANCEL_RUN, str(active.id)),
                )
            chats.add(chat.uid, Message(MessageKind.USER, text))
            queue.claim(chat, Trigger.CHAT, now())
            changes.publish(Changed(inbox=True))
    return chat.uid


@handles
def follow_chat(
    request: FollowChat,
    settings: Settings,
    database: Database,
    ledger: Ledger,
    queue: RunQueue,
    actions: Actions,
    chats: Chats,
) -> ChatNews:
    chat = chats.find(request.chat, settings.profile(request.profile))
    if request.offset is not None and (active := queue.of(chat)):
        active.wait_for_more(request.offset)
    with database.without_writing():
        active = queue.of(chat)
        partial, offset = active.since_last(MESSAGE_MARK) if active else (b"", 0)
        return ChatNews(
            chat.uid,
            _state_of(active),
            chats.latest(chat.uid, request.limit, request.after),
            partial.decode(errors="replace"),
            offset,
            actions.of_run(active.id, ActionState.PENDING) if active and active.is_waiting else [],
            next(iter(ledger.newest(1, job=chat.uid)), None),
        )


@handles
def stop_chat(request: StopChat, settings: Settings, queue: RunQueue, chats: Chats) -> None:
    if active := queue.of(chats.find(request.chat, settings.profile(request.profile))):
        queue.cancel(active, "Stopped by the user.")
        active.wait()


@handles
def undo_message(request: UndoMessage, settings: Settings, changes: Changes, chats: Chats, jobs: ChatJobs) -> None:
    chat = chats.find(request.chat, settings.profile(request.profile))
    undo = chats.undo_of(chat.uid, request.message)
    if undo.job:
        jobs.undo(chat.profile, undo.job, undo.edit)
    else:
        with EDITING:
            MemoryFiles(chat.profile.folder).revert(undo.edit)
    chats.undone(chat.uid, request.message)
    changes.publish(Changed(inbox=True))


@handles
def delete_chat(
    request: DeleteChat, settings: Settings, database: Database, changes: Changes, queue: RunQueue, chats: Chats
) -> None:
    chat = chats.find(request.chat, settings.profile(request.profile))
    stop_chat(StopChat(request.chat, request.profile), settings, queue, chats)
    with database.transaction():
        if queue.of(chat):
            raise Problem("The chat has just been written to.", "Try again.")
        chats.delete(chat.uid)
        changes.publish(Changed(inbox=True))


def _state_of(active: AnyRun | None) -> ChatState:
    if active is None:
        return ChatState.IDLE
    return ChatState.WAITING if active.is_waiting else ChatState.WORKING
