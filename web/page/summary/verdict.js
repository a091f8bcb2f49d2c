// The verdict and the other findings, each with its evidence.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import { card, stats, wholeRun } from "page/widgets/card.js";
import { isTerm, term } from "page/widgets/term.js";

/** @import { Json } from "page/data.js" */
/** @import { View } from "page/view.js" */

/** @type {Record<string, string>} */
const TONES = { none: "good", unknown: "caution", critical: "bad", warning: "caution", info: "" };

/** @param {string} limit */
export function limitBadge(limit) {
  return el("span", `badge ${TONES[limit] ?? "bad"}`, term(limit, `limit: ${limit}`));
}

/** @param {Json} finding */
function evidenceOf(finding) {
  return finding.evidence.map((/** @type {Json} */ { name, value, unit }) => ({
    label: name,
    term: isTerm(name) ? name : undefined,
    value: format.inUnit(value, unit),
  }));
}

/** @param {View} view */
export function verdictCard(view) {
  const { verdict, findings } = view.report;
  const note = [limitBadge(verdict.limit), " ", el("span", "badge", term(verdict.confidence)), " ", wholeRun(view)];
  return card({ id: "verdict", title: term("verdict", "Verdict"), note }, el("p", "headline", verdict.summary), stats(evidenceOf(findings[0])));
}
