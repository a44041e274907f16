// Carrying points and boxes out of a frame.

/** How an element and its ancestors are turned, flipped and scaled. @param {El} el */
function distortionOf(el) {
  let total = new DOMMatrix();
  for (let /** @type {El | null} */ at = el; at; at = parentOf(at)) {
    const { rotate, scale, transform } = getComputedStyle(at);
    const steps = [/^\S+deg$/.test(rotate) && `rotate(${rotate})`, scale !== "none" && `scale(${scale.split(" ").slice(0, 2)})`, transform !== "none" && transform];
    total = new DOMMatrix(steps.filter(Boolean).join(" ")).multiply(total);
  }
  return total;
}

/** How a point in a frame maps to this document. @param {El} frame */
function frameMatrix(frame) {
  const [box, style, { a, b, c, d }] = [frame.getBoundingClientRect(), getComputedStyle(frame), distortionOf(frame)];
  const [width, height] = [frame.offsetWidth, frame.offsetHeight];
  const zoom = box.width / (Math.abs(a) * width + Math.abs(c) * height) || 1;
  // Short of perspective, the frame's centre is that of its bounding box.
  return new DOMMatrix([a * zoom, b * zoom, c * zoom, d * zoom, box.left + box.width / 2, box.top + box.height / 2]).translate(
    frame.clientLeft + parseFloat(style.paddingLeft) - width / 2,
    frame.clientTop + parseFloat(style.paddingTop) - height / 2,
  );
}

api.frameTransform = (/** @type {number} */ id) => {
  const { a, b, e, f } = frameMatrix(nodeOf(id));
  return { x: e, y: f, scale: Math.hypot(a, b) };
};

/** Carry a point out of a frame, checking that nothing here covers it. @param {number} id @param {number} innerX @param {number} innerY @param {boolean} scrolled */
api.outOfFrame = async (id, innerX, innerY, scrolled) => {
  const frame = nodeOf(id);
  if (scrolled) {
    // The scroll reaches us from another process, and input is routed by the last frame drawn.
    await nextFrame();
    await nextFrame();
    await nextFrame();
  }
  if (!frame?.isConnected || !isVisible(frame)) return { wait: "hidden" };
  if (isSliding(frame)) return { wait: "moving" };
  const { x, y } = frameMatrix(frame).transformPoint({ x: innerX, y: innerY });
  const hit = elementAt(x, y);
  if (hit === frame) return forInput(x, y);
  return hit ? { wait: "covered", cover: describeCover(hit, frame) } : { wait: "outside" };
};
