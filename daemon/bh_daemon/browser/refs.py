"""Refs. A node is given its number only when a caller is shown it, which keeps the numbers short."""

import re
from collections.abc import Iterable, Mapping

from bh_client.errors import Error
from bh_daemon.browser.frames import Document
from bh_daemon.browser.seats import Seats
from bh_daemon.browser.tab import Tab

# The end of a mark, in text from the page scripts. A node of a frame is `id.serial`.
NODE = re.compile(r" e(\d+(?:\.\d+)?)\]")


def number(seats: Seats, document: Document, nodes: Iterable[int]) -> None:
    if fresh := [node for node in dict.fromkeys(nodes) if node not in document.ref_of_node]:
        refs = seats.take_refs(len(fresh))
        document.ref_of_node.update(zip(fresh, refs, strict=True))
        document.node_of_ref.update(zip(refs, fresh, strict=True))


def ref_of(seats: Seats, document: Document, node: int) -> str:
    number(seats, document, [node])
    return f"e{document.ref_of_node[node]}"


def forget(document: Document, nodes: Iterable[int]) -> None:
    for node in nodes:
        document.node_of_ref.pop(document.ref_of_node.pop(node, 0), None)


def render(
    seats: Seats,
    text: str,
    document: Document,
    frames: Mapping[int, Document] | None = None,
    contexts: Mapping[str, str] | None = None,
) -> str:
    """Swap the node ids in marks for refs, and add the context of those that have namesakes."""
    parts = NODE.split(text)
    keys = parts[1::2]
    if frames:
        places = [
            (frames[int(serial)] if serial else document, int(node))
            for node, _, serial in (key.partition(".") for key in keys)
        ]
        for owner in dict.fromkeys(owner for owner, _ in places):
            number(seats, owner, [node for place, node in places if place is owner])
        ends = [f" e{owner.ref_of_node[node]}]" for owner, node in places]
    else:
        nodes = list(map(int, keys))
        number(seats, document, nodes)
        refs = document.ref_of_node
        ends = [f" e{refs[node]}]" for node in nodes]
    if contexts:
        ends = [f" in {contexts[key]}{end}" if key in contexts else end for key, end in zip(keys, ends, strict=True)]
    parts[1::2] = ends
    return "".join(parts)


def resolve(tab: Tab, ref: int) -> tuple[Document, int]:
    for document in tab.frames.documents():
        if node := document.node_of_ref.get(ref):
            return document, node
    raise stale(tab, ref)


def stale(tab: Tab, ref: int) -> Error:
    return Error("stale_ref", f"e{ref} is not in this tab's page as it now is ({tab.loading.url[:300]}).")
