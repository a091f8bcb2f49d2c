// The table of functions: grouped as the reader chose, and each opening to its callers.
import { functionKey, functionName, invertedTree } from "page/bottom_up/calls.js";
import { el } from "page/dom.js";
import * as format from "page/format.js";
import { Profile } from "page/samples.js";
import * as state from "page/state.js";
import * as column from "page/summary/columns.js";
import { LEVEL_1, nodeTitle, slotsBar } from "page/summary/hardware.js";
import { allThreads, shareBar, wholeRun } from "page/widgets/card.js";
import { chosen, matcher } from "page/widgets/controls.js";
import { table } from "page/widgets/table.js";

/** @import { Call } from "page/bottom_up/calls.js" */
/** @import { Json } from "page/data.js" */
/** @import { View } from "page/view.js" */

const CPU_UNKNOWN = 2 ** 32 - 1;

export const GROUPS = { function: "Function", module: "Module", thread: "Thread", cpu: "CPU" };
const ROWS = 32;

/**
 * @typedef {object} Row a group, a function, or one of its callers
 * @property {string} key
 * @property {string} name
 * @property {Json} [about] its function
 * @property {Json} [counted] whatever has its IPC and top-down
 * @property {boolean} [isCaller]
 * @property {string | number} [note]
 * @property {number} self_samples
 * @property {number} self_pct
 * @property {number} [total_pct]
 * @property {() => Row[]} [below]
 */

/**
 * @param {Profile} profile
 * @param {Call} call
 * @param {number} whole the weight that is 100%
 * @returns {Row[]}
 */
function callerRows(profile, call, whole) {
  return call.next().map((caller) => {
    const about = profile.samples.functions[caller.index];
    const below = caller.hasMore ? () => callerRows(profile, caller, whole) : undefined;
    return { key: functionKey(about), name: about.name, about, isCaller: true, self_samples: caller.samples, self_pct: (100 * caller.weight) / whole, below };
  });
}

/**
 * @param {Profile} profile
 * @param {number} whole
 * @returns {Row[]}
 */
function functionRows(profile, whole) {
  const { nodes, functions } = profile.samples;
  const matches = matcher("search");
  const root = invertedTree(profile);
  const hasCallers = new Uint8Array(functions.length);
  for (let node = 1; node < nodes.parent.length; node++) if (nodes.parent[node] && profile.nodeSelf.samples[node]) hasCallers[nodes.function[node]] = 1;

  const rows = profile.functions(whole).map(({ index, about, self_samples, self_pct, total_pct }) => {
    const callers = () => root.next().flatMap((call) => (call.index === index ? callerRows(profile, call, whole) : []));
    return { key: functionKey(about), name: about.name, about, counted: { ipc: profile.ipc(index), topdown_pct: about.topdown_pct }, self_samples, self_pct, total_pct, below: hasCallers[index] ? callers : undefined };
  });
  return state.get("search") ? rows.filter(({ key }) => matches(key)) : rows;
}

/**
 * @param {Profile} profile
 * @returns {Row[]}
 */
function moduleRows(profile) {
  /** @type {Map<string, Row[]>} */
  const modules = new Map();
  for (const row of functionRows(profile, profile.weight)) {
    const module = row.about?.module;
    modules.set(module, modules.get(module) ?? []).get(module)?.push(row);
  }
  return [...modules].map(([module, rows]) => ({
    key: module,
    name: module || "[unknown]",
    self_samples: rows.reduce((sum, row) => sum + row.self_samples, 0),
    self_pct: rows.reduce((sum, row) => sum + row.self_pct, 0),
    below: () => rows,
  }));
}

/**
 * @param {View} view
 * @param {Profile} profile
 * @param {"tid" | "cpu"} by
 * @returns {Row[]}
 */
function placeRows(view, { samples, filter, weight }, by) {
  const list = by === "tid" ? "threads" : "cpus";
  /** @type {(id: number) => Json | undefined} */
  const countedAt = (id) => {
    const whole = view.report.cpu?.[list]?.find((/** @type {Json} */ place) => place[by] === id);
    return whole && view.isNarrowed ? { ...whole, ipc: view.figures(`cpu.${list}/${id}`).ipc } : whole;
  };
  return [...samples.totalsBy(filter, by)].map(([id, total]) => ({
    key: `${by} ${id}`,
    name: by === "tid" ? view.threadName(id) : id === CPU_UNKNOWN ? "CPU not recorded" : `CPU ${id}`,
    note: by === "tid" ? id : undefined,
    counted: countedAt(id),
    self_samples: total.samples,
    self_pct: (100 * total.weight) / weight,
    below: () => functionRows(new Profile(samples, by === "tid" ? { ...filter, tids: new Set([id]) } : { ...filter, cpu: id }), weight),
  }));
}

/** @param {Row} row */
function showName({ name, about, isCaller, note }) {
  if (!about) return [el("strong", "", name), " ", el("small", "quiet", note)];
  return [isCaller && el("span", { class: "quiet", title: "called by" }, "← "), functionName(about)];
}

/**
 * IPC, and top-down as one bar or a column for each node.
 * @param {View} view
 * @returns {column.Column[]}
 */
function counterColumns(view) {
  const isExpanded = state.get("top-down") === "columns";
  const onclick = () => state.set({ "top-down": isExpanded ? undefined : "columns" });
  const label = isExpanded ? "Show top-down as a bar" : "Show top-down as columns";
  const extra = [wholeRun(view) || allThreads(view), el("button", { class: "expander", "aria-label": label, title: label, "data-focus": "top-down", onclick }, isExpanded ? "«" : "»")];
  const share = (/** @type {string} */ node) => (/** @type {Json} */ row) => row.counted?.topdown_pct?.[node];
  /** @type {column.Column} */
  const ipc = { key: "ipc", title: "IPC", term: "IPC", value: (row) => row.counted?.ipc, show: (value) => format.fixed(value) };
  if (!isExpanded) return [ipc, { key: "top-down", title: "top-down", term: "function top-down", value: share("backend_bound"), show: (_, row) => slotsBar(row.counted.topdown_pct), extra }];
  const nodes = [...Object.keys(LEVEL_1), "memory_bound"];
  return [ipc, ...nodes.map((node, index) => ({ ...column.percent(node, nodeTitle(node).replace(/ bound|ulation| contention/, ""), node), value: share(node), extra: index ? undefined : extra }))];
}

/**
 * @param {View} view
 * @param {Profile} profile
 * @param {Json | undefined} selected the function whose code is shown
 */
export function functionTable(view, profile, selected) {
  const group = chosen("group", GROUPS);
  if (profile.samples.isSummed && (group === "thread" || group === "cpu")) return el("p", "quiet nothing", "So long a range has its stacks summed over all threads and CPUs. Choose one thread, or a few seconds.");
  const rows = group === "function" ? functionRows(profile, profile.weight) : group === "module" ? moduleRows(profile) : placeRows(view, profile, group === "thread" ? "tid" : "cpu");
  if (!rows.length) return el("p", "quiet nothing", "No function matches.");
  /** @type {column.Column[]} */
  const columns = [
    { key: "name", title: group === "function" ? "function" : `${group === "cpu" ? "CPU" : group} and function`, isText: true, isWide: true, show: (_, row) => showName(/** @type {Row} */ (row)) },
    column.columnOf((pct, row) => shareBar(pct, row.isCaller ? "--series-other" : "--series-0"))("self_pct", "self", "self"),
    { ...column.percent("total_pct", "total", "total"), isKept: true },
    column.count("self_samples", "samples", "sample"),
    ...counterColumns(view).map((each) => ({ ...each, isKept: profile.samples.functions.some((counted) => each.value?.({ counted }) !== undefined) })),
    { ...column.text("module", "module", (row) => row.about?.module), isKept: true, show: (module) => el("span", { class: "quiet module", title: module }, module) },
  ];
  return table({
    id: "functions",
    rows: /** @type {Json[]} */ (rows),
    columns: group === "module" ? columns.slice(0, -1) : columns,
    sort: "self_pct",
    limit: ROWS,
    rowKey: (row) => row.key,
    children: (row) => row.below,
    isChosen: (row) => Boolean(row.about) && row.about === selected,
    onChoose: (row) => (row.about ? state.set({ function: row.key }, { isStep: false }) : false),
  });
}
