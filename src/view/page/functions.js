// The table of functions; the callers, callees and source of the chosen one; and who ended the waits.
import { panel, say, valueOf } from "./ask.js";
import { byId, make, refill, samplesText, share, tabs } from "./dom.js";
import { fitNames, fitted } from "./names.js";
import { asked, change, current, isOfWaits } from "./state.js";
import { shareCell, tableOf } from "./tables.js";

/**
 * @typedef {import("./ask.js").Row} Row
 * @typedef {import("./ask.js").Table} Table
 */

/** @param {Row} row */
const chooseFunction = ({ exact }) => (exact ? () => change({ fn: exact, ...(current().tab === "wakers" && { tab: "" }) }) : undefined);

/**
 * A click orders by the column, and another reverses that.
 * @param {import("./ask.js").Column} column
 * @param {HTMLElement} cell
 * @param {string} order As --order-by takes it.
 */
function makeOrderable({ name, kind, title }, cell, order) {
  const button = make("button", title), isName = kind === "function" || kind === "key";
  cell.replaceChildren(button);
  if (order.replace(/^-/, "") === name) cell.setAttribute("aria-sort", isName === (order === name) ? "ascending" : "descending");
  button.addEventListener("click", () => change({ order: order === name ? `-${name}` : name }));
}

/**
 * Stacks have inlined frames where tables may not, so a search can mark more than it lists.
 * @param {Table} table
 */
function searchNote({ rows }) {
  const note = make("p.quiet", rows.length ? "" : "No function matches. "), button = make("button", "List them");
  button.addEventListener("click", () => change({ inlined: "all" }));
  if (!current().inlined) note.append("Inlined functions are marked and counted too. ", button);
  return note;
}

/**
 * @param {import("./ask.js").Session} session
 * @returns {(state: import("./state.js").State) => void}
 */
export function tablePanel(session) {
  const holder = byId("functions");

  function markChosen() {
    for (const line of holder.querySelectorAll("tbody tr")) line.setAttribute("aria-selected", `${line.getAttribute("data-exact") === current().fn}`);
  }

  const ask = panel("table-panel", session)((/** @type {import("./ask.js").Tables[]} */ [{ events: [table] }], [question]) => {
    // Changes come by their size, which is the order of no column.
    const order = valueOf(question, "order-by") ?? (table.columns[0].kind === "share" ? table.columns[0].name : "");
    const focused = holder.contains(document.activeElement) && document.activeElement?.closest("th")?.dataset.column;
    refill(holder, tableOf(table, { action: chooseFunction, heading: (column, cell) => makeOrderable(column, cell, order) }));
    [...holder.querySelectorAll("th")].find((cell) => cell.dataset.column === focused)?.querySelector("button")?.focus();
    if (valueOf(question, "search")) holder.append(searchNote(table));
    fitNames(holder);
    markChosen();
  });
  return (state) => {
    markChosen();
    ask(asked(state), "functions");
  };
}

/**
 * @param {string} title
 * @param {Table} table
 */
const neighbours = (title, table) => make("div.scroll", tableOf(table, {
  action: chooseFunction,
  shows: (column) => column === table.columns[0] || column.kind === "function",
  heading: (column, cell) => column.kind === "function" && cell.replaceChildren(title),
}));

/** @param {Table} table */
const wakers = (table) => make("div.scroll", tableOf(table, {
  action: ({ waker_tid }) => (Number(waker_tid) > 0 ? () => change({ mode: "wall", comm: "", pid: "", tid: `${waker_tid}`, value: "", zoom: "" }) : undefined),
}));

const SOURCE_NOTES = new Map([
  ["unverified", " (unverified)"],
  ["missing", " (not found: see --source-dir)"],
  ["newer", " (not shown: newer than the build)"],
  ["changed", " (not shown: not the text that was compiled)"],
]);

/**
 * The folder comes last, where it may be cut.
 * @param {import("./ask.js").Listed} item
 */
function fileHeading({ file, source = "" }) {
  const split = file.lastIndexOf("/") + 1;
  return file ? `${file.slice(split)}${SOURCE_NOTES.get(source) ?? ""}${split ? `  in ${file.slice(0, split)}` : ""}` : "No line information";
}

/**
 * @param {Row[]} rows
 * @param {boolean} asCode
 */
function listing(rows, asCode) {
  /** @type {HTMLElement[]} */
  const lines = [];
  let hottest = { percent: 0, line: make("tr") }, place = "";
  for (const row of rows) {
    for (const item of asCode ? row.instructions : row.lines) {
      const heading = asCode ? row.dso : fileHeading(item);
      if (heading !== place) {
        lines.push(make("tr", make("th.number", "Self"), make("th.number", "Total"), make(`th.number.${asCode ? "wide" : ""}`, asCode ? "Address" : "Line"),
          Object.assign(make("th", (place = heading)), { title: heading })));
      }
      const shares = [item.samples ? shareCell(share(item.percent)) : make("td"), item.total_samples ? shareCell(share(item.total_percent)) : make("td")];
      const line = make("tr.code", ...shares, make("td.number.quiet", item.address ?? `${item.line || ""}`), make("td", item.text ?? ""));
      if (item.total_percent > hottest.percent) hottest = { percent: item.total_percent, line };
      lines.push(line);
    }
  }
  const scroller = make("div.scroll", make("table", make("tbody", ...lines)));
  byId("detail").replaceChildren(scroller);
  scroller.scrollTop = hottest.line.offsetTop - scroller.clientHeight / 2;
  if (!lines.length) scroller.append(make("p.quiet", "The index keeps the code only of functions with samples of their own."));
}

/**
 * @param {import("./ask.js").Session} session
 * @returns {(state: import("./state.js").State) => void}
 */
export function functionPanel(session) {
  /** @type {Table[]} */
  let answered = [];
  let isListing = false, drawnTab = "";
  /** @param {import("./state.js").State} state */
  const tabOf = (state) => (state.tab === "wakers" && !isOfWaits(state) ? "" : state.tab);

  function draw() {
    const [first, second] = answered;
    drawnTab = tabOf(current());
    if (!first) say("function-panel", "Choose a function in the table or in the flame graph.");
    else if (second) refill(byId("detail"), neighbours("Callers", first), neighbours("Callees", second));
    else if (isListing) listing(first.rows, drawnTab === "code");
    else refill(byId("detail"), wakers(first));
    fitNames(byId("function-panel"));
  }

  const ask = panel("function-panel", session)((/** @type {import("./ask.js").Tables[]} */ answers, [question]) => {
    const name = question && (valueOf(question, "callers") ?? valueOf(question, "annotate"));
    answered = answers.map((answer) => answer.events[0]);
    isListing = !!question && valueOf(question, "annotate") !== undefined;
    const samples = isListing ? answered[0].rows.reduce((sum, row) => sum + row.total_samples, 0) : answered[0]?.samples;
    const [, own, marks] = /^(.*?)(?: {2}\((.*)\))?$/s.exec(name ?? "") ?? [];
    byId("function").replaceChildren(...(name ? [fitted(own, question.short), make("span.marks", marks?.replace(/.*\//, "") ?? "")] : []));
    byId("function-total").textContent = name ? samplesText(samples) : "";
    draw();
  });
  const showTab = tabs({ "tab-calls": "", "tab-source": "source", "tab-code": "code", "tab-wakers": "wakers" }, (tab) => change({ tab }));
  return (state) => {
    const tab = tabOf(state);
    showTab(tab);
    byId("tab-wakers").hidden = !isOfWaits(state);
    if (isListing && drawnTab !== tab) draw();
    ask(asked(state), ...(tab === "wakers" ? ["wakers"] : tab ? ["source"] : ["callers", "callees"]));
  };
}
