"""One fresh conversation with a model, reported step by step."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pydantic_ai import Agent, RunUsage, Tool, UsageLimits, exceptions, messages
from pydantic_ai.models import Model
from pydantic_ai.models.test import TestModel

from nightdesk.agent.models import explain_failure
from nightdesk.agent.protocol import Finished, ModelChoice, Report, Spent, Step, Task
from nightdesk.agent.retries import Retrying
from nightdesk.agent.tools import GaveUp, tools_for
from nightdesk.system.capture import Redactor

_CUT = "The reply was cut off at the model's length limit."


async def rehearse() -> None:
    """A run against no model loads what pydantic-ai would otherwise load once the job is due."""
    await _agent(TestModel(call_tools=[]), "", tools_for(Task("", "", 1, 1), Redactor())).run("")


async def converse(
    model: Model, choice: ModelChoice, task: Task, redactor: Redactor, report: Callable[[Report], None]
) -> Finished:
    def on_retry(error: exceptions.ModelAPIError, seconds: float) -> None:
        report(
            Step(
                "retry",
                redactor.text(f"{explain_failure(error, choice)} Trying again in {seconds:.0f} s."),
                failed=True,
            )
        )

    agent = _agent(Retrying(model, task, on_retry), task.instructions, tools_for(task, redactor))
    limits = UsageLimits(request_limit=task.max_turns, total_tokens_limit=task.max_tokens)
    usage = RunUsage()
    results: list[Step] = []
    try:
        async with agent.iter(task.prompt, usage_limits=limits, usage=usage) as run:
            async for node in run:
                for step in _steps(node, redactor):
                    report(step)
                    results += [step] if step.kind == "result" else []
                if Agent.is_call_tools_node(node):
                    report(_spent(usage))
    except GaveUp as reason:
        return Finished(error=f"The agent gave up: {reason}")
    except exceptions.UsageLimitExceeded:
        return Finished(error=_limit_reached(task, usage))
    except exceptions.ModelAPIError as error:
        return Finished(error=explain_failure(error, choice))
    except exceptions.UnexpectedModelBehavior as error:
        return Finished(error=f"The model's reply could not be used: {error.message}")
    finally:
        report(_spent(usage))
    assert run.result
    return _finished(run.result.output or "", results, cut=run.result.response.finish_reason == "length")


def _agent(model: Model, instructions: str, tools: Sequence[Tool[Any]]) -> Agent[Any, str | None]:
    # With None allowed, an empty reply ends the run and isn't asked for again.
    output: Any = str | None
    return Agent(model, instructions=instructions, tools=tools, output_type=output, retries=3, name="nightdesk")


def _steps(node: Any, redactor: Redactor) -> Iterator[Step]:
    if Agent.is_call_tools_node(node):
        for part in node.model_response.parts:
            if isinstance(part, messages.ToolCallPart):
                yield Step("call", redactor.text(part.args_as_json_str()), redactor.text(part.tool_name))
            elif isinstance(part, messages.TextPart) and part.content.strip():
                yield Step("reply", redactor.text(part.content))
    elif Agent.is_model_request_node(node):
        for sent in node.request.parts:
            if isinstance(sent, messages.ToolReturnPart):
                yield Step("result", redactor.text(str(sent.content)), sent.tool_name, sent.outcome != "success")
            elif isinstance(sent, messages.RetryPromptPart):
                yield Step("result", redactor.text(sent.model_response()), sent.tool_name, failed=True)


def _spent(usage: RunUsage) -> Spent:
    return Spent(usage.requests, usage.total_tokens, None if usage.cost is None else float(usage.cost))


def _limit_reached(task: Task, usage: RunUsage) -> str:
    if usage.total_tokens > task.max_tokens:
        return f"The run reached its limit of {task.max_tokens:,} tokens. Raise max_tokens if it needs more."
    return f"The run reached its limit of {task.max_turns} turns. Raise max_turns if it needs more."


def _finished(reply: str, results: list[Step], *, cut: bool) -> Finished:
    failures = [step for step in results if step.failed]
    notes = [_CUT] if cut else []
    if failures:
        last = failures[-1]
        notes.append(f"{len(failures)} of {len(results)} tool calls failed. The last, {last.tool}: {last.text[:200]}")
    # Saying nothing is a result only after work that succeeded.
    if not reply.strip() and (not results or results[-1].failed):
        return Finished(error="The model gave an empty reply.", note=" ".join(notes) or None)
    return Finished(reply, note=" ".join(notes) or None)
