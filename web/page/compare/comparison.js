// The one tab of `diff --html`: the outcome first, then what moved.
import { SIDES, TONES, figuresCard, functionsCard, leadCard } from "page/compare/changes.js";
import { flameCard } from "page/compare/flame.js";
import { el } from "page/dom.js";
import * as format from "page/format.js";
import * as column from "page/summary/columns.js";
import { limitBadge, remark } from "page/summary/verdict.js";
import { card, cards } from "page/widgets/card.js";
import { table } from "page/widgets/table.js";
import { term } from "page/widgets/term.js";

/** @import { Json } from "page/data.js" */

/** @param {Json} diff */
function outcomeCard({ verdict, gates }) {
  const tone = TONES[verdict.outcome];
  const badges = el("span", "badges", el("span", `badge ${tone}`, term("outcome", verdict.outcome)), verdict.outcome !== "unknown" && el("span", "badge", term(verdict.confidence)));
  const element = card(
    { id: "verdict", title: term("verdict", "Verdict"), note: badges },
    el("p", "headline", verdict.summary),
    el(
      "dl",
      "remarks",
      verdict.caveats.map((/** @type {string} */ caveat) => remark("Mind", caveat)),
      remark("Next step", verdict.next_step),
      gates.map((/** @type {Json} */ { gate, result, why }) => remark(`Gate ${result}`, `${gate}: ${why}.`)),
    ),
  );
  element.classList.add(tone);
  return element;
}

/** @param {Json} diff */
function runsCard(diff) {
  const sides = SIDES.flatMap(({ name }) => {
    const { input, from_s: from, duration_s: duration, limit, summary } = diff[name];
    const heading = el("div", "badges", el("span", "code", input), duration > 0 && el("span", "quiet", format.span(from, from + duration)), limitBadge(limit));
    return [el("dt", "", name), el("dd", "", heading, el("p", "quiet", summary))];
  });
  return card({ id: "runs", title: "Runs", isHalf: true }, el("dl", "facts", sides));
}

/** @param {Json} diff */
function setupCard({ setup }) {
  const name = column.text("name", "setting", (change) => [change.subject, change.name].filter(Boolean).join(": "));
  return setup.length > 0 && card({ id: "setup", title: "Differences in the set-up" }, table({ id: "setup", rows: setup, columns: [name, column.text("before", "before"), column.text("after", "after")] }));
}

/** @type {import("page/tabs.js").Tab} */
export const comparison = {
  id: "comparison",
  title: "Comparison",
  draw: ({ run }) => cards([outcomeCard, leadCard, runsCard, setupCard, figuresCard, flameCard, functionsCard].map((draw) => draw(run.root.diff))),
  applies: ({ root }) => Boolean(root.diff),
};
