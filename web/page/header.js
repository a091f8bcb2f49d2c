// The bar above the views: what was recorded, the tabs, the filters in force, and the theme.
import { el, svg } from "page/dom.js";
import * as format from "page/format.js";
import { hostChoice } from "page/hosts.js";
import * as state from "page/state.js";
import { withTip } from "page/widgets/tooltip.js";

/** @import { Json } from "page/data.js" */
/** @import { Tab } from "page/tabs.js" */
/** @import { View } from "page/view.js" */

/** @param {Json} report */
function describeRun({ run, machine }) {
  const started = run.unix_time_s && new Date(run.unix_time_s * 1000);
  return [
    run.duration_s > 0 && format.seconds(run.duration_s),
    machine?.hostname,
    started && started.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }),
  ].filter(Boolean);
}

/**
 * @param {string} text
 * @param {state.Changes} undo
 */
function chip(text, undo) {
  const attributes = { class: "chip", "aria-label": `Clear the filter: ${text}`, onclick: () => state.set(undo) };
  return el("button", attributes, el("span", "", text), el("span", { "aria-hidden": true }, "×"));
}

/** @param {View} view */
function filters(view) {
  const tids = [...(view.tids ?? [])];
  return el(
    "div",
    { class: "filters", role: "status" },
    view.isZoomed && chip(format.span(view.from, view.to), { from: undefined, to: undefined }),
    tids.length > 0 && chip(tids.length > 1 ? `${tids.length} threads` : view.threadName(tids[0]), { threads: undefined }),
  );
}

export function isDark() {
  const theme = state.get("theme");
  return theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}

export function themeButton() {
  const next = isDark() ? "light" : "dark";
  const icon = svg(
    "svg",
    { viewBox: "0 0 16 16", width: 16, height: 16, "aria-hidden": true },
    svg("circle", { cx: 8, cy: 8, r: 6, fill: "none", stroke: "currentColor", "stroke-width": 1.5 }),
    svg("path", { d: "M8 2a6 6 0 0 1 0 12z", fill: "currentColor" }),
  );
  const onclick = () => state.set({ theme: next }, { isStep: false });
  return el("button", { class: "plain", "aria-label": `Use the ${next} theme`, "data-focus": "theme", onclick }, icon);
}

export function logo() {
  const bars = [[1, 7], [5, 12], [9, 3], [13, 10]].map(([x, height], index) =>
    svg("rect", { x, y: 14 - height, width: 3, height, rx: 1, fill: `var(${index === 2 ? "--bad" : "--accent"})` }),
  );
  return el("span", "logo", svg("svg", { viewBox: "0 0 17 16", width: 17, height: 16, "aria-hidden": true }, bars), "whystall");
}

/**
 * @param {View} view
 * @param {Tab[]} tabs
 * @param {Tab} shown
 */
export function header(view, tabs, shown) {
  const { report } = view.run;
  const command = report.run.command ?? "";
  const withoutFolders = command.replace(/(^|\s)\.{0,2}\/\S*\/(?=\S)/g, "$1");
  const links = tabs.map((tab) =>
    el(
      "a",
      {
        href: state.link({ tab: tab === tabs[0] ? undefined : tab.id, at: undefined }),
        class: tab.hasData?.(view.run) === false && "no-data",
        "aria-current": tab === shown ? "page" : undefined,
        "data-focus": `tab ${tab.id}`,
      },
      tab.title,
    ),
  );
  return [
    logo(),
    el("nav", { "aria-label": "Views" }, links),
    hostChoice(view.run),
    filters(view),
    el("div", "run", withTip(el("h1", "code", withoutFolders), () => el("div", "code", command)), el("span", "", describeRun(report).join(" · "))),
    themeButton(),
  ];
}
