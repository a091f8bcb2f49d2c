// The one owner of what the reader has chosen. It lives in the URL, so that a link or the Back
// button brings the same view. Any module may have keys of its own.

/** @typedef {Record<string, string | number | undefined>} Changes undefined or "" removes a key */

let chosen = new URLSearchParams(location.hash.slice(1));
/** @type {(() => void)[]} */
const listeners = [];
/** Rows that are unfolded. They would make a URL too long to send. */
const unfolded = new Set();

function tell() {
  for (const listener of listeners) listener();
}

/** @param {() => void} listener */
export function onChange(listener) {
  listeners.push(listener);
}

/** @param {string} key */
export function get(key) {
  return chosen.get(key) ?? undefined;
}

/**
 * @param {string} key
 * @returns {number | undefined}
 */
export function getNumber(key) {
  const value = Number(get(key) || NaN);
  return Number.isFinite(value) ? value : undefined;
}

/**
 * The address of the present view with these changes, for a link.
 * @param {Changes} changes
 */
export function link(changes) {
  const next = new URLSearchParams(chosen);
  for (const [key, value] of Object.entries(changes)) {
    if (value === undefined || value === "") next.delete(key);
    else next.set(key, String(value));
  }
  return `#${next}`;
}

/**
 * @param {Changes} changes
 * @param {{isStep?: boolean}} [options] a step is one that Back undoes; a typed letter is not
 */
export function set(changes, { isStep = true } = {}) {
  const hash = link(changes);
  if (hash === `#${chosen}`) return;
  chosen = new URLSearchParams(hash.slice(1));
  history[isStep ? "pushState" : "replaceState"](null, "", hash);
  tell();
}

/** @param {string} key */
export function isUnfolded(key) {
  return unfolded.has(key);
}

/**
 * @param {boolean} open
 * @param {string[]} keys
 */
export function unfold(open, ...keys) {
  for (const key of keys) unfolded[open ? "add" : "delete"](key);
  tell();
}

addEventListener("popstate", () => {
  chosen = new URLSearchParams(location.hash.slice(1));
  tell();
});
