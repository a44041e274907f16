"""A loopback stand-in for both model APIs, which refuses what the real ones refuse.

    with StandIn(lambda prompt: call("click", selector=prompt.ref("Save"))) as model:
        bh.having(**model.env("anthropic"))("operate", "Save it")

`decide` gets each request as a `Prompt`. It returns a `call`, a list of them, some text, or a `Status`,
`CutOff` or `HANG`. `script(a, b, ...)` makes one from an answer, or a function of the prompt, for each turn.
"""

import hashlib
import json
import re
import select
import threading
import time
import traceback
from dataclasses import dataclass, field
from itertools import count

from tests.support.cli import ref_of
from tests.support.site import Site

APIS = ("anthropic", "openai")
KEY = "sk-stand-in-0123456789"
HANG = object()  # never answers, and sets `hung_up` when the caller closes the connection
# For callers that must find no model, whatever the developer's shell has.
NO_MODEL = dict.fromkeys(f"{api.upper()}_{name}" for api in APIS for name in ("API_KEY", "BASE_URL"))


@dataclass
class Call:
    name: str
    arguments: object  # a str is sent as it is, to stand for broken JSON


def call(name, /, **arguments):
    return Call(name, arguments)


@dataclass
class Status:
    code: int
    message: str = "Try again later."


@dataclass
class CutOff:
    calls: list
    filtered: bool = False  # by the API's safety checks, not for its length


@dataclass
class Prompt:
    api: str
    body: dict
    system: str = ""
    tools: dict = field(default_factory=dict)  # name: schema
    turns: list = field(default_factory=list)  # the text of each of the caller's turns, tool results included
    images: list = field(default_factory=list)  # in base64
    reply: dict | None = None
    arrived: float = 0  # by time.perf_counter

    @property
    def last(self):
        return self.turns[-1]

    @property
    def text(self):
        return "\n".join(self.turns)

    def ref(self, name):
        """The ref of a control, from the latest turn that shows it."""
        return ref_of("\n".join(reversed(self.turns)), name)


def script(*turns):
    remaining = list(turns)

    def decide(prompt):
        turn = remaining.pop(0)
        return turn(prompt) if callable(turn) else turn

    return decide


class Refused(Exception):
    pass


def _need(condition, message):
    if not condition:
        raise Refused(message)


def _unmarked(value):
    return json.dumps(value, sort_keys=True).replace('"cache_control": {"type": "ephemeral"}, ', "")


def _digest(value):
    return hashlib.sha256(_unmarked(value).encode()).hexdigest()


def _add_tool(prompt, name, schema):
    _need(re.fullmatch(r"[\w-]{1,64}", name) and name not in prompt.tools, f"tools: bad or repeated name {name}")
    _need(schema.get("type") == "object", f"{name}: the schema's type must be object")
    _need(not {"oneOf", "anyOf", "allOf"} & set(schema), f"{name}: no oneOf, anyOf or allOf at the top level")
    _need("$ref" not in json.dumps(schema) or "$defs" in schema, f"{name}: a $ref leads nowhere")
    prompt.tools[name] = schema


def _read_anthropic(body):
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming as Params

    prompt = Prompt("anthropic", body, "".join(block["text"] for block in body.get("system", [])))
    _need(set(body) <= set(Params.__annotations__), "Extra inputs")
    _need({"model", "max_tokens", "messages"} <= set(body), "Field required")
    _need(body.get("tool_choice", {}).get("type") not in ("any", "tool"), "tool_choice: not supported for this model")
    _need(json.dumps(body).count('"cache_control": {') <= 4, "A maximum of 4 blocks with cache_control")
    for tool in body.get("tools", []):
        _add_tool(prompt, tool["name"], tool["input_schema"])
    awaited, ids = [], set()
    for index, message in enumerate(body["messages"]):
        _need(message["role"] == ("user", "assistant")[index % 2], f"messages.{index}: roles must alternate")
        blocks = message["content"]
        _need(blocks, f"messages.{index}: content must be non-empty")
        _need(all(b["text"].strip() for b in blocks if b["type"] == "text"), "text blocks must be non-empty")
        if message["role"] == "assistant":
            awaited = [b["id"] for b in blocks if b["type"] == "tool_use"]
            _need(ids.isdisjoint(awaited), "tool_use ids must be unique")
            ids.update(awaited)
            for signature in (b["signature"] for b in blocks if b["type"] == "thinking"):
                _need(signature == _signature(body, index), "The block is bound to a different conversation")
            continue
        results = [b["tool_use_id"] for b in blocks if b["type"] == "tool_result"]
        _need(sorted(results) == sorted(awaited), f"messages.{index}: tool_use and tool_result blocks must pair up")
        _need(all(b["type"] == "tool_result" for b in blocks[: len(results)]), "tool_result blocks must come first")
        prompt.images += [b["source"]["data"] for b in blocks if b["type"] == "image"]
        prompt.turns.append("\n".join(b.get("text") or b.get("content", "") for b in blocks))
    _need(len(body["messages"]) % 2, "The conversation must end with a user message")
    return prompt


def _signature(body, index):
    return _digest([body.get("tools"), body.get("system"), body["messages"][:index]])


def _read_openai(body):
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming as Params

    prompt = Prompt("openai", body, turns=[""])
    _need(set(body) <= set(Params.__annotations__) and "max_tokens" not in body, "Unsupported parameter")
    _need(body.get("tools") != [], "tools: [] is too short")
    if body.get("tools") and body["model"].startswith("gpt-6"):
        _need(body.get("reasoning_effort") == "none", "To use function tools, set reasoning_effort to 'none'.")
    for tool in body.get("tools", []):
        _add_tool(prompt, tool["function"]["name"], tool["function"]["parameters"])
    awaited, previous = set(), None
    for message in body["messages"]:
        role, content = message["role"], message.get("content")
        _need(role == "tool" or role != previous, "Conversation roles must alternate")
        _need(role == "tool" or not awaited, "tool_calls must be followed by a tool message for each tool_call_id")
        _need(content or message.get("tool_calls"), "content must be non-empty")
        previous = role
        if role == "system":
            prompt.system = content
        elif role == "assistant":
            awaited = {made["id"] for made in message.get("tool_calls", [])}
            prompt.turns.append("")
        else:
            if role == "tool":
                _need(message["tool_call_id"] in awaited, "A tool message must answer a preceding tool call")
                awaited.remove(message["tool_call_id"])
            for part in content if isinstance(content, list) else [{"text": content}]:
                prompt.images += [part["image_url"]["url"].partition(",")[2]] if "image_url" in part else []
                prompt.turns[-1] += part.get("text", "") + "\n"
    _need(previous in ("user", "tool") and not awaited, "The last message must be the user's or a tool's")
    return prompt


class StandIn:
    def __init__(self, decide):
        self.decide = decide
        self.prompts = []  # every request that was accepted
        self.refusals = []
        self.hung_up = threading.Event()
        self.on_reply = lambda: None  # called just before a reply is sent
        self._faults = []
        self._cached = set()
        self._ids = count(1)
        self._site = Site()
        self._site.route("/v1/messages", lambda request: self._serve(request, _read_anthropic, self._anthropic))
        self._site.route("/v1/chat/completions", lambda request: self._serve(request, _read_openai, self._openai))

    def env(self, api="anthropic"):
        """Variables for `Bh.having` that leave this server as the only model."""
        address = self._site.url + ("/v1" if api == "openai" else "")
        return NO_MODEL | {f"{api.upper()}_API_KEY": KEY, f"{api.upper()}_BASE_URL": address}

    @property
    def received(self):
        """Every byte of every request's body."""
        return "\n".join(request.body.decode() for request in self._site.requests)

    def _serve(self, request, read, write):
        arrived = time.perf_counter()
        try:
            if request.headers.get("x-api-key") != KEY and request.headers.get("Authorization") != f"Bearer {KEY}":
                answer = Status(401, "Invalid API key.")
            else:
                self.prompts.append(prompt := read(json.loads(request.body)))
                prompt.arrived = arrived
                answer = self.decide(prompt)
        except Refused as refusal:
            self.refusals.append(str(refusal))
            answer = Status(400, str(refusal))
        except Exception:
            self._faults.append(traceback.format_exc())
            answer = Status(400, self._faults[-1][-400:])
        if answer is HANG:
            while not select.select([request.connection], [], [], 0.05)[0]:
                if self._site.closing.is_set():
                    return
            self.hung_up.set()
        elif isinstance(answer, Status):
            error = {"type": "error", "error": {"type": "invalid_request_error", "message": answer.message}}
            request.reply(json.dumps(error), "application/json", answer.code, {"retry-after-ms": "10"})
        else:
            cut_off = answer if isinstance(answer, CutOff) else None
            parts = answer.calls if cut_off else answer if isinstance(answer, list) else [answer]
            text = "".join(part for part in parts if isinstance(part, str))
            calls = {f"call_{next(self._ids)}": part for part in parts if isinstance(part, Call)}
            prompt.reply = write(prompt.body, text, calls, cut_off)
            reply = json.dumps(prompt.reply)
            self.on_reply()
            request.reply(reply, "application/json")

    def _count(self, parts, marked):
        """Tokens that are (fresh, read, written), at four bytes each, with a cache of the marked prefixes."""
        running, size, read, cached = hashlib.sha256(), 0, 0, 0
        for part in parts:
            data = _unmarked(part).encode()
            running.update(data)
            size += len(data) // 4
            if running.digest() in self._cached:
                read = size
            if marked(part):
                self._cached.add(running.digest())
                cached = size
        return size - max(read, cached), read, max(0, cached - read)

    def _anthropic(self, body, text, calls, cut_off):
        blocks = [block for message in body["messages"] for block in message["content"]]
        parts = [*body.get("tools", []), *body.get("system", []), *blocks]
        fresh, read, written = self._count(parts, lambda part: "cache_control" in part)
        thinking = {"type": "thinking", "thinking": "", "signature": _signature(body, len(body["messages"]))}
        content = [thinking] if calls else []
        content += [{"type": "text", "text": text}] if text else []
        content += [{"type": "tool_use", "id": id, "name": c.name, "input": c.arguments} for id, c in calls.items()]
        reason = cut_off and ("refusal" if cut_off.filtered else "max_tokens")
        usage = {"input_tokens": fresh, "cache_read_input_tokens": read, "cache_creation_input_tokens": written}
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": reason or ("tool_use" if calls else "end_turn"),
            "usage": usage | {"output_tokens": 10},
        }

    def _openai(self, body, text, calls, cut_off):
        _, read, written = self._count([*body.get("tools", []), *body["messages"]], lambda part: True)
        message = {"role": "assistant", "content": text or None}
        for id, made in calls.items():
            arguments = made.arguments if isinstance(made.arguments, str) else json.dumps(made.arguments)
            function = {"name": made.name, "arguments": arguments}
            message.setdefault("tool_calls", []).append({"id": id, "type": "function", "function": function})
        reason = cut_off and ("content_filter" if cut_off.filtered else "length")
        reason = reason or ("tool_calls" if calls else "stop")
        usage = {"prompt_tokens": read + written, "completion_tokens": 10, "total_tokens": read + written + 10}
        return {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 0,
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": usage | {"prompt_tokens_details": {"cached_tokens": read, "cache_write_tokens": written}},
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._site.close()
        assert not self._faults, self._faults[0]
