// The one timeline under every view. It knows no track by name: C says what there is.
import { clamp, el, redraw } from "page/dom.js";
import * as format from "page/format.js";
import { figureOf, figuresOver } from "page/series.js";
import * as state from "page/state.js";
import { followPointer, followResizing, handleKey, resetZoom, rezoom } from "page/timeline/gestures.js";
import { placeOf, plot, swatch } from "page/timeline/plot.js";
import { groupedRows, titleOf } from "page/timeline/rows.js";
import { overview, phases, stretch, ticks } from "page/timeline/ruler.js";
import { searchBox } from "page/widgets/controls.js";
import { explainer } from "page/widgets/term.js";
import { hideTip, showTip, tipOf, withTip } from "page/widgets/tooltip.js";

/** @import { Range, Series } from "page/data.js" */
/** @import { Row } from "page/timeline/rows.js" */
/** @import { View } from "page/view.js" */

/** @typedef {{row: Row, element: HTMLElement, canvas: HTMLCanvasElement, legend: HTMLElement, isDrawn?: boolean}} Lane */
/** @typedef {{anchor: number, bucket: number, lane: number}} Pointed from one bucket to another */

const FIRST_ROWS = 8;
const LEAST_BUCKETS = 3;
const LEAST_DENSE_ROWS = 24;

/** @type {[string, string][]} */
const KEYS = [
  ["← →", "move; with Shift, select"],
  ["↑ ↓", "change row"],
  ["Enter", "zoom to the selection"],
  ["+ −", "zoom in and out"],
  ["[ ]", "go earlier and later"],
  ["Esc", "show the whole run"],
];

/**
 * Fits do not add up to the fit of a range, so for several buckets they are given as a spread.
 * @param {Series} series
 * @param {Range} range
 */
function say(series, range) {
  const fits = series.is_fit ? figuresOver(series, range).filter(format.isKnown) : [];
  const [least, most] = [Math.round(Math.min(...fits)), Math.round(Math.max(...fits))];
  if (fits.length < 2) return format.inUnit(figureOf(series, range), series.unit);
  return least < most ? `${least}–${most}${series.unit}` : `${least}${series.unit}`;
}

/**
 * @param {View} view
 * @param {number} tid
 */
function threadButton(view, tid) {
  /** @param {MouseEvent} event */
  const onclick = ({ ctrlKey, metaKey, shiftKey }) => {
    const tids = new Set(ctrlKey || metaKey || shiftKey ? view.tids : []);
    tids[view.tids?.has(tid) ? "delete" : "add"](tid);
    state.set({ threads: [...tids].join() });
  };
  const attributes = { onclick, "aria-pressed": view.tids?.has(tid) ?? false, "data-focus": `thread ${tid}` };
  const button = el("button", attributes, el("span", "", view.threadName(tid)), el("small", "", tid));
  return withTip(button, () => tipOf(view.threadName(tid), [], "Click to show only this thread in the views. Ctrl adds it to others."));
}

export class Timeline {
  #bar = el("div", "timeline-bar");
  #head = el("div", "timeline-head");
  #body = el("div");
  #band = el("i", { hidden: true });
  #ticks = el("div", "plot ticks");
  #moment = el("div", "moment quiet");
  #area = el(
    "div",
    { class: "timeline-area", tabindex: 0, role: "application", "aria-label": "Timeline. Arrows move, Shift selects and Enter zooms." },
    el("div", "timeline-content", this.#head, this.#body, el("div", "band", this.#band)),
  );
  #handle = el("div", { class: "handle", role: "separator", tabindex: 0, "aria-label": "Resize the timeline" });
  element = el("section", { id: "timeline", "aria-label": "Timeline" }, this.#handle, this.#bar, this.#area);

  /** @type {WeakMap<Row, HTMLCanvasElement>} kept, since making them is a tenth of a zoom */
  #canvases = new WeakMap();
  /** @type {Lane[]} */
  #lanes = [];
  /** @type {View | undefined} */
  #view;
  /** @type {Pointed | undefined} */
  pointed;

  constructor() {
    followPointer(this, this.#area);
    followResizing(this.#handle, this.element);
    new ResizeObserver(() => this.#drawVisible()).observe(this.#area);
    this.#area.addEventListener("scroll", () => this.#drawVisible());
    this.#area.addEventListener("blur", () => this.point(undefined));
    this.#area.addEventListener("keydown", (event) => {
      const isOurs = event.target === this.#area && !event.ctrlKey && !event.altKey && !event.metaKey;
      if (isOurs && this.#view && handleKey(this, this.#view, event)) event.preventDefault();
    });
  }

  /** @param {View} view */
  draw(view) {
    const groups = groupedRows(view.data);
    const height = state.getNumber("height");

    this.#view = view;
    this.#lanes = [];
    this.pointed = undefined;
    this.element.hidden = !view.isZoomed && (!groups.size || view.run.all.end < LEAST_BUCKETS);
    this.#area.hidden = this.#handle.hidden = state.get("timeline") === "hidden";
    if (this.element.hidden) return;
    this.element.style.setProperty("--height", height ? `${height}px` : null);
    redraw(this.#bar, this.#tools(view));
    redraw(this.#head, el("div", "lane ruler", el("div"), this.#ticks, this.#moment), phases(view));
    redraw(this.#body, [...groups].map(([name, rows]) => this.#group(view, name, rows)));
    redraw(this.#ticks, ticks(view, this.#ticks.offsetWidth));
    this.point(undefined);
  }

  /** @param {View} view */
  #tools(view) {
    const isOpen = !this.#area.hidden;
    /**
     * @param {string} text
     * @param {string} label
     * @param {boolean} isEnabled
     * @param {() => void} onclick
     */
    const button = (text, label, isEnabled, onclick) =>
      el("button", { "aria-label": label, "aria-disabled": !isEnabled, "data-focus": label, onclick }, text);
    const toggle = () => state.set({ timeline: isOpen ? "hidden" : undefined }, { isStep: false });
    return [
      el("button", { class: "plain fold", "aria-expanded": isOpen, "data-focus": "timeline", onclick: toggle }, el("span", "twisty"), "Timeline"),
      isOpen && searchBox("rows", "Filter rows"),
      isOpen && withTip(el("span", { class: "quiet hint", tabindex: 0 }, "Drag to zoom and filter every view · ", el("span", "term", "keys")), () => tipOf("On the timeline", KEYS)),
      view.isZoomed && overview(view),
      el(
        "div",
        "choice",
        button("−", "Zoom out", view.isZoomed, () => rezoom(view, 2)),
        button("+", "Zoom in", view.range.end - view.range.first > 1, () => rezoom(view, 1 / 2)),
        button("Whole run", "Whole run", view.isZoomed, resetZoom),
      ),
    ];
  }

  /**
   * @param {View} view
   * @param {string} name
   * @param {Row[]} all
   */
  #group(view, name, all) {
    const wanted = (state.get("rows") ?? "").toLowerCase().split(",").map((part) => part.trimStart()).filter(Boolean);
    const rows = all.filter((row) => !wanted.length || wanted.some((part) => `${name} ${titleOf(row)}`.toLowerCase().includes(part)));
    const [folded, whole] = [`folded rows ${name}`, `all rows ${name}`];
    const isOpen = !state.isUnfolded(folded);
    const showsAll = state.isUnfolded(whole);
    const first = rows.filter((row, index) => (index < FIRST_ROWS && (!index || wanted.length || !row.isQuiet)) || view.tids?.has(row.track.tid ?? 0));
    const shown = !isOpen ? [] : showsAll ? rows : first;
    const heading = el(
      "div",
      "group",
      el("button", { class: "plain", "aria-expanded": isOpen, "data-focus": folded, onclick: () => state.unfold(isOpen, folded) }, el("span", "twisty"), name),
      isOpen &&
        rows.length > first.length &&
        el("button", { class: "link", "data-focus": whole, onclick: () => state.unfold(!showsAll, whole) }, showsAll ? "Show fewer" : `Show all ${rows.length}`),
    );
    const lanes = shown.map((row, index) => this.#lane(view, row, row.track !== shown[index - 1]?.track));
    return rows.length > 0 && el("div", shown.length >= LEAST_DENSE_ROWS ? "dense" : "", heading, lanes);
  }

  /**
   * @param {View} view
   * @param {Row} row
   * @param {boolean} isNamed the rows below a track's first share its name
   */
  #lane(view, row, isNamed) {
    const { tid, label, id } = row.track;
    const name = tid ? threadButton(view, tid) : [el("span", { title: label }, isNamed && label), el("small", "", row.name)];
    const [canvas, legend] = [this.#canvases.get(row) ?? el("canvas", "plot"), el("div", "legend")];
    this.#canvases.set(row, canvas);
    const isEmpty = !tid && row.lines.every(({ series }) => !series.part.some(Boolean));
    const classes = ["lane", isEmpty && "thin", tid && !view.hasThread(tid) && "left-out"].filter(Boolean).join(" ");
    const element = el("div", { class: classes, "data-track": id, "data-row": row.name }, el("div", "name", name), canvas, legend);
    this.#lanes.push({ row, element, canvas, legend });
    return element;
  }

  /** @returns {Range | undefined} */
  get #pointedRange() {
    const { pointed } = this;
    return pointed && { first: Math.min(pointed.anchor, pointed.bucket), end: Math.max(pointed.anchor, pointed.bucket) + 1 };
  }

  /** With hundreds of rows, only those in sight are worth drawing. */
  #drawVisible() {
    const view = this.#view;
    if (!view || this.#area.hidden || this.element.hidden) return;
    const sight = this.#area.getBoundingClientRect();
    const visible = this.#lanes
      .map((lane) => ({ lane, box: lane.canvas.getBoundingClientRect() }))
      .filter(({ box }) => box.bottom > sight.top && box.top < sight.bottom);
    for (const { lane, box } of visible) {
      if (!lane.isDrawn) {
        plot(lane.canvas, view, lane.row.lines, box);
        lane.legend.append(
          ...lane.row.lines.map((line) => {
            const { label, term, key } = line.series;
            const item = el("span", { "data-key": key }, swatch(line), el("span", "quiet", label), el("b"));
            return term ? withTip(item, explainer(term)) : item;
          }),
        );
      }
      lane.isDrawn = true;
      lane.legend.querySelectorAll("b").forEach((value, index) => {
        const { series } = lane.row.lines[index];
        value.textContent = say(series, this.#pointedRange ?? view.range);
      });
    }
  }

  /** @param {number} x in the window */
  bucketAt(x) {
    if (!this.#view) return 0;
    const { left, width } = this.#ticks.getBoundingClientRect();
    const { data, range, from, to } = this.#view;
    return clamp(data.bucketAt(from + ((x - left) / width) * (to - from)), range.first, range.end - 1);
  }

  /**
   * @param {number} y in the window
   * @returns {number} -1 between lanes
   */
  laneAt(y) {
    if (y < this.#head.getBoundingClientRect().bottom) return -1;
    return this.#lanes.findIndex(({ element }) => {
      const { top, bottom } = element.getBoundingClientRect();
      return y >= top && y < bottom;
    });
  }

  /**
   * Scrolls to the nearest lane that there is, and returns its index.
   * @param {number} index
   */
  reveal(index) {
    const nearest = clamp(index, 0, this.#lanes.length - 1);
    this.#lanes[nearest]?.element.scrollIntoView({ block: "nearest" });
    return nearest;
  }

  /**
   * Marks some buckets, and gives every row's figures for them in place of the range's.
   * @param {Pointed | undefined} pointed
   */
  point(pointed) {
    if (this.pointed) hideTip();
    this.pointed = pointed;
    const [view, range] = [this.#view, this.#pointedRange];
    if (!view) return;
    const [from, to] = range ? [view.data.edges[range.first], view.data.edges[range.end]] : [view.from, view.to];
    this.#band.hidden = !range;
    this.#moment.textContent = `Figures for ${format.span(from, to)}`;
    this.#drawVisible();
    Object.assign(this.#band.style, stretch(placeOf(view, from), placeOf(view, to)));

    const lane = pointed && this.#lanes[pointed.lane];
    if (!lane || !range) return;
    /** @type {[import("page/dom.js").Content, string][]} */
    const figures = lane.row.lines.map((line) => [[swatch(line), line.series.label], say(line.series, range)]);
    showTip(this.#band.getBoundingClientRect().right, lane.canvas.getBoundingClientRect().top, tipOf(titleOf(lane.row), figures, format.span(from, to)));
  }

  zoomToPointed() {
    const range = this.#pointedRange;
    if (range && this.#view) state.set(this.#view.zoomToBuckets(range));
  }
}
