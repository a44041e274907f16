"""A skill that is one request, beside the same task saved as its steps. Each is timed as a whole `bh` process.

python -m benchmarks.skills [jupyterlab] [search]

`search` is the hardest case for the ratio: a page of under 1 KB on loopback, whose steps cost almost nothing.
"""

import json
from functools import partial

from scripts import machine
from tests.support import apps

from .harness import SECONDS_PER_CASE, Bh, Case, Failed, Table, better_by, main, medians


def compare(table: Table, bh: Bh, measure: str, save: list[str], run: list[str], wanted: list[str]) -> None:
    """Saves the tab's run both ways, and times both with another argument."""
    fast = json.loads(bh("save-skill", "bench/request", *save))["strategy"]
    bh("save-skill", "bench/steps", *save, "--strategy", "ui")
    if fast == "ui":
        raise Failed("no request was found")

    def is_right(printed: str) -> bool:
        return sorted(json.loads(printed)) == sorted(wanted)

    cases = {"bh": Case(partial(bh, "bench/request", *run), is_right)}
    cases["its steps"] = Case(partial(bh, "bench/steps", *run), is_right)
    table.add(f"{measure}: a `{fast}` skill", medians(cases, 5 * SECONDS_PER_CASE), "ms", better_by(10, "its steps"))


def jupyterlab(table: Table) -> None:
    with apps.jupyterlab() as app, Bh.with_browser() as bh:
        for name in ("reports/q1.txt", "reports/q2.txt", "data/a.csv", "data/b.csv", "data/c.csv"):
            (app.path / name).parent.mkdir(exist_ok=True)
            (app.path / name).touch()
        bh.goto(f"{app.url}lab?reset")  # or it would open in the folder of the last run
        login = {"fields": {"#password_input": app.password}, "submit": True, "wait_for": ".jp-Launcher", "timeout": 90}
        bh("fill-form", stdin=json.dumps(login))
        bh("click", "text=reports", "--clicks", "2")
        save = ["--param", "folder=reports", "--expect", '["q1.txt", "q2.txt"]']
        compare(table, bh, "list a JupyterLab folder", save, ["--folder", "data"], ["a.csv", "b.csv", "c.csv"])


def search(table: Table) -> None:
    with (
        apps.datasette() as app,
        apps.static_files(machine.ROOT / "tests" / "apps") as pages,
        Bh.with_browser() as bh,
    ):

        def dates(customer: str) -> list[str]:
            return [placed for (placed,) in app.query("select placed from orders where customer = ?", customer)]

        bh.goto(f"{pages.url}order_search.html?api={app.url}")
        bh("fill-input", "label=Customer", "customer037")
        bh("press-key", "Enter")
        save = ["--param", "customer=customer037", "--expect", json.dumps(dates("customer037"))]
        compare(table, bh, "search Datasette's API", save, ["--customer", "customer111"], dates("customer111"))


if __name__ == "__main__":
    main(jupyterlab, search)
