// The list of the server's processes, from which one is picked.
import { el, redraw } from "page/dom.js";
import * as format from "page/format.js";
import { alert } from "page/served/frame.js";
import { ask, messageOf } from "page/served/server.js";
import * as state from "page/state.js";
import { matcher, searchBox } from "page/widgets/controls.js";
import { table } from "page/widgets/table.js";

/** @import { Json } from "page/data.js" */

const FIRST_ROWS = 30;

/** @type {import("page/widgets/table.js").Column<Json>[]} */
const COLUMNS = [
  { key: "pid", title: "pid", show: String },
  { key: "name", title: "name", isText: true, show: (name, process) => [name, " ", process.is_dpdk && el("span", "badge good", "DPDK")] },
  { key: "user", title: "user", isText: true },
  { key: "cpu_pct", title: "mean CPU", show: (pct) => `${format.count(pct)}%` },
  { key: "threads", title: "threads" },
  { key: "command", title: "command", isText: true, isWide: true, show: (command) => el("span", { class: "code", title: command }, command) },
];

export class Picker {
  element = el("div", "processes");
  /** @type {Json[] | undefined} */
  #processes;
  #problem = "";

  /** @param {HTMLInputElement} field that takes the id */
  constructor(field) {
    const refresh = el("button", { type: "button", class: "button", onclick: () => this.refresh() }, "Refresh");
    this.field = field;
    this.tools = el("span", "tools", searchBox("process", "Filter"), refresh);
    // Enter in the filter would otherwise submit the form.
    this.tools.addEventListener("keydown", (event) => event.key === "Enter" && event.target !== refresh && event.preventDefault());
    field.addEventListener("input", () => this.#draw());
    state.onChange(() => this.#draw());
  }

  async refresh() {
    try {
      this.#processes = (await ask("processes")).processes;
      this.#problem = "";
    } catch (error) {
      this.#problem = messageOf(error);
    }
    this.#draw();
  }

  #draw() {
    const matches = matcher("process");
    const rows = this.#processes?.filter(({ pid, name, command }) => matches([pid, name, command].join(" ")));
    const onChoose = (/** @type {Json} */ { pid }) => {
      this.field.value = pid;
      this.field.dispatchEvent(new Event("input", { bubbles: true }));
    };
    const isChosen = (/** @type {Json} */ { pid }) => this.field.value.split(/[ ,]/).includes(String(pid));
    const list = rows?.length ? table({ id: "processes", columns: COLUMNS, rows, limit: FIRST_ROWS, rowKey: ({ pid }) => pid, onChoose, isChosen }) : el("p", "quiet", rows && "None matches the filter.");
    redraw(this.element, alert(this.#problem) ?? list);
    for (const button of this.element.querySelectorAll("button")) button.type = "button";
  }
}
