"""Chats: sending, following, stopping and undoing."""

import os

from nightdesk.agent.prompt import shortened
from nightdesk.chat.rulings import MESSAGE_MARK
from nightdesk.chat.turn import MESSAGE_CHARACTERS
from nightdesk.jobs.built_in import built_in_job
from nightdesk.jobs.entry import Entry, JobState
from nightdesk.jobs.ids import name_from
from nightdesk.memory.files import MemoryFiles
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
from nightdesk.protocol.runs import GetOutput, Trigger
from nightdesk.service.chat_jobs import undo_job_change
from nightdesk.service.runs import get_output
from nightdesk.service.state import Service, handles
from nightdesk.system.capture import Redactor
from nightdesk.system.clock import now
from nightdesk.system.paths import CHAT_PREFIX


@handles
def list_chats(service: Service, request: ListChats) -> list[Chat]:
    return service.desk.chats.newest(service.desk.settings.profile(request.profile).name, request.limit)


@handles
def prepare_chat(service: Service, request: PrepareChat) -> None:
    profile = service.desk.settings.profile(request.profile)
    service.live().runner.warm(Entry(profile, CHAT_PREFIX, 0, JobState(), built_in_job(profile, CHAT_PREFIX)))


@handles
def open_chat(service: Service, request: OpenChat) -> int:
    desk = service.desk
    item = desk.inbox.get(request.item)
    if item.profile and item.profile != desk.settings.profile(request.profile).name:
        raise Problem(f'That item is of the profile "{item.profile}".', f"Add: --profile {item.profile}")
    has_result = item.run and item.kind in (ItemKind.RESULT, ItemKind.FAILURE)
    text = get_output(service, GetOutput(item.run)).text if item.run and has_result else item.summary
    title = item.title + (f" (job {item.job})" if item.job else "")
    with desk.database.transaction():
        chat = _begin(service, request.profile, f"About: {item.title}").uid
        desk.chats.add(chat, Message(MessageKind.DATA, shortened(text, MESSAGE_CHARACTERS), title))
        desk.chats.note_untrusted(chat)
    return chat


@handles
def send_message(service: Service, request: SendMessage) -> int:
    desk = service.desk
    if not 0 < len(request.text.strip()) <= MESSAGE_CHARACTERS:
        raise Problem(f"A message has 1 to {MESSAGE_CHARACTERS:,} characters.", "Put a long text in a file.")
    text = Redactor(desk.keys.values()).text(request.text.strip())
    with desk.database.transaction():
        entry = (
            _entry(service, request.chat, request.profile) if request.chat else _begin(service, request.profile, text)
        )
        if active := service.active_run(entry):
            raise Problem(
                "The last reply is still going on.",
                "Wait, or stop it.",
                Remedy(Fix.CANCEL_RUN, str(active.id)),
            )
        desk.chats.add(entry.uid, Message(MessageKind.USER, text))
        service.live().runner.claim(entry, Trigger.CHAT, now())
        desk.changes.publish(Changed(inbox=True))
    return entry.uid


@handles
def follow_chat(service: Service, request: FollowChat) -> ChatNews:
    desk, entry = service.desk, _entry(service, request.chat, request.profile)
    if request.offset is not None and (active := service.active_run(entry)):
        active.wait_for_more(request.offset)
    with desk.lock:
        active = service.active_run(entry)
        partial, offset = active.since_last(MESSAGE_MARK) if active else (b"", 0)
        return ChatNews(
            entry.uid,
            ChatState.IDLE if active is None else ChatState.WAITING if active.waiting else ChatState.WORKING,
            desk.chats.latest(entry.uid, request.limit, request.after),
            partial.decode(errors="replace"),
            offset,
            desk.actions.of_run(active.id, ActionState.PENDING) if active and active.waiting else [],
            next(iter(desk.ledger.newest(1, job=entry.uid)), None),
        )


@handles
def stop_chat(service: Service, request: StopChat) -> None:
    if active := service.active_run(_entry(service, request.chat, request.profile)):
        service.live().runner.cancel(active, "Stopped by the user.")
        active.wait()


@handles
def undo_message(service: Service, request: UndoMessage) -> None:
    desk, entry = service.desk, _entry(service, request.chat, request.profile)
    undo = desk.chats.undo_of(entry.uid, request.message)
    if undo.job:
        undo_job_change(service, entry.profile, undo.job, undo.edit)
    else:
        with desk.lock:
            MemoryFiles(entry.profile.folder).revert(undo.edit)
    desk.chats.undone(entry.uid, request.message)
    desk.changes.publish(Changed(inbox=True))


@handles
def delete_chat(service: Service, request: DeleteChat) -> None:
    desk, entry = service.desk, _entry(service, request.chat, request.profile)
    stop_chat(service, StopChat(request.chat, request.profile))
    with desk.database.transaction():
        if service.active_run(entry):
            raise Problem("The chat has just been written to.", "Try again.")
        desk.catalog.forget(entry.profile, entry.id)
        desk.database.write("DELETE FROM jobs WHERE uid = ?", (entry.uid,))
        desk.changes.publish(Changed(inbox=True))


def _begin(service: Service, profile: str | None, about: str) -> Entry:
    desk = service.desk
    entry = desk.catalog.built_in(desk.settings.profile(profile), CHAT_PREFIX + os.urandom(8).hex())
    desk.chats.begin(entry.uid, name_from(about))
    return entry


def _entry(service: Service, chat: int, profile_name: str | None) -> Entry:
    desk = service.desk
    with desk.lock:
        profile = desk.settings.profile(profile_name)
        return desk.catalog.built_in(profile, desk.chats.job_id(chat, profile.name))
