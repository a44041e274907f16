"""A page's table as records, or as CSV."""

import csv as csv_format
import io
import re

from bh_client.errors import Error
from bh_daemon.cdp.connection import Json
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Text
from bh_daemon.ops.seeing import element, operation

_FORMULA = re.compile(r"\s*[=+\-@\t\r]")
_NUMBER = re.compile(r"[-+]?[\d.,]+%?|-")


def _column_names(head: list[list[str]], width: int) -> list[str]:
    names: dict[str, None] = {}
    for column in range(width):
        parts = dict.fromkeys(" ".join(row[column].split()) for row in head if row[column])
        name = base = " / ".join(parts) or f"column {column + 1}"
        for repeat in range(2, width + 2):
            if name not in names:
                break
            name = f"{base} ({repeat})"
        names[name] = None
    return list(names)


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula, and a terminal obey an escape."""
    cell = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", cell)
    return f"'{cell}" if _FORMULA.prefixmatch(cell) and not _NUMBER.fullmatch(cell) else cell


@operation(plain=True)
async def table(call: Call, selector: Text, *, csv: bool = False, skip_spanning: bool = False) -> list[Json] | str:
    """Give every row of a table or an ARIA grid, as objects keyed by column.

    A cell that spans rows or columns is repeated in each.

    csv: Print CSV instead. A cell that a spreadsheet would take for a formula gets a leading apostrophe.
    skip_spanning: Leave out each row that is one spanning cell, such as a group's heading or a pager.

    $ bh table 'table' --csv
    """
    tab = await call.tab()
    if not await tab.until(lambda: tab.loading.is_whole, call.give_up_at()):
        raise Error("wait_timeout", "The page is still loading, so the table may lack rows.")
    found = await (await element(call, tab, selector)).call("table")
    width = max(map(len, found["grid"]), default=0)
    grid = [row + [""] * (width - len(row)) for row in found["grid"]]
    if found["declaredRows"] > len(grid) + 1:
        problem = f"The grid has {found['declaredRows']} rows, but the page holds only {len(grid)} at a time."
        raise Error("too_large", problem, "Read them with `scroll` and `snapshot`, or find their source in `requests`.")
    names, skipped = _column_names(grid[: found["headRows"]], width), set(found["spanning"] if skip_spanning else ())
    rows = [row for number, row in enumerate(grid) if number >= found["headRows"] and number not in skipped]
    if not csv:
        return [dict(zip(names, row, strict=True)) for row in rows]
    text = io.StringIO()
    csv_format.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in (names, *rows))
    return text.getvalue().removesuffix("\n")
