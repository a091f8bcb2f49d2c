// The one tooltip.
import { clamp, el, nodes } from "page/dom.js";

/** @import { Content } from "page/dom.js" */

const GAP_PX = 12;
const tip = el("div", { id: "tooltip", role: "tooltip", hidden: true });

/**
 * Shows it beside a point of the window, on the side where it fits.
 * @param {number} x
 * @param {number} y
 * @param {Content[]} content
 */
export function showTip(x, y, ...content) {
  if (!tip.isConnected) document.body.append(tip);
  tip.replaceChildren(...nodes(...content));
  tip.hidden = false;
  const { width, height } = tip.getBoundingClientRect();
  const left = x + GAP_PX + width < innerWidth ? x + GAP_PX : x - GAP_PX - width;
  const top = y + GAP_PX + height < innerHeight ? y + GAP_PX : y - 2 * GAP_PX - height;
  tip.style.translate = `${clamp(left, 0, innerWidth)}px ${clamp(top, 0, innerHeight)}px`;
}

export function hideTip() {
  tip.hidden = true;
}

/**
 * Gives an element a tooltip, under the pointer and when the keyboard reaches it.
 * @template {HTMLElement | SVGElement} T
 * @param {T} element
 * @param {() => Content} content
 */
export function withTip(element, content) {
  element.addEventListener("pointermove", (event) => {
    const { clientX, clientY } = /** @type {PointerEvent} */ (event);
    event.stopPropagation();
    showTip(clientX, clientY, content());
  });
  element.addEventListener("focus", () => {
    const { left, bottom } = element.getBoundingClientRect();
    if (element.matches(":focus-visible")) showTip(left - GAP_PX, bottom - GAP_PX / 2, content());
  });
  element.addEventListener("pointerleave", hideTip);
  element.addEventListener("blur", hideTip);
  return element;
}

/**
 * A tooltip's usual content.
 * @param {Content} title
 * @param {[Content, Content][]} figures names and values
 * @param {Content} [note]
 */
export function tipOf(title, figures, note) {
  const pairs = figures.flatMap(([name, value]) => [el("dt", "", name), el("dd", "", value)]);
  return [el("strong", "", title), pairs.length > 0 && el("dl", "", pairs), note ? el("p", "quiet", note) : null];
}

addEventListener("keydown", (event) => event.key === "Escape" && hideTip());
