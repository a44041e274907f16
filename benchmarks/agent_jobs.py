"""How often a real model does three jobs on real applications, through `operate`. It needs a key, and spends tokens.

Each run gets a fresh application and browser, and is judged by the application's own database or files.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bh.model import models
from tests.support import apps
from tests.support.apps import App

from .harness import Bh

type Result = dict[str, Any]

CELL = "import time\nstart = 0\nend = 101\ntime.sleep(3)\nsum(range(101))"
QUERY = "select product, count(*) as n from orders where status = 'pending' group by product order by product"


@dataclass(frozen=True)
class Job:
    app: Callable[[], AbstractContextManager[App]]
    task: str
    is_done: Callable[[App, Result], bool]

    def fields(self, app: App) -> dict[str, Any]:
        secrets = {"login": app.password} if app.password else {}
        return {"task": self.task, "url": app.url, "secrets": secrets, "allowed_domains": [app.url.split("/")[2]]}


def django_is_done(app: App, _: Result) -> bool:
    granted = app.query(
        "select codename from auth_user u join auth_user_user_permissions on user_id = u.id"
        " join auth_permission p on p.id = permission_id where username = 'alice' and is_staff order by 1"
    )
    counts = app.query("select count(*), sum(is_active) from auth_user")
    return granted == [("change_user",), ("view_user",)] and counts == [(137, 137)]


def jupyter_is_done(app: App, result: Result) -> bool:
    saved = app.path / "gauss.ipynb"
    cells = json.loads(saved.read_text())["cells"] if saved.exists() else []
    ran = any("".join(cell["source"]).strip() == CELL and "5050" in str(cell.get("outputs")) for cell in cells)
    return ran and "5050" in f"{result.get('result')} {result.get('data')}"


def datasette_is_done(app: App, result: Result) -> bool:
    wanted = [["product", "n"], *([product, str(n)] for product, n in app.query(QUERY))]
    files = (Path(path).read_text(errors="replace") for path in result.get("downloads", ()))
    return any(list(csv.reader(text.splitlines())) == wanted for text in files)


JOBS = {
    "django": Job(
        apps.django_admin,
        "Log in as admin, with <secret>login</secret>. Add the user alice with the password `password`; if that is "
        "refused, use `maple-lantern-58`. Make her staff, and give her the permissions to view users and to change "
        "users, and no others. Then filter the users to the inactive ones, and delete them all.",
        django_is_done,
    ),
    "jupyter": Job(
        apps.jupyterlab,
        "Log in with <secret>login</secret>. Make a new Python notebook, and run a cell with exactly these lines:\n"
        f"{CELL}\nRename the file to gauss.ipynb from its context menu, save it, and tell me the cell's output.",
        jupyter_is_done,
    ),
    "datasette": Job(
        apps.datasette,
        "Open the orders table, facet it by status and pick pending. Open the SQL editor, replace the query with "
        f"`{QUERY}`, run it, and download the result as CSV.",
        datasette_is_done,
    ),
}


def attempt(job: Job, model: str | None) -> tuple[bool, Result, float]:
    """Whether the job got done, what `operate` said, and its seconds."""
    with job.app() as app, Bh.with_browser(extras="anthropic,openai") as bh:
        fields, began = json.dumps(job.fields(app) | {"model": model}), time.monotonic()
        # The caller's keys and proxies, but none of their own settings for bh.
        env = {name: value for name, value in os.environ.items() if not name.startswith(("BU_", "BH_"))} | bh.env
        ran = subprocess.run(
            [bh.program, "operate"], input=fields, env=env, cwd=bh.folder, capture_output=True, text=True
        )
        seconds = time.monotonic() - began
        print(ran.stderr, file=sys.stderr)
        result = json.loads(ran.stdout or ran.stderr.splitlines()[-1])
        return job.is_done(app, result), result, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="as for `bh operate`")
    parser.add_argument("--runs", type=int, default=3, help="of each job; default 3")
    parser.add_argument("--job", action="append", choices=JOBS, help="default: all")
    options = parser.parse_args()
    if not models.available():
        sys.exit("Set ANTHROPIC_API_KEY or OPENAI_API_KEY; for a local server, OPENAI_BASE_URL.")
    print(f"Model: {':'.join(models.choose(options.model))}\n")
    print("|job|done|false claims|endings|mean steps|mean tokens|of them cached|mean seconds|\n|-|-|-|-|-|-|-|-|")
    for name in options.job or JOBS:
        runs = [attempt(JOBS[name], options.model) for _ in range(options.runs)]
        results = [result for _, result, _ in runs]
        usages = [result.get("usage", {}) for result in results]
        totals = [
            sum(result.get("steps", 0) for result in results),
            sum(sum(usage.values()) for usage in usages),
            sum(usage.get("cache_read_tokens", 0) for usage in usages),
            sum(seconds for _, _, seconds in runs),
        ]
        cells = [
            name,
            f"{sum(done for done, _, _ in runs)} of {len(runs)}",
            str(sum(result.get("success", False) and not done for done, result, _ in runs)),
            ", ".join(result.get("status") or result["code"] for result in results),
            *(f"{total / len(runs):,.0f}" for total in totals),
        ]
        print(f"|{'|'.join(cells)}|", flush=True)


if __name__ == "__main__":
    main()
