// The folder: its recordings, and the form that makes another.
import { el, redraw } from "page/dom.js";
import * as format from "page/format.js";
import { recordForm } from "page/served/form.js";
import { alert, drawFrame } from "page/served/frame.js";
import { isRunning, jobOf, length, progress, stateBadge, stateOf, stopButton } from "page/served/job.js";
import { addressOf, ask, messageOf, repeat, untilReleased } from "page/served/server.js";
import * as state from "page/state.js";
import { card, cards } from "page/widgets/card.js";
import { matcher, searchBox } from "page/widgets/controls.js";
import { table } from "page/widgets/table.js";
import { hideTip } from "page/widgets/tooltip.js";

/** @import { Json } from "page/data.js" */

const FIRST_ROWS = 50;
const POLL_MS = 500;

/** @param {number} unixSeconds */
function date(unixSeconds) {
  return new Date(unixSeconds * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** @param {string} text */
function newButton(text) {
  return el("a", { class: "button primary", href: state.link({ tab: "new" }) }, text);
}

/**
 * Its row opens the file too, but only a link can do so in a new tab.
 * @param {Json} file
 */
function linkTo(file) {
  const onclick = (/** @type {Event} */ event) => event.stopPropagation();
  return el("a", { class: "file-name", href: addressOf(file), title: file.name, tabindex: -1, onclick }, file.name);
}

/**
 * @param {Json[]} files
 * @param {Json[]} jobs
 */
function recordingsCard(files, jobs) {
  const matches = matcher("find");
  const rows = files.filter(({ name, command, hostname }) => matches([name, command, hostname].join(" ")));
  const hasHosts = new Set(files.flatMap(({ hostname }) => hostname ?? [])).size > 1;
  /** @type {import("page/widgets/table.js").Column<Json>[]} */
  const columns = [
    { key: "name", title: "name", isText: true, show: (_, file) => linkTo(file) },
    { key: "command", title: "command", isText: true, isWide: true, isKept: true, show: (command) => el("span", { class: "code", title: command }, command) },
    { key: "hostname", title: "host", isText: true, value: (file) => (hasHosts ? file.hostname : undefined) },
    { key: "unix_time_s", title: "started", show: date },
    { key: "duration_s", title: "length", show: length },
    { key: "size_bytes", title: "size", show: (bytes) => format.scaled(bytes, "B") },
    { key: "state", title: "state", isText: true, value: (file) => stateOf(file, jobOf(jobs, file.path, file)), show: (_, file) => stateBadge(file, jobOf(jobs, file.path, file)) },
  ];
  const onChoose = (/** @type {Json} */ file) => location.assign(addressOf(file));
  return card(
    { id: "recordings", title: "Recordings", note: format.counted(files.length, "file"), tools: [searchBox("find", "Filter"), newButton("New recording")] },
    rows.length ? table({ id: "recordings", columns, rows, sort: "unix_time_s", limit: FIRST_ROWS, rowKey: (file) => file.path, onChoose }) : el("p", "quiet", "None matches the filter."),
  );
}

function noRecordings() {
  const text = "Make one from here, or run 'whystall record' in this folder: it will appear as soon as it starts.";
  return el("div", "empty", el("h2", "", "No recordings yet"), el("p", "", text), el("p", "", newButton("New recording")));
}

class FolderPage {
  #header = el("header");
  #main = el("main", "folder");
  /** @type {Json | undefined} */
  #folder;
  /** @type {Json} */
  #jobs = { jobs: [] };
  #problem = "";
  #seen = "";
  /** @type {HTMLElement | undefined} built once, since it holds what was typed */
  #form;

  constructor() {
    document.body.append(this.#header, this.#main);
    state.onChange(() => this.#draw());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#draw());
    this.#draw();
  }

  async refresh() {
    try {
      [this.#folder, this.#jobs] = await Promise.all([ask("recordings"), ask("jobs")]);
      this.#problem = "";
    } catch (error) {
      this.#problem = messageOf(error);
    }
    if (this.#folder?.is_one_file && this.#folder.recordings.length) {
      location.replace(`${addressOf(this.#folder.recordings[0]).split("#")[0]}${location.hash}`);
      return true;
    }
    const seen = JSON.stringify([this.#folder, this.#jobs, this.#problem]);
    await untilReleased();
    if (seen !== this.#seen) this.#draw();
    this.#seen = seen;
    return false;
  }

  /** @param {Json[]} files */
  #runningCard(files) {
    const onError = (/** @type {unknown} */ error) => ((this.#problem = messageOf(error)), this.#draw());
    const lines = this.#jobs.jobs.filter(isRunning).map((/** @type {Json} */ job) => {
      const file = files.find(({ path }) => path === job.path);
      const link = el("a", { class: "file-name", href: addressOf(job), "data-focus": `job ${job.id}` }, job.name);
      return el("div", "line", link, stateBadge(file, job), progress(file, job), el("span", "busy"), stopButton(job, onError));
    });
    return lines.length > 0 && card({ id: "running", title: "Started from here" }, lines);
  }

  #draw() {
    const isForm = state.get("tab") === "new";
    const files = this.#folder?.recordings;
    /** @type {(title: string, tab?: string) => HTMLElement} */
    const tabLink = (title, tab) => el("a", { href: state.link({ tab }), "aria-current": isForm === Boolean(tab) ? "page" : undefined, "data-focus": title }, title);

    document.title = `${isForm ? "New recording" : "Recordings"} – whystall`;
    drawFrame(this.#header, el("nav", { "aria-label": "Views" }, tabLink("Recordings"), tabLink("New recording", "new")), el("h1", "code", this.#folder?.folder));
    if (isForm && this.#form?.isConnected) return;
    hideTip();
    if (isForm && files) return redraw(this.#main, (this.#form ??= recordForm(this.#jobs.working_folder)));
    const list = files && [this.#runningCard(files), files.length ? recordingsCard(files, this.#jobs.jobs) : noRecordings()];
    redraw(this.#main, cards(alert(this.#problem), list));
  }
}

export function openFolder() {
  const page = new FolderPage();
  return repeat(() => POLL_MS, () => page.refresh());
}
