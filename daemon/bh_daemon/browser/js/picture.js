// What a screenshot needs of the page.

/** The controls to draw refs on. @param {boolean} whole off screen too */
api.boxes = (whole) =>
  walkPage().controls.flatMap(({ el, role }) => {
    const box = boxOf(el);
    const hit = elementAt(box.x + box.width / 2, box.y + box.height / 2);
    const shows = hit ? reach(el, hit, { field: true }) > 0 : whole;
    return shows && CONTROL_ROLES.has(role) && box.width ? [{ node: idOf(el), bbox: box }] : [];
  });

/**
 * Draws on a copy of a screenshot, so that the page is never touched.
 * @param {string} base64 @param {string} type @param {[string, number, number, number, number][]} labels
 */
api.annotate = async (base64, type, labels) => {
  const image = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (char) => char.charCodeAt(0))]));
  const canvas = new OffscreenCanvas(image.width, image.height);
  const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.drawImage(image, 0, 0);
  pen.font = "bold 11px sans-serif";
  pen.strokeStyle = "#d4006a";
  for (const [, ...box] of labels) pen.strokeRect(...box);
  for (const [ref, x, y] of labels) {
    const top = Math.max(0, y - 11);
    pen.fillStyle = "#d4006a";
    pen.fillRect(x, top, pen.measureText(ref).width + 4, 12);
    pen.fillStyle = "#fff";
    pen.fillText(ref, x + 2, top + 10);
  }
  const bytes = new Uint8Array(await (await canvas.convertToBlob({ type })).arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
};

/** A picture beyond the viewport leaves the page with no scrollbars until its overflow is worked out anew. */
api.restoreScrollbars = () => {
  const root = document.documentElement;
  const nudge = root.animate({ overflow: ["hidden", "hidden"] }, 1000);
  root.getBoundingClientRect();
  nudge.cancel();
};

api.viewport = () => ({ x: scrollX, y: scrollY, width: innerWidth, height: innerHeight, ratio: devicePixelRatio });
