"""One way to ask a model, over Anthropic's API or any OpenAI-compatible one.

with models.connect() as model:
    reply = model.ask("You repair steps.", [User("...")], [Tool("repair", "...", schema)])
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any, Protocol

lazy import anyio
lazy from anyio.from_thread import BlockingPortal, start_blocking_portal

from bh import extras
from bh.model.messages import Message, Reply, Tool, Usage
from bh_client.errors import Error
from bh_daemon import masking

DEFAULT_MODELS = {"anthropic": "claude-sonnet-5-6", "openai": "gpt-6.2-sol"}
# A local OpenAI-compatible server has an address and no key.
_SETTINGS = {"anthropic": ("ANTHROPIC_API_KEY",), "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL")}


class Api(Protocol):
    sdk: ModuleType  # both SDKs give their exceptions the same names
    client: Any

    async def ask(self, system: str, messages: Sequence[Message], tools: Sequence[Tool], usage: Usage) -> Reply: ...


def _configured() -> list[str]:
    return [api for api, names in _SETTINGS.items() if any(os.environ.get(name, "").strip() for name in names)]


def available() -> bool:
    """Whether the environment names a model API."""
    return bool(_configured())


def choose(model: str | None) -> tuple[str, str]:
    """The API and the model's name there. `anthropic:NAME` and `openai:NAME` leave nothing to infer."""
    configured = _configured()
    api, _, name = (model or "").strip().partition(":")
    if (api := api.lower()) not in _SETTINGS:
        name = (model or "").strip()
        if not name:
            api = configured[0] if configured else "anthropic"
        elif name.lower().startswith("claude"):
            api = "openai" if configured == ["openai"] and os.environ.get("OPENAI_BASE_URL") else "anthropic"
        else:
            api = "anthropic" if configured == ["anthropic"] and os.environ.get("ANTHROPIC_BASE_URL") else "openai"
    if api not in configured:
        problem = f"The model {model!r} needs {_SETTINGS[api][0]}." if model else "No model API is set up."
        raise Error("model_unavailable", problem)
    return api, name or DEFAULT_MODELS[api]


class Model:
    def __init__(self, name: str, api: Api, portal: BlockingPortal, timeout: float) -> None:
        self.name = name
        self.usage = Usage()
        self.timeout = timeout
        self._api = api
        self._portal = portal

    def ask(self, system: str, messages: Sequence[Message], tools: Sequence[Tool] = ()) -> Reply:
        """The next reply. `timeout` covers the SDK's own retries of a 429 or 5xx, and closes the connection."""
        return self._portal.call(self._ask, system, messages, tools)

    async def _ask(self, system: str, messages: Sequence[Message], tools: Sequence[Tool]) -> Reply:
        sdk = self._api.sdk
        where = f"{self.name} at {masking.shown_url(str(self._api.client.base_url))}"
        try:
            with anyio.fail_after(self.timeout):
                return await self._api.ask(system, messages, tools, self.usage)
        except TimeoutError, sdk.APITimeoutError:
            raise Error("model_timeout", f"{where} did not answer in {self.timeout:.3g} s.") from None
        except sdk.APIStatusError as exc:
            said = masking.mask(exc.message.replace(self._api.client.api_key, masking.MASK))[:500]
            passing = exc.status_code == 429 or exc.status_code >= 500
            hint = "The API is busy or limits your rate: retry later." if passing else None
            raise Error("model_error", f"{where} refused the request. {said}", hint, retryable=passing) from None
        except sdk.APIConnectionError:
            raise Error("model_error", f"Cannot reach {where}.", retryable=True) from None
        except sdk.APIError, AttributeError, TypeError, ValueError:  # the SDKs do not validate a 200
            raise Error("model_error", f"{where} did not answer as a model API does.") from None


@contextmanager
def connect(model: str | None = None, timeout: float = 60) -> Iterator[Model]:
    """The model that `model` and the environment name. Nothing is sent until it is asked."""
    api_name, name = choose(model)
    api: Api = extras.require(f"bh.model.{api_name}_api", api_name).Api(name)
    # Only the SDKs' async clients can be cancelled mid-request. Their loop gets a thread of its own,
    # so that connections are kept between requests and the caller may be inside any other loop.
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(api.client):
        yield Model(name, api, portal, timeout)
