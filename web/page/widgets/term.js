// Terms that explain themselves, in the words of `whystall explain`.
import { el } from "page/dom.js";
import { withTip } from "page/widgets/tooltip.js";

/** @import { Content } from "page/dom.js" */

/** @typedef {{name: string, subject: string, meaning: string, advice?: string, aliases: string[]}} Term */

/** @type {Map<string, Term>} */
const known = new Map();

/** @param {string} name */
function spelling(name) {
  return name.toLowerCase().replace(/[^a-z0-9]/g, "");
}

/** @param {Term[]} terms */
export function learnTerms(terms) {
  // A name wins over an alias, and an earlier subject over a later one.
  const lastFirst = [...terms].reverse();
  for (const each of lastFirst) for (const alias of each.aliases) known.set(spelling(alias), each);
  for (const each of lastFirst) known.set(spelling(each.name), each);
  for (const each of terms) known.set(spelling(`${each.subject}: ${each.name}`), each);
}

/** @param {string} name */
export function isTerm(name) {
  return known.has(spelling(name));
}

/**
 * For a tooltip. Asking for what the glossary lacks is a mistake, which the tests hear of.
 * @param {string} name a name or an alias; "subject: name" where two share one
 */
export function explainer(name) {
  const found = known.get(spelling(name));
  if (!found) console.error(`the glossary has no term '${name}'`);
  return () => found && [el("strong", "", found.name), el("p", "", found.meaning), found.advice && el("p", "quiet", found.advice)];
}

/**
 * @param {string} name
 * @param {Content} [text] if it is not shown by that name
 */
export function term(name, text = name) {
  return withTip(el("span", { class: "term", tabindex: 0 }, text), explainer(name));
}

/**
 * For a name that comes from the data, and may or may not be a term.
 * @param {string} name
 * @param {Content} [text]
 */
export function maybeTerm(name, text = name) {
  return isTerm(name) ? term(name, text) : el("span", "", text);
}
