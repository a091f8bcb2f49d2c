// Makes the flame graph interactive. src/present/flame.c draws the frames, callers before their
// callees; this only moves them. Names are the target's, so they are only ever set as text.
"use strict";

/**
 * @typedef {object} Frame
 * @property {SVGSVGElement} box
 * @property {SVGTextElement} label
 * @property {string[]} details its name, then the other lines of its tooltip
 * @property {number} start the amount to its left
 * @property {number} amount of time or cycles
 * @property {number} depth
 * @property {Frame | undefined} caller
 * @property {Frame[]} callees
 */

const MIN_WIDTH_PX = 0.4;
const LABEL_MARGINS_PX = 9;
const MIN_LABEL_LETTERS = 3;
const TOOLTIP_GAP_PX = 14;

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [parent]
 */
function element(selector, type, parent = document) {
  const found = parent.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the flame graph has no ${selector}`);
  return found;
}

const page = element(":root", SVGSVGElement);
const heading = element(".heading", SVGTextElement);
const command = heading.textContent ?? "";
const graph = element("#graph", SVGSVGElement);
const searchBox = element("#search", HTMLInputElement);
const resetButton = element("#reset", HTMLButtonElement);
const matchedNote = element("#matched", HTMLElement);
const tooltip = element("#details", HTMLElement);

/** Takes over from each frame's <title>, which is the tooltip where scripts do not run. */
function readFrames() {
  /** @type {Frame[]} */
  const path = [];
  return [...graph.querySelectorAll("svg")].map((box) => {
    const title = element("title", SVGTitleElement, box);
    const depth = Number(box.dataset.depth);
    /** @type {Frame} */
    const frame = {
      box,
      label: element("text", SVGTextElement, box),
      details: (title.textContent ?? "").split("\n"),
      start: Number(box.dataset.start),
      amount: Number(box.dataset.amount),
      depth,
      caller: path[depth - 1],
      callees: [],
    };
    title.remove();
    frame.caller?.callees.push(frame);
    path[depth] = frame;
    return frame;
  });
}

const allFrames = readFrames();
const frameOfBox = new Map(allFrames.map((frame) => [/** @type {Element} */ (frame.box), frame]));
const root = allFrames[0];

let zoomed = root;
/** @type {Frame | undefined} */
let selected;

/** @param {Frame} frame */
function end(frame) {
  return frame.start + frame.amount;
}

/** @param {SVGTextElement} text in a fixed-width font; it is overwritten */
function measureLetterPx(text) {
  text.textContent = "0";
  return text.getComputedTextLength();
}

/**
 * @param {string} name
 * @param {number} room in letters
 */
function shorten(name, room) {
  if (name.length <= room) return name;
  return room < MIN_LABEL_LETTERS ? "" : `${[...name].slice(0, room - 1).join("")}…`;
}

function draw() {
  const graphPx = graph.width.baseVal.value;
  const letterPx = measureLetterPx(root.label);
  heading.textContent = shorten(command, Math.floor(graphPx / measureLetterPx(heading)));
  for (const frame of allFrames) {
    const from = Math.max(frame.start, zoomed.start);
    const share = (Math.min(end(frame), end(zoomed)) - from) / zoomed.amount;
    const widthPx = share * graphPx;
    if (frame.box.classList.toggle("hidden", widthPx < MIN_WIDTH_PX)) continue;
    frame.box.classList.toggle("above", frame.depth < zoomed.depth);
    frame.box.setAttribute("x", `${(100 * (from - zoomed.start)) / zoomed.amount}%`);
    frame.box.setAttribute("width", `${100 * share}%`);
    const room = Math.floor((widthPx - LABEL_MARGINS_PX) / letterPx);
    frame.label.textContent = shorten(frame.details[0], room);
  }
}

function updateResetButton() {
  resetButton.disabled = zoomed === root && searchBox.value === "";
}

/** @param {Frame} frame */
function zoom(frame) {
  zoomed = frame;
  draw();
  updateResetButton();
}

/**
 * Never rounds to 0% or 100%.
 * @param {number} amount
 */
function shareText(amount) {
  const pct = (100 * amount) / root.amount;
  if (amount === root.amount) return "100%";
  if (pct > 99.9) return ">99.9%";
  return pct < 0.1 ? "<0.1%" : `${pct.toFixed(1)}%`;
}

function search() {
  const wanted = searchBox.value.toLowerCase();
  let matched = 0;
  let countedTo = 0;
  for (const frame of allFrames) {
    const matches = wanted !== "" && frame !== root && frame.details[0].toLowerCase().includes(wanted);
    frame.box.classList.toggle("match", matches);
    // A match under another match adds no time.
    if (matches && frame.start >= countedTo) {
      matched += frame.amount;
      countedTo = end(frame);
    }
  }
  page.classList.toggle("searching", wanted !== "");
  const note = matched ? `${shareText(matched)} of all CPU time matches` : "No match";
  matchedNote.textContent = wanted ? note : "";
  updateResetButton();
}

/** @param {Frame | undefined} frame */
function select(frame) {
  tooltip.hidden = !frame;
  if (frame === selected) return;
  selected?.box.classList.remove("selected");
  selected = frame;
  selected?.box.classList.add("selected");
  [...tooltip.children].forEach((line, index) => {
    line.textContent = frame?.details[index] ?? "";
  });
}

/**
 * Puts the tooltip beside a point of the window, on the side where it fits.
 * @param {number} x
 * @param {number} y
 */
function placeTooltip(x, y) {
  const { width, height } = tooltip.getBoundingClientRect();
  const bounds = page.getBoundingClientRect();
  const fitsBelow = y + TOOLTIP_GAP_PX + height < Math.min(innerHeight, bounds.bottom);
  const left = Math.min(x + TOOLTIP_GAP_PX, bounds.right - width - TOOLTIP_GAP_PX);
  const top = fitsBelow ? y + TOOLTIP_GAP_PX : y - TOOLTIP_GAP_PX - height;
  tooltip.style.left = `${Math.max(left, 0) - bounds.left}px`;
  tooltip.style.top = `${Math.max(top, 0) - bounds.top}px`;
}

function reset() {
  searchBox.value = "";
  searchBox.blur();
  search();
  select(undefined);
  zoom(root);
}

/** @param {Event} event */
function frameUnder(event) {
  const box = event.target instanceof Element && event.target.closest(".frame");
  return box ? frameOfBox.get(box) : undefined;
}

/** @param {Frame} frame */
function isShown(frame) {
  return !frame.box.classList.contains("hidden");
}

/**
 * @param {Frame} frame
 * @param {number} step
 */
function neighbour(frame, step) {
  const row = allFrames.filter((other) => other.depth === frame.depth && isShown(other));
  return row[row.indexOf(frame) + step];
}

/** @type {Record<string, (frame: Frame) => Frame | undefined>} */
const MOVES = {
  ArrowUp: (frame) => frame.caller,
  ArrowDown: (frame) => frame.callees.filter(isShown).sort((a, b) => b.amount - a.amount)[0],
  ArrowLeft: (frame) => neighbour(frame, -1),
  ArrowRight: (frame) => neighbour(frame, 1),
};

/** @param {Frame} frame */
function moveTo(frame) {
  select(frame);
  frame.box.scrollIntoView({ block: "nearest" });
  const bounds = frame.box.getBoundingClientRect();
  placeTooltip(bounds.left, bounds.bottom - TOOLTIP_GAP_PX / 2);
}

/**
 * Returns whether the key was ours.
 * @param {KeyboardEvent} event
 */
function handleKey({ key, target }) {
  if (key === "Escape") {
    reset();
  } else if (target === searchBox && key === "Enter") {
    searchBox.blur();
  } else if (target === searchBox || target === resetButton) {
    return false;
  } else if (key === "/") {
    searchBox.focus();
    searchBox.select();
  } else if (key === "Enter" && selected) {
    zoom(selected);
    moveTo(selected);
  } else if (key in MOVES) {
    moveTo(selected ? (MOVES[key](selected) ?? selected) : zoomed);
  } else {
    return false;
  }
  return true;
}

graph.addEventListener("pointermove", (event) => {
  select(frameUnder(event));
  placeTooltip(event.clientX, event.clientY);
});
graph.addEventListener("pointerleave", () => select(undefined));
graph.addEventListener("click", (event) => zoom(frameUnder(event) ?? zoomed));
searchBox.addEventListener("input", search);
resetButton.addEventListener("click", reset);
addEventListener("resize", draw);
addEventListener("keydown", (event) => {
  const isShortcut = event.ctrlKey || event.altKey || event.metaKey;
  if (!isShortcut && handleKey(event)) event.preventDefault();
});

page.classList.add("live");
zoom(root);
