// A table with the columns and cells that pquery prints.
import { make } from "./dom.js";
import { fitted } from "./names.js";

/**
 * @typedef {import("./ask.js").Row} Row
 * @typedef {import("./ask.js").Column} Column
 * @typedef {object} Options
 * @property {(row: Row) => (() => void) | undefined} action What a click on the row does.
 * @property {(column: Column) => boolean} [shows]
 * @property {(column: Column, cell: HTMLElement) => void} [heading] May change a column's heading.
 */

/** @param {string} text */
export function shareCell(text) {
  const cell = make("td.number.share", text);
  cell.style.setProperty("--part", text);
  return cell;
}

/** @param {Row} row */
function functionCell(row) {
  const marks = [row.inlined && "inlined", row.detail?.replace(/.*\//, "")].filter(Boolean).join(", ");
  return make("td", make("div.name", fitted(row.symbol, row.short), ...(marks ? [make("span.marks", marks)] : [])));
}

/**
 * @param {Column} column
 * @param {Row} row
 * @param {string} text
 */
function cellOf(column, row, text) {
  if (column.kind === "function") return functionCell(row);
  if (column.kind === "share") return shareCell(text);
  if (column.kind === "change") return make(`td.number.${row.within_noise ? "quiet" : text[0] === "+" ? "worse" : "better"}`, `${row.within_noise ? "~ " : ""}${text}`);
  return make(column.kind === "key" ? "td.quiet" : "td.number.quiet", row.comm && /^[pt]id$/.test(column.name) ? `${text} ${row.comm}` : text);
}

/** @param {KeyboardEvent} event */
function moveAmongRows(event) {
  const line = /** @type {HTMLElement} */ (event.target);
  if (event.key === "Enter") line.click();
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  event.preventDefault();
  /** @type {HTMLElement | null} */ (event.key === "ArrowDown" ? line.nextElementSibling : line.previousElementSibling)?.focus();
}

/**
 * Its names are to be fitted once it is in the page.
 * @param {import("./ask.js").Table} table
 * @param {Options} options
 */
export function tableOf({ columns, rows, rows_cut }, { action, shows = () => true, heading }) {
  const isLate = (/** @type {Column} */ column) => Number(column.name === "dso");
  const shown = columns.filter(shows).sort((a, b) => isLate(a) - isLate(b));
  // Figures give way before names do.
  const isCrowded = shown.filter((column) => !column.dispensable).length > 5;
  /**
   * @param {Column} column
   * @param {HTMLElement} cell
   */
  const placed = (column, cell) => {
    cell.dataset.column = column.name;
    cell.classList.toggle("spare", column.dispensable ?? (isCrowded && shown.some(({ kind }) => kind === "function") && /^(samples|period)$/.test(column.name)));
    return cell;
  };
  const head = make("tr", ...shown.map((column) => {
    const cell = make(`th.${{ function: "", key: "", share: "number", change: "number.wide", number: "number" }[column.kind]}`, column.title);
    cell.title = column.title;
    heading?.(column, cell);
    return placed(column, cell);
  }));
  const body = make("tbody", ...rows.map((row, i) => {
    const line = make("tr", ...shown.map((column) => placed(column, cellOf(column, row, row.cells[columns.indexOf(column)])))), act = action(row);
    line.tabIndex = i ? -1 : 0;
    Object.assign(line.dataset, row.symbol && { name: row.symbol }, row.exact && { exact: row.exact });
    line.classList.toggle("active", !!act);
    if (act) line.addEventListener("click", act);
    return line;
  }));
  body.addEventListener("keydown", moveAmongRows);
  const rest = rows_cut ? [make("caption.quiet", `${rows_cut} more ${rows_cut === 1 ? "is" : "are"} not listed.`)] : [];
  return make("table", ...rest, make("thead", head), body);
}
