"""Pictures of a page, and its print."""

import struct
from base64 import b64decode
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from bh_client.errors import Error
from bh_daemon import folders
from bh_daemon.browser import observe
from bh_daemon.cdp.connection import Json, gather
from bh_daemon.ops.call import Call
from bh_daemon.ops.registry import Text, family
from bh_daemon.ops.seeing import element

operation = family("Seeing", page=True, timeout=30)

Pixels = Annotated[int, msgspec.Meta(ge=1, le=16_384)]

_FORMATS = {".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}


@operation()
async def screenshot(
    call: Call,
    path: Path | None = None,
    *,
    full: bool = False,
    max_dim: Pixels = 2000,
    selector: Text | None = None,
    annotate: bool = False,
    format: Literal["png", "jpeg", "jpg", "webp"] | None = None,
    base64: bool = False,
) -> Json:
    """Take a picture of the viewport, the whole page or one element.

    One pixel of it is one unit of `click X Y`. If `scale` is under 1, divide by that first.

    path: Where to save it. Default: a new file under BH_TMP_DIR.
    full: The whole page.
    max_dim: Shrink it until neither side is longer than this.
    selector: Only this element. `x` and `y` in the result then give its corner in the viewport.
    annotate: Draw each control's ref on it.
    format: Default: by the path's ending, else png.
    base64: Also give the image itself, in the result.

    $ bh screenshot --annotate
    """
    tab, seats = await call.tab(), call.daemon.seats
    kind = _FORMATS.get(f".{format}" if format else path.suffix.lower() if path else "", "png")
    box = None
    if selector:
        target = await element(call, tab, selector, point=True, through=True)
        box = await target.call("box")
        await observe.in_top_frame(target.document, [box])
    top = await tab.top()
    measured = top.post("viewport")
    (metrics,), seen = await gather([tab.session.post("Page.getLayoutMetrics")]), await top.value(measured)
    area = {side: seen[side] for side in ("x", "y", "width", "height")}
    if box:
        area = box | {"x": box["x"] + seen["x"], "y": box["y"] + seen["y"]}
    elif full:
        area = {"x": 0, "y": 0, **{side: max(metrics["cssContentSize"][side], 1) for side in ("width", "height")}}
    scale = min(1, max_dim / max(area["width"], area["height"], 1))
    beyond = any(
        area[at] < seen[at] - 1 or area[at] + area[size] > seen[at] + seen[size] + 1
        for at, size in (("x", "width"), ("y", "height"))
    )

    # A clip is in pixels before the page's zoom, and the image in the device's.
    zoom = metrics["cssVisualViewport"].get("zoom", 1)
    clip = {side: size * zoom for side, size in area.items()} | {"scale": scale / seen["ratio"]}
    options: Json = {"format": kind, "optimizeForSpeed": True, "captureBeyondViewport": beyond}
    if box or beyond or clip["scale"] * zoom != 1 or zoom != 1:
        options["clip"] = clip
    data = (await tab.picture(options)).get("data")
    if not data:
        raise Error(
            "too_large", "The browser could not draw a picture of that size.", "Give a `selector`, or leave out `full`."
        )
    if beyond:
        await top.call("restoreScrollbars")
    if annotate:
        left, above = area["x"] - seen["x"], area["y"] - seen["y"]
        labels = [
            [each["ref"], *(size * scale for size in (at["x"] - left, at["y"] - above, at["width"], at["height"]))]
            for each in await observe.boxes(tab, seats, off_screen_too=beyond)
            if (at := each["bbox"])
        ]
        data = await top.call("annotate", data, f"image/{kind}", labels)

    image, path = b64decode(data), call.output_path(path, "screenshots", f".{kind}")
    folders.write_whole(path, image)
    estimate = round(area["width"] * scale), round(area["height"] * scale)
    width, height = struct.unpack(">II", image[16:24]) if kind == "png" else estimate
    result = {"path": path, "width": width, "height": height, "scale": round(scale, 5)}
    if box:
        result |= {"x": round(box["x"], 1), "y": round(box["y"], 1)}
    return result | {"base64": data, "format": kind} if base64 else result


@operation()
async def print_pdf(call: Call, path: Path | None = None, *, landscape: bool = False) -> Json:
    """Print the page to a PDF file.

    path: Where to save it. Default: a new file under BH_TMP_DIR.
    landscape: Turn the paper sideways.

    $ bh print-pdf page.pdf
    """
    tab = await call.tab()
    printed = await tab.session.post("Page.printToPDF", {"landscape": landscape, "printBackground": True})
    path = call.output_path(path, "pdfs", ".pdf")
    folders.write_whole(path, b64decode(printed["data"]))
    return {"path": path}
