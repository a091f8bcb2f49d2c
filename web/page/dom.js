// Building elements. Names are the target's, so nothing here ever parses text as markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Content what is false, null or undefined is left out */

/**
 * Attributes by name. "onclick" and the like take a listener, and "style" an object of properties.
 * @typedef {Record<string, string | number | boolean | null | undefined | Record<string, string | number> | ((event: any) => unknown)>} Attributes
 */

/** @param {Content[]} content */
export function nodes(...content) {
  return content
    .flat(3)
    .filter((leaf) => leaf !== false && leaf !== null && leaf !== undefined)
    .map((leaf) => (leaf instanceof Node ? leaf : String(leaf)));
}

/**
 * @template {HTMLElement | SVGElement} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
function fill(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null || (value === false && !name.startsWith("aria-"))) continue;
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (typeof value !== "object") element.setAttribute(name, String(value));
    else for (const [property, to] of Object.entries(value)) element.style.setProperty(property, String(to));
  }
  element.append(...nodes(...content));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} [attributes] a string is the class
 * @param {Content[]} content
 */
export function el(tag, attributes = {}, ...content) {
  return fill(document.createElement(tag), typeof attributes === "string" ? { class: attributes } : attributes, content);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Content[]} content
 */
export function svg(tag, attributes = {}, ...content) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}

/**
 * Replaces what an element holds. The keyboard's focus returns to whatever has the same data-focus,
 * and what has the same data-scroll stays scrolled.
 * @param {Element} parent
 * @param {Content[]} content
 */
export function redraw(parent, ...content) {
  const before = document.activeElement;
  const key = before instanceof HTMLElement && parent.contains(before) ? before.dataset.focus : undefined;
  const scrollers = () => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll("[data-scroll]")]);
  const scrolled = new Map(scrollers().map((each) => [each.dataset.scroll, each.scrollTop]));
  parent.replaceChildren(...nodes(...content));
  for (const each of scrollers()) if (scrolled.get(each.dataset.scroll)) each.scrollTop = scrolled.get(each.dataset.scroll) ?? 0;
  const after = key && parent.querySelector(`[data-focus="${CSS.escape(key)}"]`);
  if (!(after instanceof HTMLElement)) return;
  after.focus({ preventScroll: true });
  if (after instanceof HTMLInputElement && before instanceof HTMLInputElement && before.selectionStart !== null)
    after.setSelectionRange(before.selectionStart, before.selectionEnd);
}

/** @type {Map<string, string>} */
const tokens = new Map();

/**
 * A design token's present value, for a canvas.
 * @param {string} name such as "--ink"
 */
export function token(name) {
  const root = document.documentElement;
  const key = `${root.dataset.theme} ${name}`;
  const value = tokens.get(key) ?? getComputedStyle(root).getPropertyValue(name);
  tokens.set(key, value);
  return value;
}

/**
 * Clears a canvas and makes it sharp at its size on the screen, in which it is then drawn.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function penFor(canvas, width, height) {
  const size = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
  if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}
