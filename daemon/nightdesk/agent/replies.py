"""The one place that decides what a model's reply means."""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from pydantic_ai.messages import ModelResponse, TextPart

from nightdesk.agent.messages import Finished
from nightdesk.protocol.runs import Step

MOST_LINES_BESIDE_SILENCE, MOST_CHARACTERS_BESIDE_SILENCE = 2, 300
_MARKER = r"[*_`]*(?i:\[\s*silent\s*\]?|silent\s*\]|\[?(?:NO_REPLY|HEARTBEAT_OK)\b\]?)[*_`.]*"
# Alone, or as a sentence of its own: "I won't reply [SILENT]" is no silence.
_OPENS_WITH_MARKER = re.compile(rf"\A(?>{_MARKER})(?![ \t,]*[a-z])")
_ENDS_WITH_MARKER = re.compile(rf"(?:^|(?<=[.!?]))[ \t]*{_MARKER}\Z", re.MULTILINE)
_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
_END_OF_REASONING = re.compile(r"</think(?:ing)?>")
# How the chat templates of local models spell a call, when the server fails to parse it.
_CALL_AS_TEXT = re.compile(
    r"<(?:tool_call|tool_calls|function_call|function_calls|tool_use)>\s*(?:[\[{<]|\w+\s*[(<\n])"
    r"|\[TOOL_CALLS\]|<function=\w|<invoke name=|<\|python_tag\|>|<[|｜]tool[_▁]call"
)
_STOP_REASONS_FOR_A_FAULT = ("error", "abort", "network_error", "insufficient_system_resource")


@dataclass(frozen=True)
class Usable:
    """An answer, silence, or tool calls to carry out."""

    response: ModelResponse


@dataclass(frozen=True)
class PassingFault:
    """The same request may work later."""

    cause: str


@dataclass(frozen=True)
class Mistake:
    """The model is corrected and asked again. Nothing of this reply is carried out."""

    cause: str
    correction: str


@dataclass(frozen=True)
class FinalFault:
    cause: str


Meaning = Usable | PassingFault | Mistake | FinalFault
EMPTY = Mistake("The model gave an empty reply.", "Your reply was empty. Give your final reply now.")


def meaning_of(response: ModelResponse, tools: Collection[str]) -> Meaning:
    stop_reason = (response.provider_details or {}).get("finish_reason")
    if response.finish_reason == "error" or stop_reason in _STOP_REASONS_FOR_A_FAULT:
        return PassingFault(f"its reply broke off with an error ({stop_reason or 'error'})")
    text = _without_reasoning(response.text or "")
    if response.finish_reason == "content_filter" and (response.tool_calls or not text):
        refusal = (response.provider_details or {}).get("refusal") or ""
        return FinalFault(f"The provider refused or filtered the model's reply. {refusal}".strip())
    if response.finish_reason == "length" and (response.tool_calls or not text):
        return Mistake(
            "The model's reply was cut off at its length limit, so nothing of it was carried out.",
            "Your reply was cut off at the length limit, and nothing of it was carried out. Do less at a time.",
        )
    if not response.tool_calls:
        if tools and _is_a_call(text, tools):
            return Mistake(
                "The model wrote a tool call as text, so it was not carried out. Choose a model that can call tools.",
                "You wrote a tool call as text, so nothing ran. Make a real call, one at a time, or give your answer.",
            )
        if not text and (response.thinking or (response.text or "").strip()):
            return Mistake("The model gave only its reasoning, and no reply.", EMPTY.correction)
        if not text:
            return EMPTY
    if text == (response.text or "").strip():
        return Usable(response)
    others = [part for part in response.parts if not isinstance(part, TextPart)]
    return Usable(replace(response, parts=[*others, TextPart(text)] if text else others))


def conclude(text: str, results: Sequence[Step], *, whole: bool) -> Finished:
    """From the last reply and the results of the calls before it. `whole` is false if the reply was cut short."""
    if not text.strip() and (not results or results[-1].failed):
        return Finished(error=EMPTY.cause)
    if not (whole and is_silence(text)):
        return Finished(text)
    if results and all(result.failed for result in results):
        return Finished(error="Every tool call failed, and the model reported nothing.")
    return Finished(text, silent=True)


def incompleteness(response: ModelResponse) -> str | None:
    """Ends a sentence that starts with "The reply"."""
    if response.finish_reason == "length":
        return "was cut off at the model's length limit."
    return "was cut short by the provider's content filter." if response.finish_reason == "content_filter" else None


def is_silence(reply: str) -> bool:
    """It must be meant: a report with the marker beside it is still a report."""
    reply = reply.strip()
    if len(reply) > 2 * MOST_CHARACTERS_BESIDE_SILENCE:
        return False
    rest = _ENDS_WITH_MARKER.sub("", _OPENS_WITH_MARKER.sub("", reply)).strip()
    lines = [line for line in rest.splitlines() if line.strip()]
    is_brief = len(lines) <= MOST_LINES_BESIDE_SILENCE and len(rest) <= MOST_CHARACTERS_BESIDE_SILENCE
    return not reply or (rest != reply and is_brief)


def _without_reasoning(text: str) -> str:
    """Some chat templates open the reasoning themselves, so only its end is marked."""
    end = _END_OF_REASONING.search(_with_code_blanked(text))
    return text[end.end() if end else 0 :].strip()


def _is_a_call(text: str, tools: Collection[str]) -> bool:
    bare = text.removeprefix("```json").strip("`\n ")
    if _CALL_AS_TEXT.search(_with_code_blanked(text)) or _CALL_AS_TEXT.match(bare):
        return True
    with suppress(ValueError, RecursionError):
        match json.loads(bare):
            case {"name": str(name), **rest} | [{"name": str(name), **rest}, *_]:
                return name in tools and ("arguments" in rest or "parameters" in rest)
    return False


def _with_code_blanked(text: str) -> str:
    """A reply may quote such marks. Positions stay as they were."""
    return _CODE.sub(lambda code: " " * len(code[0]), text)
