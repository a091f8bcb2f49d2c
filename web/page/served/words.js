// A typed line as words. There is no shell, so $, *, ~, ; and > are characters like any other.

/**
 * Spaces part words and quotes keep them together. A backslash at the end of a line is dropped, as
 * pasted commands have them.
 * @param {string} line
 * @throws {Error} if a quote is not closed
 */
export function wordsOf(line) {
  const found = line.replace(/\\[ \t]*\r?\n/g, "").match(/(?:'[^']*'|"[^"]*"|[^\s'"])+|['"]/g) ?? [];
  const open = found.find((word) => word === "'" || word === '"');
  if (open) throw new Error(`A ${open} is not closed. For the character itself, put it between quotes of the other kind.`);
  return found.map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
}
