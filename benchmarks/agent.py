"""What `operate` itself costs: its time for a step, and the size of its prompt over 200 steps. It needs no key.

python -m benchmarks.agent [anthropic] [openai]

A stand-in model follows a link 200 times, each to a page that fills the view. The overhead is the time from one reply
to the next request, less that of the same click sent straight to the daemon just before, at every third step.
"""

import json
import os
import statistics
import time
from contextlib import ExitStack
from typing import Any

from tests.support.cli import ref_of
from tests.support.models import Prompt, StandIn, call
from tests.support.site import Site

from .harness import Bh, Failed, Table, limit, main, run_process

STEPS = 200
TIMED_EVERY = 3
SECRET = "plum-anvil-73"  # so that each result is searched for it


def chapter(request: Any) -> None:
    number = int(request.path.partition("?")[2])
    lines = (
        f"<p>Part {n} of chapter {number} tells of <a href=#{n}>place {n * number}</a> at length." for n in range(80)
    )
    request.reply(f"<h1>Chapter {number}</h1><a href=?{number + 1}>Onward</a>{''.join(lines)}")


def walk(table: Table, api: str) -> None:
    site, overheads, sizes = Site(), [], []
    start = site.route("/book", chapter) + "?1"
    with Bh.with_browser(extras="anthropic,openai") as bh, StandIn(None) as model, ExitStack() as stack:
        bare = json.loads(bh("goto", start))
        socket = stack.enter_context(bh.open_socket())
        replied, bare_seconds = 0.0, 0.0

        def decide(prompt: Prompt) -> Any:
            nonlocal bare, replied, bare_seconds
            if bare_seconds:
                overheads.append(1000 * (prompt.arrived - replied - bare_seconds))
            sizes.append(len(json.dumps(prompt.body)))
            if f"Chapter {len(sizes)}\n" not in prompt.last:
                raise Failed(f"step {len(sizes)} is not at its chapter")
            if len(sizes) > STEPS:
                return call("done", success=True)
            bare_seconds = 0
            if len(sizes) % TIMED_EVERY == 0:
                began = time.perf_counter()
                bare = socket.ask({"meta": "click", "params": {"selector": ref_of(bare["view"], "Onward")}})["result"]
                bare_seconds = time.perf_counter() - began
            thought = call(
                "reflect", last_goal="success", next_goal=f"Read on from {len(sizes)}", memory="So far. " * 50
            )
            return [thought, call("click", selector=prompt.ref("Onward"))]

        def note_reply() -> None:
            nonlocal replied
            replied = time.perf_counter()

        model.decide, model.on_reply = decide, note_reply
        env = bh.env | {name: value for name, value in model.env(api).items() if value}
        fields = {"task": "Read the book.", "url": start, "max_steps": STEPS + 1, "secrets": {"word": SECRET}}
        cpu_before = os.times().children_user + os.times().children_system
        usage = json.loads(run_process([bh.program, "operate"], json.dumps(fields), env, bh.folder, 600))["usage"]
        cpu_seconds = os.times().children_user + os.times().children_system - cpu_before
    site.close()
    table.add(f"{api}: overhead of a step", {"bh": statistics.median(overheads)}, "ms", limit(50, "ms"))
    table.add(f"{api}: CPU time of `operate` a step, its start included", {"bh": 1000 * cpu_seconds / STEPS}, "ms")
    early, late = max(sizes[:50]), max(sizes[50:])
    table.add(f"{api}: the largest request of steps 1 to 50", {"bh": early / 1000}, "KB")
    table.add(f"{api}: that of steps 51 to {STEPS}, against it", {"bh": late / early}, "×", limit(1.1, "×"))
    sent = sum(usage.values()) - usage["output_tokens"]
    table.add(f"{api}: input that a prefix cache could serve", {"bh": 100 * usage["cache_read_tokens"] / sent}, "%")


def anthropic(table: Table) -> None:
    walk(table, "anthropic")


def openai(table: Table) -> None:
    walk(table, "openai")


if __name__ == "__main__":
    main(anthropic, openai)
