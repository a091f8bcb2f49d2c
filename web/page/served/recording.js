// One recording: the report's page, a bar with its state, and following it as it grows.
import { start } from "page/app.js";
import { el, redraw } from "page/dom.js";
import * as format from "page/format.js";
import { alert, drawFrame } from "page/served/frame.js";
import { isRunning, jobOf, outputOf, progress, stateBadge, stateOf, stopButton } from "page/served/job.js";
import { GLANCE_MS, addressOf, ask, holdWhile, messageOf, repeat, sentence, untilReleased } from "page/served/server.js";
import { Snapshot } from "page/served/source.js";
import * as state from "page/state.js";
import { selection } from "page/view.js";

/** @import { Json } from "page/data.js" */

const POLL_MS = 250;
/** Once it has ended, the file may still be replaced, as by another `record -o`. */
const ENDED_POLL_MS = 2000;
/** Less than this of a run in progress has nothing to show. */
const LEAST_SECONDS = 0.3;
/** How long new figures wait for a reader who points at something or has selected text. */
const MOST_HOLD_MS = 5000;

function isReading() {
  return document.querySelector("#tooltip:not([hidden])") || !getSelection()?.isCollapsed;
}

class RecordingPage {
  #bar = el("section", { id: "served", "aria-label": "Recording" });
  /** These two stand in until there is a report. */
  #header = el("header");
  #main = el("main");
  /** @type {Awaited<ReturnType<typeof start>>} */
  #app;
  /** @type {Snapshot | undefined} */
  #snapshot;
  /** @type {Json | undefined} */
  #folder;
  /** @type {Json | undefined} */
  #file;
  /** @type {Json | undefined} */
  #job;
  #readStamp = "";
  #isPaused = false;
  /** @type {boolean | undefined} until the reader chooses */
  #showsOutput;
  #askProblem = "";
  #readProblem = "";

  /** @param {string} path */
  constructor(path) {
    this.path = path;
    document.body.append(this.#header, this.#bar, this.#main);
    state.onChange(() => {
      this.#snapshot?.dropStale();
      this.#draw();
    });
    this.#draw();
  }

  get #isLive() {
    return isRunning(this.#job) || stateOf(this.#file, this.#job) === "recording";
  }

  /** The state is asked apart from the report, which may take long. */
  follow() {
    repeat(() => (this.#isLive ? POLL_MS : ENDED_POLL_MS), () => this.#askState());
    repeat(() => GLANCE_MS, () => this.#read());
  }

  async #askState() {
    const before = this.#asText;
    try {
      // In this order, so that the file is as new as the job says.
      const { jobs } = await ask("jobs");
      this.#folder = await ask("recordings");
      this.#file = this.#folder.recordings.find((/** @type {Json} */ { path }) => path === this.path);
      this.#job = jobOf(jobs, this.path, this.#file);
      this.#askProblem = "";
    } catch (error) {
      this.#askProblem = messageOf(error);
    }
    await untilReleased();
    if (this.#asText !== before) this.#draw();
  }

  get #asText() {
    return JSON.stringify([this.#folder?.is_one_file, this.#file, this.#job, this.#askProblem]);
  }

  get #hasNews() {
    const file = this.#file;
    if (!file || file.state === "unreadable" || file.stamp === this.#readStamp) return false;
    return !this.#isLive || (!this.#isPaused && file.duration_s >= LEAST_SECONDS);
  }

  async #read() {
    if (!this.#hasNews) return;
    this.#readStamp = this.#file?.stamp;
    try {
      await this.#show(new Snapshot(this.path, await Snapshot.fetch(this.path, ""), () => this.#draw()));
      this.#readProblem = "";
    } catch (error) {
      this.#readProblem = messageOf(error);
    }
    this.#draw();
  }

  /** @param {Snapshot} snapshot */
  async #show(snapshot) {
    // With the selection's detail at hand, the whole run's figures never flash up in its place.
    if (["from", "to", "threads"].some(state.get)) await snapshot.detail(selection());
    const until = performance.now() + MOST_HOLD_MS;
    await holdWhile(() => isReading() && performance.now() < until);
    await untilReleased();
    if (this.#isPaused && this.#isLive) {
      this.#readStamp = "";
      return;
    }
    this.#snapshot = snapshot;
    if (this.#app) return this.#app.show(snapshot.run);
    this.#header.remove();
    this.#main.remove();
    this.#app = await start({ load: async () => snapshot.run, detail: async (selected) => this.#snapshot?.detail(selected) });
    document.querySelector("header")?.after(this.#bar);
  }

  /** Why the job failed, or how its program did. */
  get #jobProblem() {
    const job = this.#job;
    if (job?.state === "failed") return job.messages.map(sentence).join(" ") || `The recorder ended early: ${job.signal ?? `exit status ${job.exit_status}`}.`;
    return job?.exit_status ? `The program exited with status ${job.exit_status}.` : "";
  }

  /**
   * @param {string} text
   * @param {boolean} isDown
   * @param {() => void} toggle
   */
  #toggle(text, isDown, toggle) {
    const onclick = () => (toggle(), this.#draw());
    return el("button", { class: "button", "aria-pressed": isDown, "data-focus": text, onclick }, text);
  }

  #drawBar() {
    const [file, job, isLive] = [this.#file, this.#job, this.#isLive];
    const showsOutput = this.#showsOutput ?? Boolean(this.#jobProblem && (this.#app || !job?.messages.length));
    const problem = this.#app ? this.#askProblem || (!file && "The file has been moved or deleted.") || this.#readProblem || this.#snapshot?.problem || this.#jobProblem : "";
    const onError = (/** @type {unknown} */ error) => ((this.#askProblem = messageOf(error)), this.#draw());
    const line = el(
      "div",
      "line",
      this.#folder?.is_one_file === false && [el("a", { href: addressOf(), "data-focus": "folder" }, "Recordings"), el("span", "quiet", "/")],
      el("b", "file-name", file?.name ?? job?.name),
      (file || job) && stateOf(file, job) && stateBadge(file, job),
      isLive && progress(file, job),
      file && el("span", "quiet", isLive && "· ", format.scaled(file.size_bytes, "B")),
      el("span", { class: "busy quiet", role: "status" }, this.#snapshot?.isBusy && "Analysing the selection…"),
      isLive && this.#app && this.#toggle("Pause view", this.#isPaused, () => (this.#isPaused = !this.#isPaused)),
      job && this.#toggle("Output", showsOutput, () => (this.#showsOutput = !showsOutput)),
      job && isRunning(job) && stopButton(job, onError),
    );
    redraw(this.#bar, line, alert(problem), job && showsOutput && outputOf(job));
  }

  /** @returns {[string, string]} */
  get #whyNoReport() {
    const [file, job] = [this.#file, this.#job];
    if (this.#askProblem || this.#readProblem) return ["The recording cannot be shown", this.#askProblem || this.#readProblem];
    if (job?.state === "failed") return ["The recording failed", this.#jobProblem];
    if (job?.state === "finished" && !job.stamp) return ["Nothing was recorded", "It was stopped before it had begun."];
    if (this.#isLive) return ["Waiting for the first figures…", job?.messages.map(sentence).join(" ") ?? ""];
    if (file?.error) return ["The recording cannot be read", sentence([file.error, file.remedy].filter(Boolean).join("; "))];
    return file || !this.#folder ? ["Reading the recording…", ""] : ["There is no such recording", "It may have been moved or deleted."];
  }

  #draw() {
    this.#drawBar();
    if (this.#snapshot) return;
    const [title, text] = this.#whyNoReport;
    const retry = this.#job?.state === "failed" && el("p", "", el("a", { href: addressOf(undefined, "new") }, "← Change the form and try again"));
    drawFrame(this.#header, null, null);
    redraw(this.#main, el("div", "empty", el("h2", "", title), el("p", "", text), retry));
  }
}

/** @param {string} path */
export function openRecording(path) {
  new RecordingPage(path).follow();
}
