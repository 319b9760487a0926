"""Counts a run's turns, tokens and cost, and holds its limits. Delegates and the fallback share one meter."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter, ModelResponse
from pydantic_ai.models import Model
from pydantic_ai.usage import RequestUsage

from nightdesk.agent.protocol import Intent, ModelChoice, Progress, Reserve, Spent, Task

_BYTES_A_TOKEN = 4

Tell = Callable[[Progress], None]
Ask = Callable[[Reserve | Intent], Awaitable[Any]]


class LimitReached(Exception):
    pass


class Meter:
    def __init__(self, task: Task, tell: Tell, ask: Ask) -> None:
        self.spent = task.spent
        self.notes: set[str] = set()
        self._task, self._tell, self._ask = task, tell, ask

    async def before_request(self, model: Model, choice: ModelChoice) -> None:
        task, spent = self._task, self.spent
        if spent.turns >= task.max_turns:
            raise LimitReached(f"{task.max_turns} turns. Raise max_turns")
        if spent.tokens >= task.max_tokens:
            raise LimitReached(f"{task.max_tokens:,} tokens. Raise max_tokens")
        if task.max_cost is not None and (spent.cost or 0) >= task.max_cost:
            raise LimitReached(f"${task.max_cost:g}. Raise max_cost")
        tokens = task.max_tokens - spent.tokens
        await self._ask(Reserve(tokens, worst_cost(model, choice, tokens), not choice.provider.is_local))

    def after_request(self, choice: ModelChoice, sent: Sequence[ModelMessage], response: ModelResponse) -> None:
        if not response.usage.total_tokens:
            # Otherwise a server that reports nothing would never reach a limit.
            self.notes.add("The server reported no token counts, so they are estimated.")
            response.usage = RequestUsage(input_tokens=_estimate(sent), output_tokens=_estimate([response]))
        spent, tokens, cost = self.spent, response.usage.total_tokens, _cost(choice, response)
        unpriced = tokens if cost is None else 0
        self.spent = Spent(
            spent.turns + 1,
            spent.tokens + tokens,
            spent.cost if cost is None else (spent.cost or 0) + cost,
            spent.unpriced + unpriced,
            spent.unpriced_remote + (0 if choice.provider.is_local else unpriced),
            choice.name,
        )
        if self.spent.unpriced and self.spent.cost is not None:
            self.notes.add("The cost leaves out tokens whose price is unknown.")
        self._tell(self.spent)


def worst_cost(model: Model, choice: ModelChoice, tokens: int) -> float | None:
    usage = RequestUsage(output_tokens=tokens)
    return _cost(
        choice,
        ModelResponse(
            [], usage=usage, model_name=choice.model, provider_name=model.system, provider_url=model.base_url
        ),
    )


def _cost(choice: ModelChoice, response: ModelResponse) -> float | None:
    """The user's price, else what the provider says it charged, else the price list's."""
    usage = response.usage
    if price := choice.price:
        return (usage.input_tokens * price.input + usage.output_tokens * price.output) / 1e6
    if usage.cost is not None:
        return float(usage.cost)
    with suppress(LookupError, ValueError):
        return float(response.cost().total_price)
    return None


def _estimate(messages: Sequence[ModelMessage]) -> int:
    return len(ModelMessagesTypeAdapter.dump_json(list(messages))) // _BYTES_A_TOKEN
