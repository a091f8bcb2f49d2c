// The tabs, in their order. The first that applies opens first.
import { bottomUp } from "page/bottom_up/bottom_up.js";
import { comparison } from "page/compare/comparison.js";
import { scaling } from "page/compare/scaling.js";
import { platform } from "page/platform/platform.js";
import { slowCalls } from "page/slow_calls/slow_calls.js";
import { summary } from "page/summary/summary.js";

/** @import { Data } from "page/data.js" */
/** @import { Content } from "page/dom.js" */
/** @import { View } from "page/view.js" */

/**
 * @typedef {object} Tab
 * @property {string} id in the URL
 * @property {string} title
 * @property {(view: View) => Content} draw called afresh for every change of state, size or theme
 * @property {(run: Data) => boolean} [applies] whether this kind of page has the tab at all
 * @property {(run: Data) => boolean} [hasData] if not, it is dimmed, and should draw an emptyNote()
 */

/** @param {Data} run */
function isOneRun({ root, report }) {
  return !root.diff && !report.scaling;
}

/** @type {Tab[]} */
export const TABS = [
  comparison,
  scaling,
  { ...summary, applies: (run) => !run.root.diff },
  ...[bottomUp, platform, slowCalls].map((tab) => ({ ...tab, applies: isOneRun })),
];
