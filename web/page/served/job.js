// What both pages show of a recording's state, and of the job that makes it.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import { ask } from "page/served/server.js";
import { withTip } from "page/widgets/tooltip.js";

/** @import { Json } from "page/data.js" */

/** @type {Record<string, [string, string]>} a tone, and what it means */
const STATES = {
  starting: ["live", "The recorder is getting ready."],
  recording: ["live", "It is being written now."],
  stopping: ["live", "The recorder is finishing, and ending any program that it launched."],
  complete: ["", "The recorder finished it."],
  incomplete: ["caution", "Its recorder was killed, the disk filled or the file was cut. What was written before that is all there."],
  unreadable: ["bad", "It cannot be opened."],
  failed: ["bad", "The recorder failed."],
};

/** @param {Json | undefined} job */
export function isRunning(job) {
  return job?.state === "recording" || job?.state === "stopping";
}

/**
 * One that has ended says nothing of a file that was made or changed after it.
 * @param {Json[]} jobs
 * @param {string} path
 * @param {Json | undefined} file
 */
export function jobOf(jobs, path, file) {
  const job = jobs.filter((each) => each.path === path).at(-1);
  return !file || isRunning(job) || job?.stamp === file.stamp ? job : undefined;
}

/**
 * A job knows better than its file does, until it has finished.
 * @param {Json | undefined} file
 * @param {Json | undefined} job
 * @returns {string}
 */
export function stateOf(file, job) {
  if (!job || job.state === "finished") return file?.state;
  if (job.state !== "recording") return job.state;
  return file?.state === "complete" ? "stopping" : file?.duration_s ? "recording" : "starting";
}

/**
 * @param {Json | undefined} file
 * @param {Json | undefined} job
 */
export function stateBadge(file, job) {
  const name = stateOf(file, job);
  const [tone, meaning] = STATES[name];
  return withTip(el("span", `badge state ${tone}`, name), () => el("p", "", (name === "unreadable" && file?.error) || meaning));
}

/** @param {number} seconds */
export function length(seconds) {
  if (seconds < 100) return `${format.fixed(seconds, 1)} s`;
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  return hours ? `${hours} h ${minutes} min` : `${minutes} min ${Math.floor(seconds % 60)} s`;
}

/**
 * @param {Json | undefined} file
 * @param {Json | undefined} job
 */
export function progress(file, job) {
  const [done, planned] = [file?.duration_s ?? 0, job?.duration_s];
  return el(
    "span",
    "progress",
    planned && el("progress", { value: done, max: planned, "aria-label": "Recorded so far" }),
    el("span", "", length(done), planned && el("span", "quiet", ` of ${length(planned).replace(/\.0| 0 \w+$/, "")}`)),
  );
}

/**
 * @param {Json} job
 * @param {(error: unknown) => void} onError
 */
export function stopButton(job, onError) {
  // A second stop kills a launched program, which a double click must not do.
  const onclick = (/** @type {MouseEvent} */ { detail }) => detail > 1 || ask(`jobs/${job.id}/stop`, {}).catch(onError);
  const attributes = { class: "button stop", "data-focus": `stop ${job.id}`, onclick };
  return el("button", attributes, job.state === "stopping" ? "Stop now" : "Stop");
}

/**
 * The end of what the recorder and its program printed, without a terminal's codes.
 * @param {Json} job
 */
export function outputOf(job) {
  const text = job.output.replace(/\p{Cc}(?<!\s)\[[\d;?]*[A-Za-z]/gu, "").trim();
  const attributes = { class: "output code", tabindex: 0, "aria-label": "Output", "data-scroll": "output" };
  return el("div", attributes, el("pre", "", el("span", "quiet", `$ ${job.command}\n`), text));
}
