// A chart with two axes, read by pointer or by arrow keys. It stretches, so nothing is measured.
import { el, svg } from "page/dom.js";
import { hideTip, showTip } from "page/widgets/tooltip.js";

/** @import { Content } from "page/dom.js" */
/** @import { Axis } from "page/widgets/axes.js" */

/**
 * @typedef {object} Mark
 * @property {"plain" | "dashed" | "dotted" | "filled" | "area" | "solid" | "dots"} style the first four are lines
 * @property {string} colour a token
 * @property {number[][][]} shapes each a list of points; for "area" and "solid", two corners will do
 * @property {number} [opacity]
 */

/**
 * @typedef {object} Stop a stretch of the x axis that can be pointed at
 * @property {number} from
 * @property {number} to
 * @property {(up?: number) => Content} tip `up` is the pointer's place on the y axis
 */

/** @typedef {{x?: number, y?: number, label: string, isBad?: boolean}} Rule a line across, with its name */

/**
 * @typedef {object} Chart
 * @property {string} title for those who cannot see it
 * @property {Axis} x
 * @property {Axis} y
 * @property {Mark[]} marks
 * @property {Stop[]} stops in order
 * @property {Rule[]} [rules]
 * @property {Content} [caption]
 * @property {Content} [legend]
 * @property {number} [heightPx]
 * @property {(first: number, end: number) => void} [onSelect] of the stops dragged over
 */

const SIZE = 1000;
const RULE_ROWS = 3;
/** The room that a rule's label may take, as a share of the chart. */
const LABEL_WIDTH = 0.2;
const LABEL_HEIGHT = 0.06;

const percent = (/** @type {number} */ place) => `${100 * place}%`;

/**
 * @param {Chart} spec
 * @param {Mark} mark
 */
function pathOf({ x, y }, { style, colour, shapes, opacity }) {
  const point = (/** @type {number[]} */ [across, up]) => `${(SIZE * x.place(across)).toFixed(2)} ${(SIZE * (1 - y.place(up))).toFixed(2)}`;
  const pieces = shapes.map((shape) => {
    const [a, b] = shape;
    const isBox = (style === "area" || style === "solid") && shape.length === 2;
    return `M${(isBox ? [a, [a[0], b[1]], b, [b[0], a[1]]] : shape).map(point).join("L")}${style === "dots" ? "h0.01" : ""}`;
  });
  return svg("path", { class: `mark-${style}`, d: pieces.join(""), opacity, style: { color: `var(${colour})` } });
}

/** @param {Chart} spec */
function scales({ x, y }) {
  return [
    ...y.ticks.map((tick) => el("div", { class: "y-tick", style: { bottom: percent(y.place(tick)) } }, el("span", "", y.show(tick)))),
    ...x.ticks.map((tick) => el("span", { class: "x-tick", style: { left: percent(x.place(tick)) } }, x.show(tick))),
  ];
}

/**
 * Neighbours' labels take turns at the rows, so that they do not collide.
 * @param {Chart} spec
 */
function rulesOf({ x, y, rules = [] }) {
  const placed = rules
    .map((rule) => ({ ...rule, isUpright: rule.x !== undefined, place: rule.x === undefined ? y.place(rule.y ?? NaN) : x.place(rule.x) }))
    .filter(({ place }) => place >= 0 && place <= 1)
    .sort((a, b) => a.place - b.place);
  let row = 0;
  return placed.map(({ label, isBad, isUpright, place }, index) => {
    row = index && place - placed[index - 1].place < (isUpright ? LABEL_WIDTH : LABEL_HEIGHT) ? (row + 1) % RULE_ROWS : 0;
    const way = !isUpright ? "across" : place > 1 - LABEL_WIDTH ? "upright late" : "upright";
    const style = { [isUpright ? "left" : "bottom"]: percent(place), "--row": row };
    return el("div", { class: `rule ${way}${isBad ? " bad" : ""}`, style }, el("span", "", label));
  });
}

/**
 * @param {Chart} spec
 * @param {HTMLElement} area
 */
function listen({ x, stops, onSelect }, area) {
  const cursor = area.appendChild(el("div", { class: "chart-cursor", hidden: true }));
  let pointed = -1;
  let anchor = -1;
  const ends = () => (anchor < 0 ? [pointed, pointed] : [Math.min(anchor, pointed), Math.max(anchor, pointed)]);
  const select = () => anchor >= 0 && anchor !== pointed && onSelect?.(ends()[0], ends()[1] + 1);

  /**
   * @param {number} index
   * @param {PointerEvent} [event]
   */
  function point(index, event) {
    pointed = index;
    cursor.hidden = !stops[index];
    if (!stops[index]) return hideTip();
    const [first, last] = ends();
    cursor.style.left = percent(x.place(stops[first].from));
    cursor.style.right = percent(1 - x.place(stops[last].to));
    const { right, top, bottom, height } = cursor.getBoundingClientRect();
    showTip(event?.clientX ?? right, event?.clientY ?? top, stops[index].tip(event && (bottom - event.clientY) / height));
  }

  area.onpointermove = (event) => {
    const { left, width } = area.getBoundingClientRect();
    const place = (event.clientX - left) / width;
    const distances = stops.map(({ from, to }) => Math.max(x.place(from) - place, place - x.place(to)));
    point(distances.indexOf(Math.min(...distances)), event);
  };
  area.onpointerdown = (event) => {
    if (!onSelect || event.button) return;
    anchor = pointed;
    area.setPointerCapture(event.pointerId);
  };
  area.onpointerup = () => {
    select();
    anchor = -1;
  };
  area.onkeydown = (event) => {
    const next = { ArrowLeft: pointed - 1, ArrowRight: pointed + 1, Home: 0, End: stops.length - 1 }[event.key];
    if (event.key === "Enter") select();
    if (next === undefined) return;
    event.preventDefault();
    anchor = !onSelect || !event.shiftKey ? -1 : anchor < 0 ? pointed : anchor;
    if (stops[next]) point(next);
  };
  area.onpointerleave = area.onblur = () => point((anchor = -1));
}

/** @param {Chart} spec */
export function chart(spec) {
  const { title, caption, legend, heightPx = 120 } = spec;
  const marks = svg("svg", { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none" }, spec.marks.map((mark) => pathOf(spec, mark)));
  const attributes = { class: "chart-area", role: "img", "aria-label": title, tabindex: 0, "data-focus": `chart ${title}`, style: { height: `${heightPx}px` } };
  const area = el("div", attributes, scales(spec), marks, rulesOf(spec));
  listen(spec, area);
  return el(
    "figure",
    "chart",
    caption || legend ? el("figcaption", "", el("span", "", caption), el("span", "chart-legend", legend)) : null,
    area,
    spec.x.title && el("div", "axis-title", spec.x.title),
  );
}

/**
 * An entry of a legend.
 * @param {{style: string, colour: string}} mark
 * @param {Content[]} content
 */
export function legendEntry({ style, colour }, ...content) {
  return el("span", "", el("i", { class: `swatch ${style}-line`, style: { color: `var(${colour})` } }), ...content);
}
