"""Noting each call in its tab's journal, and handing that over to `save-skill` and to a skill's run."""

import re
from typing import Any

import msgspec

from bh_client.errors import Error
from bh_daemon import jsonio
from bh_daemon.cdp.connection import Json
from bh_daemon.ops import registry
from bh_daemon.ops.call import Call

operation = registry.family("Skills", page=True, internal=True, during_dialog=True)

_READS = frozenset({"js", "table", "read"})
_WAITS = frozenset({"wait", *(f"wait-for-{what}" for what in ("load", "network-idle", "element", "url", "js"))})
_NOTED = _READS | _WAITS | {"handoff", "handle-dialog"}
_COMPLAINT = re.compile(r"\[[^\]\n]* invalid[= ]")


async def note(call: Call, fields: Json, result: Any) -> None:
    tab, op, failed = call.driven, call.op, isinstance(result, Error)
    # A call that failed after its input was sent has still happened.
    if tab is None or not (op.acts or op.command in _NOTED) or (failed and not (op.acts and call.committed)):
        return
    effects = result if isinstance(result, dict) and op.command not in _READS else {}
    opened = [popup["target_id"] for popup in effects.get("new_tabs", ())]
    for target_id in opened:  # what is done there belongs to the same run
        if (browser := call.daemon.link.browser) and target_id in browser.targets:
            browser.tab(target_id).journal = tab.journal
    step = {
        "op": op.command,
        "fields": msgspec.to_builtins(fields, enc_hook=str),
        "targets": [
            target.about | {"selector": target.selector, "frame": target.document.frame.url[:4000]}
            for target in call.targets
        ],
        "tab": tab.id,
        "mark": call.began[0],
        "page": call.began[1][:4000],
        "url": tab.loading.url[:4000],
        "timeout": call.timeout_given,
        "failed": failed,
        "opened": opened,
        "messaged": tab.journal.last_message > call.began[0],
        "dialog": (effects.get("dialog") or {}).get("type", ""),
        "complains": _COMPLAINT.search(f"{effects.get('changes')}{effects.get('view')}") is not None,
    }
    tab.journal.add(jsonio.encode(step), jsonio.encode(result if op.command == "js" else None))


@operation()
async def journal(call: Call, *, whole: bool = True, newer_than: int = -1, saved: bool = False) -> Json:
    """Give this tab's steps and requests, with nothing masked.

    whole: Otherwise only the last step, and no body of a read.
    newer_than: First wait for a later revision: that is, for some request to end.
    saved: Note that the steps so far have become a skill.
    """
    tab = await call.tab()
    kept = tab.journal
    await tab.until(lambda: kept.revision > newer_than)
    if saved:
        kept.saved_up_to = kept.first_number + len(kept.steps) - 1
    exchanges = kept.exchanges()
    if not whole:
        exchanges = [msgspec.structs.replace(one, body=None) if one.method == "GET" else one for one in exchanges]
    browser = await call.browser()
    return {
        "entries": [msgspec.Raw(step) for _, step in list(kept.steps)[0 if whole else -1 :]],
        "exchanges": exchanges,
        "result": msgspec.Raw(kept.result) if whole else None,
        "first_number": kept.first_number,
        "begins_after": kept.begins_after,
        "lost_before": kept.lost_before,
        "revision": kept.revision,
        "isolated": call.daemon.seats.is_isolated(browser.targets[tab.id]),
    }


@operation()
async def peek(call: Call, op: str, fields: dict[str, Any]) -> Any:
    """Read the page without adding to its journal.

    op: js, table or read.
    fields: That operation's.
    """
    if op not in _READS or (read := registry.find(op)) is None:
        raise Error("invalid_argument", f"{op[:100]} is not a read.")
    return await read.function(call, **fields)
