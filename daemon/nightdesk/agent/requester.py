"""Sends each model request: within the limits, at the pinned effort, and again after a passing fault.

Only the request is repeated, never a tool.
"""

import asyncio
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic_ai import exceptions
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings

from nightdesk.agent import provider_errors, replies
from nightdesk.agent.messages import ModelChoice, Task
from nightdesk.agent.meter import Meter
from nightdesk.protocol.problems import Problem

_LONGEST_BACK_OFF_SECONDS = 60
_LONGEST_WAIT_WITH_A_FALLBACK_SECONDS = 300
_MOST_CORRECTIONS = 2
_COMMON_EFFORTS = {"minimal": "low", "xhigh": "high", "max": "high"}
_CACHE_ONLY_WHEN_ASKED = ("anthropic", "openrouter")


class Unavailable(Exception):
    """The model stayed out of reach. A fallback may take over."""


@dataclass(frozen=True)
class ReplyListeners:
    on_retry: Callable[[str], None]
    on_words: Callable[[str | None], None]
    """Hears a streamed reply as it comes, and None at its end."""


class Requester(WrapperModel):
    def __init__(
        self,
        model: Model,
        choice: ModelChoice,
        task: Task,
        meter: Meter,
        listeners: ReplyListeners,
        *,
        patience: float,
        has_fallback: bool = False,
    ) -> None:
        super().__init__(model)
        self._choice, self._task, self._meter, self._listeners = choice, task, meter, listeners
        self._patience, self._has_fallback = patience, has_fallback
        self._unavailable: Unavailable | None = None
        self._effort = self._effort_settings()

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        mistakes: list[replies.Mistake] = []
        while True:
            response, meaning = await self._reply(messages, model_settings, model_request_parameters)
            if isinstance(meaning, replies.Usable):
                return meaning.response
            if isinstance(meaning, replies.FinalFault):
                raise Problem(meaning.cause)
            if meaning is replies.EMPTY and mistakes == [replies.EMPTY]:
                return response  # it has twice had nothing to say
            if len(mistakes) == _MOST_CORRECTIONS:
                raise Problem(meaning.cause)
            mistakes.append(meaning)
            self._listeners.on_retry(f"{meaning.cause} It was asked again.")
            correction = ModelRequest.user_text_prompt(meaning.correction, instructions=self._task.instructions or None)
            messages = [*messages, ModelResponse([TextPart((response.text or "").strip() or "…")]), correction]

    async def _reply(
        self, messages: list[ModelMessage], settings: ModelSettings | None, parameters: ModelRequestParameters
    ) -> tuple[ModelResponse, replies.Usable | replies.Mistake | replies.FinalFault]:
        """Sends the request until it meets no passing fault."""
        if self._unavailable:
            raise self._unavailable
        attempt, give_up_at, had_effort = 0, None, bool(self._effort)
        while True:
            await self._meter.before_request(self.wrapped, self._choice, messages, parameters)
            try:
                response = await self._send(messages, self._settings_over(settings), parameters)
            except exceptions.ModelAPIError as error:
                if provider_errors.may_be_charged(error):
                    self._meter.unanswered()
                else:
                    self._meter.not_charged()
                if "openai_reasoning_effort" in self._effort and provider_errors.may_be_about_effort(error):
                    self._effort = {}
                    continue
                cause, asked_to_wait = await self._passing_cause(error), error.retry_after
            else:
                meaning = replies.meaning_of(response, [tool.name for tool in parameters.function_tools])
                self._meter.answered(self._choice, response, is_a_turn=isinstance(meaning, replies.Usable))
                if had_effort and not self._effort:
                    self._note_no_effort()
                if not isinstance(meaning, replies.PassingFault):
                    return response, meaning
                cause, asked_to_wait = f'"{self._choice.provider.name}" failed: {meaning.cause}.', None
            give_up_at = give_up_at or min(time.time() + self._patience, self._task.no_retry_after)
            back_off = min(2**attempt, _LONGEST_BACK_OFF_SECONDS) * random.uniform(1, 1.25)
            await self._wait(cause, max(back_off, asked_to_wait or 0), give_up_at)
            attempt += 1

    async def _passing_cause(self, error: exceptions.ModelAPIError) -> str:
        """Raises unless the request is worth sending again."""
        cause = await provider_errors.explain(error, self.wrapped, self._choice)
        stalled = self._has_fallback and isinstance(error, exceptions.ModelRequestTimeout)
        if stalled or isinstance(error, exceptions.ModelQuotaExceededError):
            self._unavailable = Unavailable(cause)
            raise self._unavailable from None
        if not isinstance(error, provider_errors.PASSING):
            raise Problem(cause, "", *provider_errors.remedies_for(error, self._choice)) from None
        return cause

    async def _send(
        self, messages: list[ModelMessage], settings: ModelSettings, parameters: ModelRequestParameters
    ) -> ModelResponse:
        send = self._streamed if self._task.stream else self.wrapped.request
        seconds = self._seconds_before_fallback()
        try:
            async with asyncio.timeout(seconds):
                return await send(messages, settings, parameters)
        except TimeoutError:
            raise exceptions.ModelRequestTimeout(self._choice.model, round(seconds or 0)) from None

    def _seconds_before_fallback(self) -> float | None:
        """Half of the time that is left, so that the fallback has as much."""
        if not self._has_fallback or self._task.ends_at is None:
            return None
        return min((self._task.ends_at - time.time()) / 2, _LONGEST_WAIT_WITH_A_FALLBACK_SECONDS)

    async def _streamed(
        self, messages: list[ModelMessage], settings: ModelSettings | None, parameters: ModelRequestParameters
    ) -> ModelResponse:
        on_words = self._listeners.on_words
        try:
            async with self.wrapped.request_stream(messages, settings, parameters) as stream:
                async for event in stream:
                    if isinstance(event, PartStartEvent) and isinstance(event.part, TextPart):
                        on_words(event.part.content)
                    elif isinstance(event, PartDeltaEvent) and isinstance(event.delta, TextPartDelta):
                        on_words(event.delta.content_delta)
                return stream.get()
        finally:
            on_words(None)

    async def _wait(self, cause: str, seconds: float, give_up_at: float) -> None:
        if time.time() + seconds > give_up_at:
            self._unavailable = Unavailable(cause)
            raise self._unavailable from None
        self._listeners.on_retry(f"{cause} Trying again in {seconds:.0f} s.")
        await asyncio.sleep(seconds)

    def _settings_over(self, given: ModelSettings | None) -> Any:
        # The provider's library would retry too, out of sight.
        settings = {**(given or {}), **self._effort, "max_retries": 0}
        if self._choice.provider.protocol in _CACHE_ONLY_WHEN_ASKED:
            settings["cache"] = True
        if self._choice.provider.is_nearby and self._task.ends_at:
            # The library gives up after ten minutes, and a slow model would then start again from nothing.
            settings["timeout"] = max(self._task.ends_at - time.time(), 0) + _LONGEST_BACK_OFF_SECONDS
        return settings

    def _effort_settings(self) -> dict[str, object]:
        """pydantic-ai fits the level to a model that it knows, and sends none to the others."""
        effort, profile = self._task.effort, self.wrapped.profile
        if effort is None:
            return {}
        if profile.get("supports_thinking") or profile.get("thinking_always_enabled"):
            return {"thinking": False if effort == "none" else effort}
        if self._choice.provider.protocol in ("ollama", "openai-chat"):
            return {"openai_reasoning_effort": _COMMON_EFFORTS.get(effort, effort)}
        self._note_no_effort()
        return {}

    def _note_no_effort(self) -> None:
        self._meter.notes.add(f"{self._choice.model} takes no reasoning effort, so none was set.")
