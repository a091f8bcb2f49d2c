// A flame graph of any call tree, on a canvas. Its keys and colours are those of the exported SVG.
import { functionKey } from "page/bottom_up/calls.js";
import { el, penFor, token } from "page/dom.js";
import * as format from "page/format.js";
import * as state from "page/state.js";
import { matcher } from "page/widgets/controls.js";
import { hideTip, showTip, tipOf } from "page/widgets/tooltip.js";

/** @import { Call } from "page/bottom_up/calls.js" */
/** @import { Json } from "page/data.js" */

const ROW_PX = 19;
const LEAST_SHARE = 1 / 1500;
/** A canvas has a greatest height. Zooming in reaches what lies deeper. */
const MOST_ROWS = 300;
const MOST_ROWS_ABOVE = 12;
const LEAST_LETTERS = 3;

/**
 * @typedef {object} Graph
 * @property {Call} root
 * @property {Json[]} functions by a call's index
 * @property {(index: number) => string} colourOf a token; the root's index is -1
 * @property {[string, string][]} legend tokens and what they mean
 * @property {(call: Call) => [string, string][]} figures for its tooltip
 */

/** @typedef {{call: Call, above?: Frame, row: number, left: number, width: number}} Frame its place is from 0 to 1 */

/**
 * A short name for a step of the zoom's path, which holds in any selection.
 * @param {Json} about
 */
function stepName(about) {
  let hash = 0;
  for (const letter of functionKey(about)) hash = (Math.imul(hash, 31) + (letter.codePointAt(0) ?? 0)) >>> 0;
  return hash.toString(36);
}

/** @param {Graph} graph */
function layOut({ root, functions }) {
  /** @type {Frame[]} */
  const path = [{ call: root, row: 0, left: 0, width: 1 }];
  for (const step of state.get("frame")?.split(".") ?? []) {
    const above = path[path.length - 1];
    const call = above.call.next().find(({ index }) => stepName(functions[index]) === step);
    if (!call) break;
    path.push({ ...above, call, above });
  }
  const zoomed = path[path.length - 1];
  const frames = path.filter((_, at) => !at || at >= path.length - MOST_ROWS_ABOVE);
  frames.forEach((frame, row) => (frame.row = row));
  for (let at = frames.length - 1; at < frames.length && frames[at].row < MOST_ROWS; at++) {
    const above = frames[at];
    let { left } = above;
    for (const call of above.call.next()) {
      const width = call.weight / zoomed.call.weight;
      if (width < LEAST_SHARE) break;
      frames.push({ call, above, row: above.row + 1, left, width });
      left += width;
    }
  }
  return { frames, zoomed };
}

/**
 * The share of the width with a matching function anywhere in its stack.
 * @param {Graph} graph
 */
function matchedPct({ root, functions }) {
  const matches = matcher("search");
  const isMatch = functions.map((about) => matches(functionKey(about)));
  let matched = 0;
  for (const pending = [root]; pending.length; )
    for (const call of pending.pop()?.next() ?? []) {
      if (isMatch[call.index]) matched += call.weight;
      else pending.push(call);
    }
  return (100 * matched) / root.weight;
}

class Flame {
  canvas = el("canvas");
  #outline = el("i", { hidden: true });
  element = el("div", { class: "flame", tabindex: 0, role: "application", "data-focus": "flame" }, this.canvas, this.#outline);
  /** @type {Frame | undefined} */
  #selected;

  /** @param {Graph} graph */
  constructor(graph) {
    const { frames, zoomed } = layOut(graph);
    this.graph = graph;
    this.frames = frames;
    this.zoomed = zoomed;
    this.heightPx = (frames[frames.length - 1].row + 1) * ROW_PX;
    this.canvas.style.height = `${this.heightPx}px`;
    this.element.ariaLabel = "Flame graph. Arrows move, Enter zooms and Escape zooms out.";

    this.canvas.onpointermove = (event) => this.#select(this.#frameAt(event), event);
    this.canvas.onpointerleave = this.element.onblur = () => this.#select(undefined);
    this.canvas.onclick = (event) => this.#zoom(this.#frameAt(event) ?? zoomed);
    this.element.onkeydown = (event) => this.#handleKey(event.key) && event.preventDefault();
    const observer = new ResizeObserver(() => (this.element.isConnected ? this.#paint() : observer.disconnect()));
    observer.observe(this.element);
  }

  /**
   * @param {Frame} frame
   * @returns {Json | undefined}
   */
  #about({ call }) {
    return this.graph.functions[call.index];
  }

  #paint() {
    const width = this.canvas.clientWidth;
    const pen = penFor(this.canvas, width, this.heightPx);
    const matches = state.get("search") ? matcher("search") : undefined;
    const colours = new Map([...this.graph.legend.map(([name]) => name), "--flame-other", "--flame-match", "--ink"].map((name) => [name, token(name)]));
    pen.font = `11.5px ${token("--font-code")}`;
    const letterPx = pen.measureText("0").width;

    for (const frame of this.frames) {
      const about = this.#about(frame);
      const isMatch = about && matches?.(functionKey(about));
      const [x, y, widthPx] = [frame.left * width, frame.row * ROW_PX, frame.width * width];
      const isFaint = about?.inlined || frame.row < this.zoomed.row;
      pen.globalAlpha = matches && !isMatch ? 0.25 : isFaint && !isMatch ? 0.55 : 1;
      pen.fillStyle = colours.get(isMatch ? "--flame-match" : this.graph.colourOf(frame.call.index)) ?? "";
      pen.fillRect(x, y, widthPx > 3 ? widthPx - 1 : widthPx, ROW_PX - 1);

      const room = Math.floor((widthPx - 8) / letterPx);
      if (room < LEAST_LETTERS) continue;
      const name = about?.name ?? "all";
      pen.globalAlpha = 1;
      pen.fillStyle = colours.get("--ink") ?? "";
      pen.fillText(name.length > room ? `${name.slice(0, room - 1)}…` : name, x + 4, y + 13, widthPx - 6);
    }
  }

  /** @param {MouseEvent} event */
  #frameAt({ offsetX, offsetY }) {
    const [x, row] = [offsetX / this.canvas.clientWidth, Math.floor(offsetY / ROW_PX)];
    return this.frames.find((frame) => frame.row === row && frame.left <= x && x < frame.left + frame.width);
  }

  /** @param {Frame} frame */
  #describe(frame) {
    const about = this.#about(frame);
    return tipOf(el("span", "code", about?.name ?? "all"), this.graph.figures(frame.call), about && `${about.module}${about.inlined ? ", inlined into its caller" : ""}`);
  }

  /**
   * @param {Frame | undefined} frame
   * @param {MouseEvent} [pointer]
   */
  #select(frame, pointer) {
    this.#selected = frame;
    this.#outline.hidden = !frame;
    if (!frame) return hideTip();
    Object.assign(this.#outline.style, { left: `${100 * frame.left}%`, width: `${100 * frame.width}%`, top: `${frame.row * ROW_PX}px`, height: `${ROW_PX - 1}px` });
    if (!pointer) this.#outline.scrollIntoView({ block: "nearest" });
    const { left, bottom } = this.#outline.getBoundingClientRect();
    showTip(pointer?.clientX ?? left, pointer?.clientY ?? bottom - 6, this.#describe(frame));
  }

  /** @param {Frame} frame */
  #zoom(frame) {
    const steps = [];
    for (let step = frame; step.above; step = step.above) steps.unshift(stepName(this.#about(step) ?? {}));
    state.set({ frame: steps.join(".") });
  }

  /**
   * Returns whether the key was ours.
   * @param {string} key
   */
  #handleKey(key) {
    const now = this.#selected;
    const beside = (/** @type {number} */ step) => {
      const frame = this.frames[this.frames.indexOf(now ?? this.zoomed) + step];
      return frame?.row === now?.row ? frame : undefined;
    };
    /** @type {Record<string, () => Frame | undefined>} */
    const moves = {
      ArrowUp: () => this.frames.find(({ row, left, width }) => now && row === now.row - 1 && left <= now.left + 1e-9 && now.left + 1e-9 < left + width),
      ArrowDown: () => this.frames.find(({ row, left }) => now && row === now.row + 1 && Math.abs(left - now.left) < 1e-9),
      ArrowLeft: () => beside(-1),
      ArrowRight: () => beside(1),
    };
    if (key in moves) this.#select(now ? (moves[key]() ?? now) : this.zoomed);
    else if (key === "Enter" && now) this.#zoom(now);
    else if (key === "Escape") state.set({ frame: undefined });
    else return false;
    return true;
  }
}

/**
 * The picture, its legend, and what goes beside the search box.
 * @param {Graph} graph
 */
export function flameGraph(graph) {
  const matched = state.get("search") ? matchedPct(graph) : undefined;
  const entries = graph.legend.map(([colour, label]) => el("span", "", el("i", { class: "swatch", style: { color: `var(${colour})` } }), label));
  return {
    picture: new Flame(graph).element,
    legend: el("p", "flame-legend", entries),
    tools: [
      state.get("frame") && el("button", { class: "link", onclick: () => state.set({ frame: undefined }) }, "Reset zoom"),
      matched !== undefined && el("strong", { id: "matched", role: "status" }, matched ? `${format.percent(matched)} match` : "No match"),
    ],
  };
}
