"""The model layer, through the real SDKs, against a loopback server that speaks each API."""

from collections.abc import Iterable
from functools import cache, partial
from typing import Literal, Required, Union, get_args, get_origin, get_type_hints

import pytest
from typing_extensions import is_typeddict

from bh import Error
from bh.model import models
from bh.model.messages import Reply, Tool, ToolCall, ToolResult, User
from tests.support.models import APIS, HANG, KEY, NO_MODEL, Call, CutOff, StandIn, Status, call, script
from tests.support.operate import GIVE_UP, reflect

TOOLS = [Tool("add", "Adds.", {"type": "object", "properties": {"a": {"type": "number"}}})]


@pytest.fixture
def environment(monkeypatch):
    def use(variables):
        for name, value in (NO_MODEL | variables).items():
            monkeypatch.delenv(name, raising=False) if value is None else monkeypatch.setenv(name, value)

    return use


@pytest.fixture(params=APIS)
def server(request, environment):
    with StandIn(None) as stand_in:
        environment(stand_in.env(request.param))
        yield stand_in


def failure(messages=None, **options):
    with pytest.raises(Error) as caught, models.connect(**options) as model:
        model.ask("system", messages or [User("hi")], TOOLS)
    return caught.value


def test_a_tool_call_goes_round_and_the_second_request_reads_the_cache(server):
    server.decide = script(["Adding.", call("add", a=1)], lambda prompt: prompt.last.strip())
    with models.connect() as model:
        first = model.ask("system", [User("hi", jpeg="AAAA")], TOOLS)
        assert (first.text, first.calls[0].name, first.calls[0].arguments) == ("Adding.", "add", {"a": 1})
        assert model.usage.cache_creation_tokens > 0 == model.usage.cache_read_tokens
        written = model.usage.cache_creation_tokens
        answer = User("", [ToolResult(first.calls[0].id, "二")])
        assert model.ask("system", [User("hi", jpeg="AAAA"), first, answer], TOOLS).text == "二"
    assert (model.usage.cache_read_tokens, model.usage.output_tokens) == (written, 20)
    assert (server.prompts[-1].system, server.prompts[-1].images) == ("system", ["AAAA"])


def test_a_timeout_closes_the_connection(server):
    server.decide = script("warm", HANG)
    with models.connect() as model:
        model.ask("system", [User("hi")], TOOLS)
        model.timeout = 1
        with pytest.raises(Error, match="model_timeout"):
            model.ask("system", [User("hi")], TOOLS)
        assert server.hung_up.wait(10)


def test_a_passing_429_is_retried_and_a_lasting_one_reported(server):
    server.decide = script(Status(429), Status(529), "fine")
    with models.connect() as model:
        assert model.ask("system", [User("hi")]).text == "fine"
    server.decide = lambda prompt: Status(429)
    error = failure()
    assert (error.code, error.retryable) == ("model_error", True) and "429" in error.message


def test_a_refusal_is_final_and_does_not_show_the_key(server):
    server.decide = lambda prompt: Status(401, f"Incorrect key {KEY}")
    error = failure()
    assert not error.retryable and "Incorrect key" in error.message and KEY not in error.message


@pytest.mark.parametrize("filtered", [False, True])
def test_broken_and_half_written_calls_are_not_passed_on(server, filtered):
    server.decide = script(Call("add", '{"a": '), CutOff([call("add", a=1)], filtered), [])
    with models.connect() as model:
        broken, half, empty = (model.ask("system", [User("hi")], TOOLS) for _ in range(3))
    assert broken.calls[0].arguments is None
    assert (half.calls, half.cut_off) == ([], True)
    assert (empty.text, empty.calls) == ("", [])


@pytest.mark.parametrize(
    "messages",
    [[User("a"), User("b")], [User("a"), Reply("", [ToolCall("c1", "add", {})]), User("b")]],
    ids=["roles out of turn", "a call without its result"],
)
def test_the_stand_in_refuses_what_the_real_api_does(server, messages):
    assert "400" in failure(messages).message and server.prompts == []


def test_the_stand_in_refuses_a_fifth_cache_mark(environment):
    import anthropic

    block = {"type": "text", "text": "hi", "cache_control": {"type": "ephemeral"}}
    with StandIn(lambda _: "fine") as server:
        environment(server.env("anthropic"))
        with anthropic.Anthropic() as client:
            send = partial(client.messages.create, model="any", max_tokens=9)
            assert send(messages=[{"role": "user", "content": [block] * 4}]).content[0].text == "fine"
            with pytest.raises(anthropic.BadRequestError, match="cache_control"):
                send(messages=[{"role": "user", "content": [block] * 5}])


@cache
def declared(shape):
    """A TypedDict's fields, and the names of those that it requires."""
    marked = get_type_hints(shape, include_extras=True)
    return get_type_hints(shape), {name for name, hint in marked.items() if get_origin(hint) is Required}


def fits(value, shape):
    """To any depth, and with no field that the SDK does not declare."""
    origin, inner = get_origin(shape), get_args(shape)
    if origin is Union:
        return any(fits(value, choice) for choice in inner)
    if origin is Literal:
        return value in inner
    if is_typeddict(shape):
        fields, required = declared(shape)
        known = isinstance(value, dict) and required <= value.keys() <= fields.keys()
        return known and all(fits(item, fields[name]) for name, item in value.items())
    if origin not in (None, dict) and issubclass(origin, Iterable):
        return isinstance(value, list) and all(fits(item, inner[0]) for item in value)
    return isinstance(value, origin or shape)


@pytest.mark.parametrize("api", APIS)
def test_a_runs_requests_and_the_stand_ins_replies_have_the_shapes_that_the_sdks_declare(operate, site, api):
    from anthropic.types import Message, MessageCreateParams
    from openai.types.chat import ChatCompletion, CompletionCreateParams

    request, reply = (MessageCreateParams, Message) if api == "anthropic" else (CompletionCreateParams, ChatCompletion)
    turns = ["Looking.", reflect(), call("snapshot")], [], call("click", selector="e99999999"), GIVE_UP
    operate(*turns, url=site.page("<p>Plain"), screenshot=True, api=api)
    for prompt in operate.model.prompts:
        assert fits(prompt.body, request)
        reply.model_validate(prompt.reply, strict=True)
    prompt.body["messages"][-1]["content"][-1]["txet"] = "misspelt"
    assert not fits(prompt.body, request)


@pytest.mark.parametrize("api", APIS)
def test_an_address_that_serves_something_else_is_named(api, environment, site):
    for path in ("/v1/messages", "/chat/completions"):
        site.add(path, "<h1>Welcome</h1>")
    environment({f"{api.upper()}_API_KEY": KEY, f"{api.upper()}_BASE_URL": site.url})
    assert f"{site.url}" in failure().message


def test_the_default_models_are_ones_that_the_sdks_list():
    from anthropic.resources.messages.messages import DEPRECATED_MODELS
    from anthropic.types import Model
    from openai.types import ChatModel

    assert models.DEFAULT_MODELS["anthropic"] in set(get_args(get_args(Model)[0])) - set(DEPRECATED_MODELS)
    assert models.DEFAULT_MODELS["openai"] in get_args(ChatModel)


@pytest.mark.parametrize(
    ("variables", "model", "chosen"),
    [
        ("ANTHROPIC_API_KEY OPENAI_API_KEY", None, ("anthropic", models.DEFAULT_MODELS["anthropic"])),
        ("ANTHROPIC_API_KEY OPENAI_API_KEY", "gpt-5.5", ("openai", "gpt-5.5")),
        ("ANTHROPIC_API_KEY OPENAI_API_KEY", "OpenAI", ("openai", models.DEFAULT_MODELS["openai"])),
        ("ANTHROPIC_API_KEY OPENAI_API_KEY", "openai:claude-opus-5", ("openai", "claude-opus-5")),
        ("OPENAI_BASE_URL", "qwen3:8b", ("openai", "qwen3:8b")),
        ("OPENAI_BASE_URL", "claude-opus-5", ("openai", "claude-opus-5")),
        ("ANTHROPIC_API_KEY ANTHROPIC_BASE_URL", "other", ("anthropic", "other")),
        ("ANTHROPIC_API_KEY", "gpt-5.5", "OPENAI_API_KEY"),
        ("OPENAI_API_KEY", "claude-opus-5", "ANTHROPIC_API_KEY"),
        ("", None, "No model API"),
    ],
)
def test_the_api_follows_from_the_name_and_the_environment(environment, variables, model, chosen):
    environment(dict.fromkeys(variables.split(), "set"))
    assert models.available() == bool(variables)
    if isinstance(chosen, str):
        with pytest.raises(Error, match=chosen):
            models.choose(model)
    else:
        assert models.choose(model) == chosen
