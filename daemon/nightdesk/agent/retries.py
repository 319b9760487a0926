"""Tries a model request again after a passing fault. Only the request is repeated, never a tool."""

import asyncio
import random
import time
from collections.abc import Callable
from itertools import count

from pydantic_ai import exceptions
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.settings import ModelSettings

from nightdesk.agent.protocol import Task

_LONGEST_BACK_OFF_SECONDS = 60
_PASSING = (
    exceptions.ModelRateLimitError,
    exceptions.ModelUnavailableError,
    exceptions.ModelServerError,
    exceptions.ModelConnectionError,
    exceptions.ModelRequestTimeout,
)


class Retrying(WrapperModel):
    def __init__(self, model: Model, task: Task, on_retry: Callable[[exceptions.ModelAPIError, float], None]) -> None:
        super().__init__(model)
        self._task = task
        self._on_retry = on_retry

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        # The provider's library would retry too, out of sight.
        settings: ModelSettings = {**(model_settings or {}), "max_retries": 0}
        give_up = None
        for attempt in count():
            try:
                return await self.wrapped.request(messages, settings, model_request_parameters)
            except _PASSING as error:
                give_up = give_up or min(time.time() + self._task.patience, self._task.no_retry_after)
                back_off = min(2**attempt, _LONGEST_BACK_OFF_SECONDS) * random.uniform(1, 1.25)
                wait = max(back_off, error.retry_after or 0)
                if time.time() + wait > give_up:
                    raise
                self._on_retry(error, wait)
                await asyncio.sleep(wait)
        raise AssertionError
