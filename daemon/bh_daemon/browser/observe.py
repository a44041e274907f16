"""The page's walk as data: observations, search results and the boxes to draw refs on."""

from typing import Any

from bh_daemon import masking
from bh_daemon.browser import refs
from bh_daemon.browser.frames import Document
from bh_daemon.browser.seats import Seats
from bh_daemon.browser.sight import walk_frames
from bh_daemon.browser.tab import Tab
from bh_daemon.cdp.connection import Json


async def in_top_frame(document: Document, boxes: list[Json]) -> None:
    """Move boxes from a frame's coordinates into the top viewport's."""
    while boxes and document.frame.parent:
        document, frame = await document.frame.find_owner()
        place = await document.call("frameTransform", frame)
        for box in boxes:
            box.update({side: box[side] * place["scale"] + place.get(side, 0) for side in box})


async def _walk_all(tab: Tab, name: str, *args: Any) -> dict[Document, Any]:
    return await walk_frames(tab, await tab.top(), name, args, args)


def _with_refs(seats: Seats, document: Document, items: list[Json]) -> list[Json]:
    refs.number(seats, document, [item["node"] for item in items])
    return [{"ref": f"e{document.ref_of_node[item.pop('node')]}", **item} for item in items]


async def observe(tab: Tab, seats: Seats, max_nodes: int = 500) -> Json:
    walks = await _walk_all(tab, "observe", max_nodes)
    top = next(iter(walks.values()))
    inner_frames = {each.frame.owner: each.frame.id for each in walks if each.frame.owner}
    nodes: list[Json] = []
    forms = []
    for document, walk in walks.items():
        kept = walk["nodes"][: max_nodes - len(nodes)]
        await in_top_frame(document, [node["bbox"] for node in kept])
        for node in kept:
            node["frame_id"], node["frame_ref"] = document.frame.id, inner_frames.get((document, node["node"]))
            node["href"] = node["href"] and masking.shown_url(node["href"])
            node["bbox"] = {side: round(size, 1) for side, size in node["bbox"].items()}
        nodes += _with_refs(
            seats, document, [{key: each for key, each in node.items() if each is not None} for node in kept]
        )
        for form in _with_refs(seats, document, walk["forms"]):
            fields = [f"e{document.ref_of_node[node]}" for node in form["fields"] if node in document.ref_of_node]
            forms.append(
                form | {"frame_id": document.frame.id, "action": masking.shown_url(form["action"]), "fields": fields}
            )
    total = sum(walk["total"] for walk in walks.values())
    return {
        "url": masking.shown_url(tab.loading.address(top["url"])),
        "title": top["title"],
        "viewport": top["viewport"],
        "frames": [{"frame_id": each.frame.id, "url": masking.shown_url(walk["url"])} for each, walk in walks.items()],
        "nodes": nodes,
        "forms": forms,
        **({"truncated": True, "total_nodes": total} if total > len(nodes) else {}),
    }


async def find(tab: Tab, seats: Seats, query: Json | None, words: str, limit: int) -> list[Json]:
    if query and query["kind"] == "ref":
        await tab.top()
        document, node = refs.resolve(tab, query["value"])
        walks = {document: await document.call("find", {"kind": "node", "value": node}, "", limit)}
    else:
        walks = await _walk_all(tab, "find", query, words, limit)
    found = [(item.pop("rank"), document, item) for document, items in walks.items() for item in items]
    found.sort(key=lambda entry: entry[0])
    return [_with_refs(seats, document, [item])[0] for _, document, item in found[:limit]]


async def boxes(tab: Tab, seats: Seats, *, off_screen_too: bool) -> list[Json]:
    found = []
    for document, items in (await _walk_all(tab, "boxes", off_screen_too)).items():
        await in_top_frame(document, [item["bbox"] for item in items[:1000]])
        found += _with_refs(seats, document, items[:1000])
    return found
