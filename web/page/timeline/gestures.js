// The pointer and the keyboard on the timeline: pointing at a bucket, and selecting a range.
import { clamp } from "page/dom.js";
import * as state from "page/state.js";

/** @import { View } from "page/view.js" */
/** @import { Timeline } from "page/timeline/timeline.js" */

const LEAST_DRAG_PX = 4;

/**
 * Scales the range about its middle, and moves it by a share of its length, within the run.
 * @param {View} view
 * @param {number} factor
 * @param {number} [shift]
 */
export function rezoom(view, factor, shift = 0) {
  const { edges, all } = view.run;
  const length = Math.min((view.to - view.from) * factor, edges[all.end] - edges[0]);
  const bucket = view.data.edges[view.range.first + 1] - view.from;
  const middle = (view.from + view.to) / 2 + Math.sign(shift) * Math.max(Math.abs(shift) * length, bucket);
  const from = clamp(middle - length / 2, edges[0], edges[all.end] - length);
  // Only a server's buckets get finer, so only the run's own are snapped to.
  state.set(view.data === view.run ? view.zoomToBuckets(view.run.snap(from, from + length)) : view.zoomTo(from, from + length));
}

export function resetZoom() {
  state.set({ from: undefined, to: undefined });
}

/**
 * @param {Timeline} timeline
 * @param {HTMLElement} area
 */
export function followPointer(timeline, area) {
  /** @type {{x: number, bucket: number} | undefined} */
  let pressed;
  const isOnPlot = (/** @type {Event} */ { target }) => target instanceof Element && target.matches("canvas, .ticks, .ticks *");

  area.addEventListener("pointerdown", (event) => {
    if (event.button || !isOnPlot(event)) return;
    pressed = { x: event.clientX, bucket: timeline.bucketAt(event.clientX) };
    area.setPointerCapture(event.pointerId);
  });
  area.addEventListener("pointermove", (event) => {
    if (!pressed && !isOnPlot(event)) return timeline.point(undefined);
    const bucket = timeline.bucketAt(event.clientX);
    timeline.point({ anchor: pressed?.bucket ?? bucket, bucket, lane: timeline.laneAt(event.clientY) });
  });
  area.addEventListener("pointerup", (event) => {
    const isDrag = pressed && Math.abs(event.clientX - pressed.x) >= LEAST_DRAG_PX;
    pressed = undefined;
    if (isDrag) timeline.zoomToPointed();
  });
  area.addEventListener("pointercancel", () => (pressed = undefined));
  area.addEventListener("pointerleave", () => timeline.point(undefined));
  area.addEventListener("dblclick", (event) => (event.target === area || isOnPlot(event)) && resetZoom());
}

/**
 * Returns whether the key was ours.
 * @param {Timeline} timeline
 * @param {View} view
 * @param {KeyboardEvent} event
 */
export function handleKey(timeline, view, { key, shiftKey }) {
  const { first, end } = view.range;
  const { pointed } = timeline;
  const now = pointed ?? { anchor: first, bucket: first, lane: 0 };
  const page = Math.ceil((end - first) / 10);
  /** @param {number} step */
  const move = (step) => {
    const bucket = clamp(now.bucket + (pointed || Math.abs(step) > 1 ? step : 0), first, end - 1);
    timeline.point({ ...now, bucket, anchor: shiftKey ? now.anchor : bucket });
  };
  /** @type {Record<string, () => void>} */
  const actions = {
    ArrowLeft: () => move(-1),
    ArrowRight: () => move(1),
    PageUp: () => move(-page),
    PageDown: () => move(page),
    Home: () => move(-Infinity),
    End: () => move(Infinity),
    ArrowUp: () => timeline.point({ ...now, lane: timeline.reveal(now.lane - 1) }),
    ArrowDown: () => timeline.point({ ...now, lane: timeline.reveal(pointed ? now.lane + 1 : 0) }),
    Enter: () => timeline.zoomToPointed(),
    Escape: () => (pointed ? timeline.point(undefined) : resetZoom()),
    "+": () => rezoom(view, 1 / 2),
    "=": () => rezoom(view, 1 / 2),
    "-": () => rezoom(view, 2),
    "[": () => rezoom(view, 1, -1 / 2),
    "]": () => rezoom(view, 1, 1 / 2),
  };
  actions[key]?.();
  return key in actions;
}

/**
 * @param {HTMLElement} handle
 * @param {HTMLElement} panel which lies below it, down to the window's edge
 */
export function followResizing(handle, panel) {
  const resize = (/** @type {number} */ px) => state.set({ height: Math.round(clamp(px, 90, innerHeight - 120)) }, { isStep: false });
  handle.addEventListener("pointerdown", (event) => handle.setPointerCapture(event.pointerId));
  handle.addEventListener("pointermove", (event) => {
    if (handle.hasPointerCapture(event.pointerId)) panel.style.setProperty("--height", `${innerHeight - event.clientY}px`);
  });
  handle.addEventListener("pointerup", (event) => resize(innerHeight - event.clientY));
  handle.addEventListener("keydown", (event) => {
    const step = { ArrowUp: 40, ArrowDown: -40 }[event.key];
    if (step) resize(panel.offsetHeight + step);
  });
}
