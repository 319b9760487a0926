"""What the model gets of a chat's earlier messages."""

from nightdesk.agent import prompt
from nightdesk.agent.messages import Turn
from nightdesk.protocol.chat import Message, MessageKind

CONTEXT_CHARACTERS, MESSAGE_CHARACTERS = 32_000, 16_000
STOPPED = "Stopped."


def context(messages: list[Message]) -> list[Turn]:
    """The latest that fits. Of earlier tool calls only the scheduler's facts stay."""
    turns: list[Turn] = []
    room = CONTEXT_CHARACTERS
    for message in reversed(messages):
        text = prompt.shortened(_for_the_model(message), MESSAGE_CHARACTERS + 1000)
        room -= len(text)
        if room < 0 and turns:
            break
        if text and turns and (turns[0][0] == "bot") == (message.kind is MessageKind.BOT):
            turns[0] = turns[0][0], f"{text}\n\n{turns[0][1]}"
        elif text:
            turns.insert(0, ("bot" if message.kind is MessageKind.BOT else "user", text))
    return turns[1:] if len(turns) > 1 and turns[0][0] == "bot" else turns


def _for_the_model(message: Message) -> str:
    if message.kind is MessageKind.DATA:
        return prompt.with_data("", message.title, message.text).strip()
    if message.job:
        return f'[Nightdesk: {message.title}. Its id is "{message.job.id}".]'
    if message.kind is MessageKind.UNDONE:
        return f"[Nightdesk: {message.text}]"
    if message.kind is MessageKind.ERROR or (message.kind, message.text) == (MessageKind.NOTE, STOPPED):
        return "[Nightdesk: that request was stopped or failed. Don't carry it out unless asked again.]"
    return message.text if message.kind in (MessageKind.USER, MessageKind.BOT) else ""
