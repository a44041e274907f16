"""Conversations in the shape of Anthropic's Messages API."""

import os
from collections.abc import Sequence
from typing import Any

import anthropic

from bh.model.messages import NOTHING_SAID, Message, Reply, Tool, ToolCall, Usage, User, as_arguments

_MAX_TOKENS = 8192
_INTERRUPTED = ("max_tokens", "model_context_window_exceeded", "refusal", "schema_enforcement_failed")
_CACHED = {"cache_control": {"type": "ephemeral"}}


class Api:
    sdk = anthropic

    def __init__(self, model: str) -> None:
        self._model = model
        self.client = anthropic.AsyncAnthropic(
            api_key=os.environ["ANTHROPIC_API_KEY"].strip(),
            base_url=os.environ.get("ANTHROPIC_BASE_URL", "").strip() or "https://api.anthropic.com",
            timeout=None,
            max_retries=3,
        )

    async def ask(self, system: str, messages: Sequence[Message], tools: Sequence[Tool], usage: Usage) -> Reply:
        turns: list[Any] = [_ours(turn) if isinstance(turn, User) else _theirs(turn) for turn in messages]
        # Two of the four marks allowed: the tools and system prompt, which never change, and the
        # conversation so far, which the next request begins with.
        turns[-1]["content"][-1] |= _CACHED
        request: dict[str, Any] = {"system": [_text(system) | _CACHED]}
        if tools:  # no `tool_choice`: the newer models refuse to be forced
            request["tools"] = [{"name": t.name, "description": t.description, "input_schema": t.schema} for t in tools]
        reply = await self.client.messages.create(model=self._model, max_tokens=_MAX_TOKENS, messages=turns, **request)
        usage.input_tokens += reply.usage.input_tokens
        usage.output_tokens += reply.usage.output_tokens
        usage.cache_read_tokens += reply.usage.cache_read_input_tokens or 0
        usage.cache_creation_tokens += reply.usage.cache_creation_input_tokens or 0
        text = "".join(block.text for block in reply.content if block.type == "text")
        if reply.stop_reason in _INTERRUPTED:
            return Reply(text, [], cut_off=True)
        calls = [
            ToolCall(block.id, block.name, as_arguments(block.input))
            for block in reply.content
            if block.type == "tool_use"
        ]
        thought = any(block.type in ("thinking", "redacted_thinking") for block in reply.content)
        sound = calls and all(call.arguments is not None for call in calls)
        return Reply(text, calls, [block.to_dict() for block in reply.content] if thought and sound else None)


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


def _ours(turn: User) -> dict[str, Any]:
    blocks: list[dict[str, Any]] = [
        {"type": "tool_result", "tool_use_id": result.id, "content": result.text, "is_error": result.failed}
        for result in turn.results
    ]
    if turn.jpeg:
        blocks.append({"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": turn.jpeg}})
    if turn.text:
        blocks.append(_text(turn.text))
    return {"role": "user", "content": blocks}


def _theirs(turn: Reply) -> dict[str, Any]:
    said = [_text(turn.text)] if turn.text.strip() else []
    calls = [{"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments or {}} for c in turn.calls]
    return {"role": "assistant", "content": turn.signed or said + calls or [_text(NOTHING_SAID)]}
