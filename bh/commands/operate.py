"""Handing a whole task to a model."""

import os
import sys
import time
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated, Any

import msgspec

from bh import api
from bh.local import Caller
from bh_client.errors import Error
from bh_daemon import urls
from bh_daemon.ops.registry import Seconds, Text, family
lazy from bh.agent import prompt
lazy from bh.agent.hands import Hands, named_files
lazy from bh.agent.keeping import Keeper
lazy from bh.agent.run import Run
lazy from bh.agent.sites import Sites
lazy from bh.agent.tools import Offer
lazy from bh.model import models
lazy from bh.secrets import Secrets

operation = family("Scripts")


@operation(timeout=3600, changes=True)
def operate(
    caller: Caller,
    task: Annotated[str, msgspec.Meta(pattern=r"\S", max_length=50_000)],
    *,
    url: str | None = None,
    model: str | None = None,
    max_steps: Annotated[int, msgspec.Meta(ge=1, le=10_000)] = 50,
    llm_timeout: Seconds = 60,
    screenshot: bool = False,
    max_screenshot_dim: Annotated[int, msgspec.Meta(ge=100, le=2000)] = 1200,
    secrets: dict[str, str | int] | None = None,
    allowed_domains: list[str] | None = None,
    save_as: Text | None = None,
    params: dict[str, str | int | float] | None = None,
    verify: bool = False,
) -> dict[str, Any]:
    """Have a model carry out a task, in a new tab. It needs a model API's key: see docs/operate.md.

    Gives {success, status, result, data, steps, usage, target_id}, and exits 1 unless it succeeded. `status` is
    done, failed, max_steps or loop. Steps show on stderr as they happen. The tab stays open. With
    `save_as` it adds `skill`, as `save-skill` gives it.

    task: What to do, in words. A file may be uploaded only if its path stands here.
    url: Where to start.
    model: Its name, or anthropic:NAME or openai:NAME. Default: by the key that is set.
    max_steps: The most steps, each of up to 5 actions.
    llm_timeout: Seconds that the model may take over one reply.
    screenshot: Also show the model a picture after each step.
    max_screenshot_dim: That picture's longer side.
    secrets: Values by name, which the model can have typed but never sees.
    allowed_domains: Keep to these, their subdomains and the start site. Secrets may be typed on them too.
    save_as: site/name. If the task succeeds, save it as that skill, which then runs with no model.
    params: Values by name, for the task to use. They become the skill's arguments: --param query=trio.
    verify: Prove the skill even if that changes something on the site a second time.

    $ bh operate 'Find the price of the cheapest kettle' --url shop.example.com
    """
    deadline = time.monotonic() + caller.timeout
    start = urls.complete(url) if url else None
    hidden = Secrets({name: str(value) for name, value in (secrets or {}).items()})
    values = {name: str(value) for name, value in (params or {}).items()}
    sites = Sites(start, allowed_domains or [])
    if secrets and not sites.names:
        raise Error("invalid_argument", "The secrets have no site to be typed on.", "Give `url` or `allowed_domains`.")
    files = named_files("\n".join([task, *(f'"{value}"' for value in values.values())]))
    briefing = prompt.briefing(task, values, hidden, sites.names if sites.limited else [], max_steps)
    keeper = None
    if save_as:
        confined = sites.limited or bool(secrets)
        keeper = Keeper(save_as, hidden.hide(task), values, hidden.values, verify, model, confined)
        briefing += f"\n{prompt.FOR_A_SKILL}"
    offer = Offer(pixels=screenshot and not keeper, uploads=bool(files), new_tabs=not keeper)

    seat = f"operate-{os.urandom(4).hex()}"
    with models.connect(model, llm_timeout) as asked, api.connect(caller.daemon_name, tab=seat) as client:
        hands = Hands(client, sites, hidden, files, deadline)
        size = max_screenshot_dim if screenshot else None
        run = Run(asked, hands, hidden, offer, max_steps=max_steps, picture_size=size, deadline=deadline, show=_show)

        def so_far() -> dict[str, Any]:
            found = {"target_id": run.steps and hands.tab, "downloads": run.downloads}
            return {"steps": run.steps, "usage": asdict(asked.usage)} | {k: v for k, v in found.items() if v}

        said: dict[str, Any] = {}
        try:
            ending = run.to_the_end(briefing, start)
            said = {"result": hidden.hide(ending.result), "data": hidden.hide(ending.data)}
            if keeper and ending.status == "done":
                said["skill"] = keeper.keep(caller.daemon_name, hands.tab, ending.data, deadline)
        except Error as error:
            # To start again would repeat what was already done on the site.
            retryable = error.retryable and not hands.acted
            message, hint = hidden.hide([error.message, error.hint])
            details = (hidden.hide(error.details) | said if said else {}) | so_far()
            raise Error(error.code, message, hint, retryable=retryable, **details) from None
        finally:
            if not run.steps:
                hands.close()
    caller.failed = ending.status != "done"
    return {"success": not caller.failed, "status": ending.status} | said | so_far()


def _show(line: str) -> None:
    with suppress(OSError):  # a reader that has left is no reason to stop half-way
        print(line, file=sys.stderr, flush=True)
