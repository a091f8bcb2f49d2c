// Inputs that each stand for one key of the state.
import { el } from "page/dom.js";
import * as state from "page/state.js";

/**
 * The key's value if it is one of the options, or else the first of them.
 * @param {string} key
 * @param {Record<string, string>} options
 */
export function chosen(key, options) {
  const value = state.get(key) ?? "";
  return Object.hasOwn(options, value) ? value : Object.keys(options)[0];
}

/**
 * A row of buttons, one of which is down.
 * @param {string} key
 * @param {string} label
 * @param {Record<string, string>} options their titles by value
 */
export function choice(key, label, options) {
  const buttons = Object.entries(options).map(([value, title], index) => {
    const onclick = () => state.set({ [key]: index ? value : undefined });
    return el("button", { "aria-pressed": value === chosen(key, options), "data-focus": `${key} ${value}`, onclick }, title);
  });
  return el("div", { class: "choice", role: "group", "aria-label": label }, buttons);
}

/**
 * The same for options that are many, or long.
 * @param {string} key
 * @param {string} label
 * @param {Record<string, string>} options
 */
export function menu(key, label, options) {
  const items = Object.entries(options).map(([value, title]) => el("option", { value, selected: value === chosen(key, options) }, title));
  const onchange = (/** @type {Event & {target: HTMLSelectElement}} */ { target }) => state.set({ [key]: target.selectedIndex ? target.value : undefined });
  return el("label", "labelled", el("span", "quiet", label), el("select", { "data-focus": key, onchange }, items));
}

/**
 * @param {string} key
 * @param {string} label
 */
export function searchBox(key, label) {
  /** @param {InputEvent & {target: HTMLInputElement}} event */
  const search = ({ isComposing, target }) => isComposing || state.set({ [key]: target.value }, { isStep: false });
  const attributes = { type: "search", placeholder: label, "aria-label": label, value: state.get(key), spellcheck: "false" };
  return el("input", { ...attributes, "data-focus": `${key} ${label}`, oninput: search, oncompositionend: search });
}

/**
 * Whether a name holds what was typed in a search box, in either case.
 * @param {string} key
 */
export function matcher(key) {
  const wanted = (state.get(key) ?? "").toLowerCase();
  return (/** @type {string} */ name) => name.toLowerCase().includes(wanted);
}
