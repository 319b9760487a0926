"""Connecting to a provider. Each one's library is imported only when it is used."""

from typing import Any

from pydantic_ai import exceptions
from pydantic_ai.models import Model

from nightdesk.agent.protocol import Finished, ModelChoice

# Given no key, the libraries would look for one in the environment.
_NO_KEY = "none"


def connect(choice: ModelChoice, key: str) -> Model:
    access: dict[str, Any] = {"base_url": choice.provider.base_url, "api_key": key or _NO_KEY}
    match choice.provider.protocol:
        case "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            return AnthropicModel(choice.model, provider=AnthropicProvider(**access))
        case "gemini":
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            return GoogleModel(choice.model, provider=GoogleProvider(**access))
        case "openrouter":
            from pydantic_ai.models.openrouter import OpenRouterModel
            from pydantic_ai.providers.openrouter import OpenRouterProvider

            return OpenRouterModel(choice.model, provider=OpenRouterProvider(**access))
        case "ollama":
            from pydantic_ai.models.ollama import OllamaModel
            from pydantic_ai.providers.ollama import OllamaProvider

            return OllamaModel(choice.model, provider=OllamaProvider(**access))
        case protocol:
            from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
            from pydantic_ai.providers.openai import OpenAIProvider

            shape = OpenAIResponsesModel if protocol == "openai-responses" else OpenAIChatModel
            return shape(choice.model, provider=OpenAIProvider(**access))


async def list_models(model: Any, choice: ModelChoice) -> Finished:
    try:
        if choice.provider.protocol == "gemini":
            names = [item.name.removeprefix("models/") async for item in await model.client.aio.models.list()]
        else:
            names = [item.id async for item in model.client.with_options(max_retries=0).models.list()]
    except Exception as error:  # noqa: BLE001 - the three libraries share no base class
        status = getattr(error, "status_code", None) or getattr(error, "code", None)
        words = _providers_words(getattr(error, "body", None)) or str(error)
        return Finished(error=_explain(choice, status if isinstance(status, int) else None, words))
    return Finished("\n".join(sorted(names)))


def explain_failure(error: exceptions.ModelAPIError, choice: ModelChoice) -> str:
    status = error.status_code if isinstance(error, exceptions.ModelHTTPError) else None
    return _explain(choice, status, _providers_words(error.body) or error.message)


def _explain(choice: ModelChoice, status: int | None, words: str) -> str:
    name, words = choice.provider.name, words.strip().rstrip(".")[:1000]
    if status is None:
        return f'"{name}" gave no answer at {choice.provider.base_url}: {words}. Check the network and the server.'
    remedy = {
        401: f" Check the key in {variable}."
        if (variable := choice.provider.key_env)
        else f" Replace its key in Settings, or run: nightdesk key set {name}",
        404: f' Check the URL, and that it has a model "{choice.model}".' if choice.model else " Check the URL.",
    }
    return f'"{name}" answered {status}: {words}.{remedy.get(status, "")}'


def _providers_words(body: object) -> str:
    if isinstance(body, dict):
        return _providers_words(body.get("error") or body.get("message") or str(body))
    return str(body or "")
