"""Conversations and their messages."""

import os
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from nightdesk.profiles.settings import Profile
from nightdesk.protocol.chat import Chat, Message, MessageKind
from nightdesk.protocol.problems import Fix, Problem, not_found
from nightdesk.protocol.runs import Role
from nightdesk.store.database import Database
from nightdesk.store.rows import records
from nightdesk.system.clock import now
from nightdesk.tools.chat_side import Undo

_FROM = "chats JOIN jobs ON jobs.uid = chats.job"


@dataclass(frozen=True)
class ChatSubject:
    """What a chat's turns are runs of."""

    uid: int
    profile: Profile
    role: Role = Role.CHAT
    name: str = "Chat"

    @property
    def reference(self) -> str:
        return f"chat {self.uid}"


class Chats:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, profile: Profile, title: str) -> ChatSubject:
        with self._database.transaction():
            ((uid,),) = self._database.write(
                "INSERT INTO jobs (profile, id, role, state) VALUES (?, ?, 'chat', '{}') RETURNING uid",
                (profile.name, f"_chat-{os.urandom(8).hex()}"),
            )
            self._database.write("INSERT INTO chats (job, title, updated_at) VALUES (?, ?, ?)", (uid, title, now()))
        return ChatSubject(uid, profile)

    def find(self, chat: int, profile: Profile) -> ChatSubject:
        if self._database.read(f"SELECT 1 FROM {_FROM} WHERE uid = ? AND profile = ?", (chat, profile.name)):
            return ChatSubject(chat, profile)
        raise not_found(f'The profile "{profile.name}" has no chat {chat}.', Fix.LIST_CHATS)

    def delete(self, chat: int) -> None:
        """With its messages and its runs."""
        self._database.write("DELETE FROM jobs WHERE uid = ?", (chat,))

    def newest(self, profile: str, limit: int) -> list[Chat]:
        query = f"SELECT uid, profile, title, updated_at FROM {_FROM} WHERE profile = ? ORDER BY 4 DESC LIMIT ?"
        return records(Chat, self._database.read(query, (profile, limit)))

    def add(self, chat: int, message: Message, undo: Undo | None = None) -> None:
        with self._database.transaction(durable=message.kind not in (MessageKind.CALL, MessageKind.RESULT)):
            self._database.write(
                "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?)",
                (chat, message.kind, msgspec.json.encode(message), undo and msgspec.json.encode(undo)),
            )
            self._database.write("UPDATE chats SET updated_at = ? WHERE job = ?", (now(), chat))

    def latest(self, chat: int, limit: int, after: int = 0) -> list[Message]:
        """Oldest first."""
        return self._select("chat = ? AND messages.id > ? ORDER BY messages.id DESC LIMIT ?", chat, after, limit)[::-1]

    def last_turn(self, chat: int) -> list[Message]:
        """From the user's latest message on."""
        start = "(SELECT max(id) FROM messages WHERE chat = ?1 AND kind = 'user')"
        return self._select(f"chat = ?1 AND id >= {start} ORDER BY id", chat)

    def spoken(self, profile: str, after: int, limit: int) -> list[Message]:
        """What the user and the bot said in any of the profile's chats, and what the user undid."""
        among = f"chat IN (SELECT uid FROM {_FROM} WHERE profile = ?) AND kind IN ('user', 'bot', 'undone')"
        return self._select(f"messages.id > ? AND {among} ORDER BY messages.id LIMIT ?", after, profile, limit)

    def undo_of(self, chat: int, message: int) -> Undo:
        query = "SELECT undo FROM messages WHERE id = ? AND chat = ? AND undo NOT NULL"
        for (undo,) in self._database.read(query, (message, chat)):
            return msgspec.json.decode(undo, type=Undo)
        raise Problem("There is nothing to undo there.", "It may have been undone already.")

    def undone(self, chat: int, message: int) -> None:
        (original,) = self._select("messages.id = ?", message)
        self._database.write("UPDATE messages SET undo = NULL WHERE id = ?", (message,))
        added = [
            line[1:] for line in original.text.splitlines() if original.kind is MessageKind.MEMORY and line[:1] == "+"
        ]
        self.add(chat, Message(MessageKind.UNDONE, " ".join([f"Undone: {original.title}", *added])))

    def has_read_untrusted(self, chat: int) -> bool:
        return bool(self._database.read("SELECT 1 FROM chats WHERE job = ? AND read_untrusted", (chat,)))

    def note_untrusted(self, chat: int) -> None:
        self._database.write("UPDATE chats SET read_untrusted = 1 WHERE job = ? AND NOT read_untrusted", (chat,))

    def _select(self, rest: str, *values: object) -> list[Message]:
        rows = self._database.read(f"SELECT id, message, undo NOT NULL FROM messages WHERE {rest}", values)
        return [replace(msgspec.json.decode(data, type=Message), id=n, can_undo=bool(undo)) for n, data, undo in rows]
