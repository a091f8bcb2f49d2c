// The header of the pages that show no report.
import { el, redraw } from "page/dom.js";
import { isDark, logo, themeButton } from "page/header.js";

/** @import { Content } from "page/dom.js" */

/**
 * @param {HTMLElement} header
 * @param {Content} tabs
 * @param {Content} about
 */
export function drawFrame(header, tabs, about) {
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
  redraw(header, logo(), tabs, el("div", "run", about), themeButton());
}

/** @param {string} message */
export function alert(message) {
  return message ? el("p", { class: "alert", role: "alert" }, message) : null;
}
