// The verdict, the phases' own, and the other findings. Each leads to its evidence.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import * as state from "page/state.js";
import * as column from "page/summary/columns.js";
import { cardFor } from "page/summary/evidence.js";
import { card, stats, wholeRun } from "page/widgets/card.js";
import { table } from "page/widgets/table.js";
import { isTerm, maybeTerm, term } from "page/widgets/term.js";

/** @import { Json } from "page/data.js" */
/** @import { View } from "page/view.js" */

/** @type {Record<string, string>} */
const TONES = { none: "good", unknown: "caution", critical: "bad", warning: "caution", info: "" };

/**
 * A thread's id is a name, and no quantity.
 * @param {string} name
 * @param {number} value
 * @param {string} unit
 */
function evidenceText(name, value, unit) {
  return name === "tid" ? String(value) : format.inUnit(value, unit);
}

/** @param {string} limit */
export function limitBadge(limit) {
  return el("span", `badge ${TONES[limit] ?? "bad"}`, maybeTerm(limit, `limit: ${limit}`));
}

/**
 * @param {Json} finding
 * @param {HTMLElement[]} cards
 */
function evidenceLink(finding, cards) {
  const target = cardFor(finding, cards);
  const onclick = () => state.get("at") === target.id && target.scrollIntoView();
  return target && el("a", { class: "evidence", href: state.link({ at: target.id }), onclick }, `Evidence: ${target.querySelector("h2")?.textContent} ↓`);
}

/**
 * @param {string} label
 * @param {string | undefined} text
 */
export function remark(label, text) {
  return text ? [el("dt", "", label), el("dd", "", text)] : [];
}

/**
 * The phase that holds the whole range, give or take the bucket that an edge was snapped to.
 * @param {View} view
 * @returns {Json | undefined}
 */
function phaseShown(view) {
  if (!view.isNarrowed) return undefined;
  return view.report.phases?.find((/** @type {Json} */ phase) => {
    const { first, end } = view.data.snap(phase.from_s, phase.to_s);
    return first <= view.range.first && view.range.end <= end;
  });
}

/**
 * @param {View} view
 * @param {HTMLElement[]} cards that may hold the evidence
 */
export function verdictCard(view, cards) {
  const { verdict, findings } = view.report;
  const phase = phaseShown(view);
  const scope = view.isZoomed && !view.isNarrowed ? el("span", "badge", format.span(view.from, view.to)) : wholeRun(view);
  const badges = el("span", "badges", limitBadge(verdict.limit), el("span", "badge", term(verdict.confidence)), scope);
  const evidence = findings[0].evidence.map((/** @type {Json} */ { name, value, unit }) => ({
    label: name,
    term: isTerm(name) ? name : undefined,
    value: evidenceText(name, value, unit),
  }));
  const element = card(
    { id: "verdict", title: term("verdict", "Verdict"), note: badges, tools: evidenceLink(findings[0], cards) },
    el("p", "headline", verdict.summary),
    stats(evidence),
    el("dl", "remarks", remark("Next step", verdict.next_step), remark("Ruled out", verdict.ruled_out?.join("; "))),
    phase &&
      el(
        "div",
        "in-phase",
        el("div", "badges", el("h3", "", `In this phase, ${format.span(phase.from_s, phase.to_s)}`), limitBadge(phase.verdict.limit)),
        el("p", "", phase.verdict.summary),
        el("p", "quiet", phase.verdict.next_step),
      ),
  );
  element.classList.add(TONES[verdict.limit] ?? "bad");
  return element;
}

/**
 * @param {Json} finding
 * @param {HTMLElement[]} cards
 */
function findingItem(finding, cards) {
  const figures = finding.evidence.map((/** @type {Json} */ { name, value, unit }) =>
    el("span", "", maybeTerm(name), " ", el("b", "", evidenceText(name, value, unit))),
  );
  return el(
    "li",
    { "data-finding": finding.id },
    el("span", `badge ${TONES[finding.severity]}`, finding.severity),
    el(
      "div",
      "",
      el("p", "", finding.summary),
      finding.advice && el("p", "quiet", finding.advice),
      el("p", "figures", term(finding.confidence), figures, evidenceLink(finding, cards)),
    ),
  );
}

/**
 * The gravest come first, and the rest wait behind a button.
 * @param {View} view
 * @param {HTMLElement[]} cards
 */
export function findingsCard(view, cards) {
  /** @type {Json[]} */
  const all = view.report.findings.slice(1);
  const showsAll = state.isUnfolded("findings") || all.length <= 4;
  const shown = showsAll ? all : all.filter(({ severity }, index) => index < 3 || severity === "critical");
  const more = el("button", { class: "link", onclick: () => state.unfold(true, "findings") }, `Show ${all.length - shown.length} more`);
  return (
    all.length > 0 &&
    card(
      { id: "findings", title: term("finding", "Other findings"), note: wholeRun(view) },
      el("ul", "findings", shown.map((finding) => findingItem(finding, cards))),
      shown.length < all.length && el("div", "", more),
    )
  );
}

/** @param {View} view */
export function phasesCard(view) {
  const { phases } = view.run.report;
  const shown = phaseShown(view);
  if (!phases) return false;
  return card(
    { id: "phases", title: term("phase", "Phases"), note: "Choose one to zoom to it." },
    table({
      id: "phases",
      rows: /** @type {Json[]} */ (phases),
      rowKey: (phase) => phase.from_s,
      isChosen: (phase) => phase === shown,
      onChoose: (phase) => state.set(phase === shown ? { from: undefined, to: undefined } : view.zoomTo(phase.from_s, phase.to_s)),
      columns: [
        { ...column.text("from_s", "time"), show: (_, phase) => format.span(phase.from_s, phase.to_s) },
        column.text("label", "phase"),
        { ...column.text("limit", "verdict", (phase) => phase.verdict.limit), show: limitBadge },
        { ...column.text("summary", "", (phase) => phase.verdict.summary), isWide: true, show: (summary) => el("span", { title: summary }, summary) },
        column.pps("rx_pps", "received", "rx"),
        column.loss(column.pps("lost_pps", "lost")),
        column.perSecond("calls_per_s", "calls", "call rate"),
        column.columnOf((cpus) => format.fixed(cpus))("cpus", "CPUs"),
      ],
    }),
  );
}
