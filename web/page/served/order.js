// What the form says, as the body of a request to record. Its keys are options of `whystall record`.
import { wordsOf } from "page/served/words.js";

/** @import { Json } from "page/data.js" */

/** Timing calls turns sampling off unless a rate is given. */
const HZ_BESIDE_CALLS = 997;

/**
 * @param {FormData} form without what is disabled
 * @returns {Json}
 * @throws {Error} if a quote is not closed
 */
export function orderOf(form) {
  const text = (/** @type {string} */ name) => String(form.get(name) ?? "").trim() || undefined;
  const list = (/** @type {string} */ name) => text(name)?.split(/[\s,]+/).filter(Boolean);
  const words = (/** @type {string} */ name) => (form.has(name) ? wordsOf(String(form.get(name))) : undefined);
  const isMachine = form.get("target") === "machine";
  const rate = text("frequency") ?? (form.has("calls") ? HZ_BESIDE_CALLS : undefined);
  return {
    duration: text("duration"),
    command: words("command"),
    pid: list("pid"),
    cpus: text("cpus"),
    all: isMachine && !text("cpus") && !list("nic"),
    frequency: form.has("sampling") ? rate : 0,
    probes: isMachine && form.has("polls"),
    "no-probes": !form.has("polls"),
    topdown: form.has("counters") ? text("topdown") : 0,
    drill: form.has("drill"),
    call: words("call"),
    threshold: text("threshold"),
    nic: list("nic"),
    event: words("event"),
    peak: form.has("peak"),
    name: text("name"),
    ssh: list("ssh"),
    sudo: form.has("sudo"),
  };
}
