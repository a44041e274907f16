"""Conversations in the shape of the Chat Completions API, which OpenAI and many other servers speak."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from bh.model.messages import NOTHING_SAID, Message, Reply, Tool, ToolCall, Usage, User, as_arguments


class Api:
    sdk = openai

    def __init__(self, model: str) -> None:
        self._options: dict[str, Any] = {"model": model}
        self.client = openai.AsyncOpenAI(
            api_key=os.environ.get("OPENAI_API_KEY", "").strip() or "no-key-set",
            base_url=os.environ.get("OPENAI_BASE_URL", "").strip() or "https://api.openai.com/v1",
            timeout=None,
            max_retries=3,
        )

    async def ask(self, system: str, messages: Sequence[Message], tools: Sequence[Tool], usage: Usage) -> Reply:
        turns = [{"role": "system", "content": system}]
        for turn in messages:
            turns += _ours(turn) if isinstance(turn, User) else [_theirs(turn)]
        functions = [{"name": t.name, "description": t.description, "parameters": t.schema} for t in tools]
        offered = {"tools": [{"type": "function", "function": function} for function in functions]} if tools else {}
        completion = await self._complete({"messages": turns} | offered)
        if counted := completion.usage:
            details = counted.prompt_tokens_details
            read, written = (details.cached_tokens or 0, details.cache_write_tokens or 0) if details else (0, 0)
            usage.input_tokens += counted.prompt_tokens - read - written
            usage.output_tokens += counted.completion_tokens
            usage.cache_read_tokens += read
            usage.cache_creation_tokens += written
        if not completion.choices:
            return Reply("", [])
        choice = completion.choices[0]
        text = choice.message.content or choice.message.refusal or ""
        if choice.finish_reason in ("length", "content_filter"):
            return Reply(text, [], cut_off=True)
        made = [call for call in choice.message.tool_calls or [] if call.type != "custom"]
        calls = [ToolCall(call.id, call.function.name, _parsed(call.function.arguments)) for call in made]
        # Gemini signs its reasoning in a field of its own on the call, and wants that back.
        return Reply(text, calls, {call.id: call.model_extra for call in made if call.model_extra} or None)

    async def _complete(self, request: dict[str, Any]) -> ChatCompletion:
        try:
            completion: ChatCompletion = await self.client.chat.completions.create(**self._options, **request)
        except openai.BadRequestError as exc:
            # On this API, OpenAI's newer models take tools only with reasoning off. Other servers
            # and models refuse that setting, so it is sent only once it has been asked for.
            if "reasoning_effort" not in exc.message or "reasoning_effort" in self._options:
                raise
            self._options["reasoning_effort"] = "none"
            return await self._complete(request)
        return completion


def _parsed(arguments: str) -> dict[str, Any] | None:
    try:
        return as_arguments(json.loads(arguments or "{}"))
    except ValueError, RecursionError:
        return None


def _ours(turn: User) -> Iterator[dict[str, Any]]:
    for result in turn.results:
        yield {"role": "tool", "tool_call_id": result.id, "content": result.text}
    if turn.jpeg:
        image = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{turn.jpeg}"}}
        yield {"role": "user", "content": [image, {"type": "text", "text": turn.text}]}
    elif turn.text:
        yield {"role": "user", "content": turn.text}


def _theirs(turn: Reply) -> dict[str, Any]:
    if not turn.calls:
        return {"role": "assistant", "content": turn.text or NOTHING_SAID}
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": json.dumps(c.arguments or {})}}
        | (turn.signed or {}).get(c.id, {})
        for c in turn.calls
    ]
    return {"role": "assistant", "content": turn.text or None, "tool_calls": calls}
