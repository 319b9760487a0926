"""Sends each model request: within the limits, at the pinned effort, and again after a passing fault.

Only the request is repeated, never a tool.
"""

import asyncio
import random
import time
from collections.abc import Callable
from itertools import count
from typing import Any

from pydantic_ai import exceptions
from pydantic_ai.messages import ModelMessage, ModelResponse, PartDeltaEvent, PartStartEvent, TextPart, TextPartDelta
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings

from nightdesk.agent.meter import Meter
from nightdesk.agent.models import explain_failure
from nightdesk.agent.protocol import ModelChoice, Task

_LONGEST_BACK_OFF_SECONDS = 60
_PASSING = (
    exceptions.ModelRateLimitError,
    exceptions.ModelUnavailableError,
    exceptions.ModelServerError,
    exceptions.ModelConnectionError,
    exceptions.ModelRequestTimeout,
)
_COMMON_EFFORTS = {"minimal": "low", "xhigh": "high", "max": "high"}


class Unavailable(Exception):
    """The model stayed out of reach. A fallback may take over."""


class Refused(Exception):
    """The provider refused the request, and would again."""


class Requester(WrapperModel):
    def __init__(
        self,
        model: Model,
        choice: ModelChoice,
        task: Task,
        meter: Meter,
        patience: float,
        on_retry: Callable[[str], None],
        on_words: Callable[[str | None], None],
    ) -> None:
        """`on_words` hears a streamed reply as it comes, and None at its end."""
        super().__init__(model)
        self._on_words = on_words
        self._choice, self._task, self._meter, self._patience, self._on_retry = choice, task, meter, patience, on_retry
        self._unavailable: Unavailable | None = None
        self._effort = self._effort_settings()

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        if self._unavailable:
            raise self._unavailable
        await self._meter.before_request(self.wrapped, self._choice)
        give_up = None
        for attempt in count():
            try:
                send = self._streamed if self._task.stream else self.wrapped.request
                response = await send(messages, self._settings_over(model_settings), model_request_parameters)
            except _PASSING as error:
                give_up = give_up or min(time.time() + self._patience, self._task.no_retry_after)
                await self._wait(error, attempt, give_up)
            except exceptions.ModelAPIError as error:
                if "openai_reasoning_effort" not in self._effort or getattr(error, "status_code", 0) not in (400, 422):
                    spent_quota = isinstance(error, exceptions.ModelQuotaExceededError)
                    raise (Unavailable if spent_quota else Refused)(explain_failure(error, self._choice)) from None
                self._effort = self._without_effort()
            else:
                self._meter.after_request(self._choice, messages, response)
                return response
        raise AssertionError

    async def _streamed(
        self, messages: list[ModelMessage], settings: ModelSettings | None, parameters: ModelRequestParameters
    ) -> ModelResponse:
        try:
            async with self.wrapped.request_stream(messages, settings, parameters) as stream:
                async for event in stream:
                    if isinstance(event, PartStartEvent) and isinstance(event.part, TextPart):
                        self._on_words(event.part.content)
                    elif isinstance(event, PartDeltaEvent) and isinstance(event.delta, TextPartDelta):
                        self._on_words(event.delta.content_delta)
                return stream.get()
        finally:
            self._on_words(None)

    async def _wait(self, error: exceptions.ModelAPIError, attempt: int, give_up: float) -> None:
        words = explain_failure(error, self._choice)
        seconds = max(min(2**attempt, _LONGEST_BACK_OFF_SECONDS) * random.uniform(1, 1.25), error.retry_after or 0)
        if time.time() + seconds > give_up:
            self._unavailable = Unavailable(words)
            raise self._unavailable from None
        self._on_retry(f"{words} Trying again in {seconds:.0f} s.")
        await asyncio.sleep(seconds)

    def _settings_over(self, given: ModelSettings | None) -> Any:
        # The provider's library would retry too, out of sight. Anthropic alone caches only when asked.
        cache = {"cache": True} if self._choice.provider.protocol == "anthropic" else {}
        return {**(given or {}), **self._effort, **cache, "max_retries": 0}

    def _effort_settings(self) -> dict[str, object]:
        """pydantic-ai fits the level to a model that it knows, and sends none to the others."""
        effort, profile = self._task.effort, self.wrapped.profile
        if effort is None:
            return {}
        if profile.get("supports_thinking") or profile.get("thinking_always_enabled"):
            return {"thinking": effort != "none" and effort}
        if self._choice.provider.protocol in ("ollama", "openai-chat"):
            return {"openai_reasoning_effort": _COMMON_EFFORTS.get(effort, effort)}
        return self._without_effort()

    def _without_effort(self) -> dict[str, object]:
        self._meter.notes.add(f"{self._choice.model} takes no reasoning effort, so none was set.")
        return {}
