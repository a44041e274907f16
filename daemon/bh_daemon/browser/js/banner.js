// What the user sees while an agent waits for them.

/** @type {HTMLElement | null} */
let banner = null;

api.hideBanner = () => banner?.remove();

api.showBanner = (/** @type {string} */ message, /** @type {boolean} */ withButton) => {
  if (banner?.checkVisibility() || !document.documentElement) return;
  banner?.remove();
  banner = document.createElement("div");
  banner.style.cssText = "all:initial;position:fixed";
  const [box, button] = [document.createElement("div"), document.createElement("button")];
  box.popover = "manual";
  box.style.cssText =
    "inset:auto 16px 16px auto;max-width:360px;padding:12px 16px;border:0;border-radius:8px;" +
    "background:#1f2937;color:#fff;font:14px/1.5 system-ui,sans-serif;box-shadow:0 4px 16px #0006";
  button.style.cssText = "margin-left:12px;padding:4px 12px;font:inherit;cursor:pointer";
  button.textContent = "Done";
  button.addEventListener("click", (event) => event.isTrusted && report("done"));
  box.append(message, withButton ? button : "");
  banner.attachShadow({ mode: "closed" }).append(box);
  // All that is outside a modal dialog is inert.
  (all(document, "dialog:modal").at(-1) ?? document.documentElement).append(banner);
  box.showPopover();
};
