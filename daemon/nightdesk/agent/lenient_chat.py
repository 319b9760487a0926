"""Chat completions as local servers and proxies really send them."""

import json
from typing import Any

from openai.types.chat import ChatCompletion
from pydantic_ai.models.ollama import OllamaModel
from pydantic_ai.models.openai import LenientChatCompletion, OpenAIChatModel


class LenientChatModel(OpenAIChatModel):
    def validate_completion(self, response: ChatCompletion) -> LenientChatCompletion:
        reply = response.model_dump(warnings=False)
        reply |= {"id": str(reply["id"] or ""), "model": reply["model"] or self.model_name, "object": "chat.completion"}
        if not isinstance(reply["created"], int):
            reply["created"] = 0
        for usage in _objects([reply["usage"]]):
            usage |= {count: usage.get(count) or 0 for count in ("prompt_tokens", "completion_tokens", "total_tokens")}
        for choice in _objects(reply["choices"]):
            choice["index"] = 0
            for message in _objects([choice.get("message")]):
                message["role"] = "assistant"
                for call in _objects(message.get("tool_calls")):
                    _mend(call)
        return LenientChatCompletion.model_validate(reply)


class LenientOllamaModel(LenientChatModel, OllamaModel):
    pass


def _mend(call: dict[str, Any]) -> None:
    call |= {"id": str(call.get("id") or ""), "type": "function"}  # pydantic-ai makes up an id that is empty
    for function in _objects([call.get("function")]):
        if not isinstance(function.get("arguments"), str):
            function["arguments"] = json.dumps(function.get("arguments") or {})


def _objects(items: object) -> list[dict[str, Any]]:
    """Anything else is left for the validation to name."""
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
