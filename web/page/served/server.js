// Asking the server. Paths are relative to the page's address, which holds the token.
import { clamp } from "page/dom.js";
import * as state from "page/state.js";

/** @import { Json } from "page/data.js" */

/** So that following a large recording takes only a share of a CPU. */
const REST_PER_WORK = 3;
/** A step also seems long if the laptop slept during it. */
const MOST_REST_MS = 30000;
/** For what the page can see by itself. */
export const GLANCE_MS = 50;

/**
 * @param {string} path
 * @param {RequestInit} [options]
 * @throws {Error} with a sentence for the reader
 */
export async function request(path, options) {
  // Without a referrer, some browsers give their origin as "null".
  const response = await fetch(path, { ...options, referrerPolicy: "same-origin" }).catch(() => {
    throw new Error("The server does not answer. If it was started again, open its new address.");
  });
  if (response.ok) return response;
  const { error, remedy } = await response.json().catch(() => ({ error: response.statusText }));
  throw new Error(sentence([error, remedy].filter(Boolean).join("; ")));
}

/**
 * @param {string} path
 * @param {Json} [body] to post
 * @returns {Promise<Json>}
 */
export async function ask(path, body) {
  return (await request(path, body && { method: "POST", body: JSON.stringify(body) })).json();
}

/** @param {string} message as whystall prints them */
export function sentence(message) {
  // A file's name or an option at the start keeps its case.
  return `${message.replace(/^[a-z]+(?= )/, (word) => word[0].toUpperCase() + word.slice(1))}.`;
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** @param {number} ms */
function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/**
 * It is cut short when the reader leaves or comes back.
 * @param {number} ms
 */
async function rest(ms) {
  const over = new AbortController();
  await Promise.race([sleep(ms), new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { signal: over.signal }))]);
  over.abort();
}

/** Time spent waiting for the reader, which is no work to rest from. */
let heldMs = 0;

/** @param {() => unknown} condition */
export async function holdWhile(condition) {
  for (; condition(); heldMs += GLANCE_MS) await sleep(GLANCE_MS);
}

/** Drawing between a press and its release would lose the click or the drag. */
export function untilReleased() {
  return holdWhile(() => document.querySelector(":active"));
}

/**
 * Takes a step again and again while the page is in sight, until one returns true.
 * @param {() => number} restMs at least, between two
 * @param {() => Promise<boolean | void>} step
 */
export async function repeat(restMs, step) {
  for (;;) {
    const start = performance.now() - heldMs;
    if (await step()) return;
    await rest(clamp(REST_PER_WORK * (performance.now() - heldMs - start), restMs(), MOST_REST_MS));
    while (document.hidden) await rest(MOST_REST_MS);
  }
}

/**
 * The address of a recording's page, or of the folder's. The theme comes along.
 * @param {Json} [item] a recording or a job
 * @param {string} [tab]
 */
export function addressOf(item, tab) {
  const kept = Object.entries({ tab, theme: state.get("theme") }).flatMap(([key, value]) => (value ? `${key}=${value}` : []));
  return `./${item ? item.path.replace("recordings/", "?open=") : ""}${kept.length ? "#" : ""}${kept.join("&")}`;
}
