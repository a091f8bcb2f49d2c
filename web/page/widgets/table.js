// A table that sorts, and whose rows may unfold into further rows or be chosen.
import { el } from "page/dom.js";
import * as format from "page/format.js";
import * as state from "page/state.js";
import { explainer } from "page/widgets/term.js";
import { withTip } from "page/widgets/tooltip.js";

/** @import { Content } from "page/dom.js" */

const FIRST_ROWS = 12;
const MORE_ROWS = 200;
const INDENT_PX = 16;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} key in the URL, and the row's property unless there is a `value`
 * @property {string} title
 * @property {string} [term] that explains the title
 * @property {(row: Row) => any} [value] what it sorts by. If no row has one, the column is left out.
 * @property {(value: any, row: Row) => Content} [show]
 * @property {boolean} [isText] so it is on the left, and sorts from A
 * @property {boolean} [isWide] it takes the room that is left, and is cut short if that is too little
 * @property {boolean} [isKept] even if no row has a value, since the rows under them may
 * @property {Content} [extra] beside the title
 */

/**
 * @template Row
 * @typedef {object} Table
 * @property {string} id unique in the page
 * @property {Column<Row>[]} columns
 * @property {Row[]} rows
 * @property {string} [sort] the key that it is sorted by at first; else rows keep their order
 * @property {number} [limit] rows shown before "more"
 * @property {(row: Row) => string | number} [rowKey] needed by the next four
 * @property {(row: Row) => (() => Row[]) | undefined} [children] undefined for a row that has none
 * @property {(row: Row) => Content} [details] what a row unfolds to, in place of children
 * @property {(row: Row) => unknown} [onChoose] a row for which it returns false unfolds instead
 * @property {(row: Row) => boolean} [isChosen]
 */

/**
 * @template Row
 * @param {Column<Row>} column
 * @param {Row} row
 */
function valueOf(column, row) {
  const value = column.value ? column.value(row) : /** @type {any} */ (row)[column.key];
  return value === null || Number.isNaN(value) ? undefined : value;
}

/**
 * "key" sorts the column's usual way, and "-key" the other.
 * @template Row
 * @param {Table<Row>} spec
 */
function orderOf({ id, sort = "", columns }) {
  const asked = state.get(`${id}.sort`) ?? sort;
  const column = columns.find(({ key }) => key === asked.replace(/^-/, ""));
  const isReversed = asked.startsWith("-");
  const isAscending = Boolean(column?.isText) !== isReversed;
  /** @param {Row[]} rows */
  const sorted = (rows) => {
    if (!column) return rows;
    const keyed = rows.map((row) => ({ row, value: valueOf(column, row) }));
    keyed.sort(({ value: a }, { value: b }) => {
      if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
      return (isAscending ? 1 : -1) * (Number(a > b) - Number(a < b));
    });
    return keyed.map(({ row }) => row);
  };
  return { column, isReversed, isAscending, sorted };
}

/**
 * @template Row
 * @param {Column<Row>} column
 */
function classOf({ isText, isWide }) {
  return `${isText ? "text" : "number"}${isWide ? " wide" : ""}`;
}

/**
 * @template Row
 * @param {Table<Row>} spec
 * @param {Column<Row>} column
 * @param {ReturnType<typeof orderOf<Row>>} order
 */
function heading({ id }, column, order) {
  const isSorted = order.column === column;
  const onclick = () => state.set({ [`${id}.sort`]: isSorted && !order.isReversed ? `-${column.key}` : column.key });
  const button = el("button", { onclick, "data-focus": `${id} ${column.key}` }, el("span", column.term && "term", column.title));
  const sort = isSorted && (order.isAscending ? "ascending" : "descending");
  if (column.term) withTip(button, explainer(column.term));
  return el("th", { class: classOf(column), scope: "col", "aria-sort": sort || undefined }, button, column.extra);
}

/**
 * @param {KeyboardEvent} event
 * @param {(open: boolean) => void} unfold
 */
function moveByKey(event, unfold) {
  const row = event.currentTarget;
  if (!(row instanceof HTMLElement) || event.target !== row) return;
  const rows = [...(row.parentElement?.querySelectorAll(":scope > [data-focus]") ?? [])];
  const goTo = (/** @type {number} */ index) => /** @type {HTMLElement | undefined} */ (rows[index])?.focus();
  const action = {
    ArrowDown: () => goTo(rows.indexOf(row) + 1),
    ArrowUp: () => goTo(rows.indexOf(row) - 1),
    ArrowRight: () => unfold(true),
    ArrowLeft: () => unfold(false),
    Enter: () => row.click(),
  }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

/**
 * @template Row
 * @param {Table<Row>} spec
 */
export function table(spec) {
  const { id, rowKey, onChoose, isChosen } = spec;
  const columns = spec.columns.filter((column) => column.isKept || spec.rows.some((row) => valueOf(column, row) !== undefined));
  const order = orderOf(spec);
  const isTree = Boolean(spec.children ?? spec.details);
  const body = el("tbody");

  /**
   * Opens a row, and goes on while there is only one way to go.
   * @param {Row} row
   * @param {string} path
   * @returns {string[]}
   */
  function onlyWay(row, path) {
    const below = spec.children?.(row)?.() ?? [];
    return below.length === 1 ? [path, ...onlyWay(below[0], `${path}/${rowKey?.(below[0])}`)] : [path];
  }

  /**
   * @param {Row} row
   * @param {string} path
   * @param {number} depth
   * @param {boolean} isAlone among its parent's; a chain of such rows goes straight down
   */
  function addRow(row, path, depth, isAlone) {
    const children = spec.children?.(row);
    const canUnfold = Boolean(children ?? spec.details);
    const isOpen = canUnfold && state.isUnfolded(path);
    const unfold = (/** @type {boolean} */ open) => canUnfold && state.unfold(open, ...(open ? onlyWay(row, path) : [path]));
    const cells = columns.map((column) => {
      const value = valueOf(column, row);
      const show = column.show ?? (column.isText ? String : format.count);
      return el("td", { class: classOf(column), "data-key": column.key }, value === undefined ? el("span", "quiet", column.isText || spec.children ? "" : format.UNKNOWN) : show(value, row));
    });
    const line = el("tr", { "aria-selected": isChosen?.(row), "aria-expanded": canUnfold ? isOpen : undefined }, cells);

    if (isTree) {
      const onclick = (/** @type {Event} */ event) => (event.stopPropagation(), unfold(!isOpen));
      cells[0].prepend(el("span", { class: "twisty", style: { "margin-left": `${depth * INDENT_PX}px` }, onclick }));
    }
    if (isTree || onChoose) {
      line.tabIndex = body.firstChild ? -1 : 0;
      line.dataset.focus = path;
      line.onclick = () => (!onChoose || onChoose(row) === false) && unfold(!isOpen);
      line.onkeydown = (event) => moveByKey(event, unfold);
    }
    body.append(line);
    const below = isOpen ? children?.() : undefined;
    if (below) addRows(below, path, depth + Number(!(isAlone && below.length === 1)));
    else if (isOpen) body.append(el("tr", "details", el("td", { colspan: columns.length }, spec.details?.(row))));
  }

  /**
   * @param {Row[]} rows
   * @param {string} path
   * @param {number} depth
   */
  function addRows(rows, path, depth) {
    let limit = depth ? FIRST_ROWS : (spec.limit ?? FIRST_ROWS);
    while (state.isUnfolded(`${path} past ${limit}`)) limit += MORE_ROWS;
    order.sorted(rows).slice(0, limit).forEach((row, index) => addRow(row, `${path}/${rowKey?.(row) ?? index}`, depth, depth > 0 && rows.length === 1));
    if (rows.length <= limit) return;
    const left = rows.length - limit;
    const onclick = () => state.unfold(true, `${path} past ${limit}`);
    const text = left > MORE_ROWS ? `Show ${MORE_ROWS} more of ${format.count(left)}` : `Show ${left} more`;
    const style = { "margin-left": `${(depth + Number(isTree)) * INDENT_PX}px` };
    body.append(el("tr", "more", el("td", { colspan: columns.length }, el("button", { class: "link", style, onclick }, text))));
  }

  addRows(spec.rows, id, 0);
  const head = el("thead", "", el("tr", "", columns.map((column) => heading(spec, column, order))));
  const role = isTree ? "treegrid" : onChoose && "grid";
  return el("div", "table", el("table", { "data-table": id, role }, head, body));
}
