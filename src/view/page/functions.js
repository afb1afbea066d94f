// The table of functions, and the callers, callees and source of the chosen one.
import { NOTHING_IN_BASE, baseWeightOf, panel, say, selection, spelling } from "./ask.js";
import { byId, caption, count, make, refill, share, tabs } from "./dom.js";
import { patternOf } from "./pattern.js";
import { change, current } from "./state.js";

const MOST_ASKED = 2000, MOST_SHOWN = 200;

/**
 * @typedef {import("./ask.js").Row} Row
 * @typedef {{title: string, kind: string, value: (row: Row) => number | string, cell: (row: Row) => HTMLElement}} Column
 */

/**
 * As pquery takes it, so that no namesake is meant too.
 * @param {Row} row
 */
const choiceOf = (row) => `${row.symbol}  (${row.detail ?? row.dso})`;

/** @param {number} percent */
function shareCell(percent) {
  const cell = make("td.number.share", share(percent));
  cell.style.setProperty("--part", `${percent}%`);
  return cell;
}

/**
 * @param {string} title
 * @param {(row: Row) => number} value
 * @returns {Column}
 */
const shares = (title, value) => ({ title, kind: "number", value, cell: (row) => shareCell(value(row)) });

/**
 * @param {string} title
 * @param {Row[]} [beside] Rows from which only the binary may tell one, where that has no column.
 * @returns {Column}
 */
const names = (title, beside = []) => ({
  title, kind: "", value: (row) => row.symbol,
  cell(row) {
    // The outer scopes give way first when the cell is narrow.
    const short = caption(row.symbol, 32), scope = short.endsWith("…") ? "" : row.symbol.slice(0, -short.length);
    const name = make("div.name", make("span.scope", scope), make("span", row.symbol.slice(scope.length), row.inlined ? " (inlined)" : ""));
    const detail = row.detail?.replace(/.*\//, "") ?? (beside.some((other) => other !== row && other.symbol === row.symbol) && row.dso);
    if (detail) name.append(make("span.scope", `  ${detail}`));
    return Object.assign(make("td", name), { title: row.symbol });
  },
});

/** @type {Column} */
const BINARY = { title: "Binary", kind: "binary", value: (row) => row.dso, cell: (row) => make("td.binary", row.dso) };
/** @type {Column} */
const SAMPLES = { title: "Samples", kind: "number.spare", value: (row) => row.samples, cell: (row) => make("td.number.quiet.spare", count(row.samples)) };
const PLAIN = [shares("Self", (row) => row.percent), shares("Total", (row) => row.total_percent), SAMPLES, names("Function"), BINARY];

/**
 * The change is of absolute weight, as a share of the base's total.
 * @param {number} before
 * @returns {Column[]}
 */
const compared = (before) => [{
  title: "Change", kind: "number.wide", value: (row) => Math.abs(row.change),
  cell: (row) => make(`td.number.${row.within_noise ? "quiet" : row.change > 0 ? "worse" : "better"}`,
    `${row.within_noise ? "~ " : ""}${row.change > 0 ? "+" : ""}${before ? share((100 * row.change) / before) : "new"}`),
}, shares("Base", (row) => row.base_percent), shares("Now", (row) => row.percent), names("Function"), BINARY];

/**
 * @param {Column[]} columns
 * @param {Row[]} rows
 */
function bodyOf(columns, rows) {
  const body = make("tbody", ...rows.slice(0, MOST_SHOWN).map((row, i) => {
    const line = make("tr", ...columns.map((column) => column.cell(row)));
    line.tabIndex = i ? -1 : 0;
    line.dataset.name = row.symbol;
    if (/^\[(self|no caller|unknown)\]$/.test(row.symbol)) return line;
    line.dataset.choice = choiceOf(row);
    line.addEventListener("click", () => change({ fn: choiceOf(row) }));
    return line;
  }));
  body.addEventListener("keydown", (event) => {
    const line = /** @type {HTMLElement} */ (event.target);
    if (event.key === "Enter") line.click();
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    /** @type {HTMLElement | null} */ (event.key === "ArrowDown" ? line.nextElementSibling : line.previousElementSibling)?.focus();
  });
  return body;
}

/**
 * @param {import("./ask.js").Session} session
 * @returns {(state: import("./state.js").State) => void}
 */
export function tablePanel(session) {
  /** @type {Row[]} */
  let rows = [];
  let columns = PLAIN, drawnFor = "";

  function markChosen() {
    for (const line of byId("functions").querySelectorAll("tbody tr")) {
      line.setAttribute("aria-selected", `${line.getAttribute("data-choice") === current().fn}`);
    }
  }

  // `sort` is a column's title, after "-" for the reverse of its usual order.
  function draw() {
    const { sort, search } = current(), pattern = patternOf(search), reversed = sort.startsWith("-");
    const by = columns.find((column) => column.title === sort.replace("-", "")) ?? columns[0];
    const rising = by.kind.startsWith("number") === reversed;
    const head = make("tr", ...columns.map((column) => {
      const button = make("button", column.title), cell = make(`th.${column.kind}`, button);
      if (column === by) cell.setAttribute("aria-sort", rising ? "ascending" : "descending");
      button.addEventListener("click", () => {
        change({ sort: `${column === by && !reversed ? "-" : ""}${column.title}` });
        byId("functions").querySelectorAll("button")[columns.indexOf(column)].focus();
      });
      return cell;
    }));
    const shown = rows.filter((row) => !pattern || pattern.test(row.symbol === "[unknown]" ? row.dso : row.symbol));
    shown.sort((a, b) => (Number(by.value(a) > by.value(b)) - Number(by.value(a) < by.value(b))) * (rising ? 1 : -1));
    byId("functions").replaceChildren(make("thead", head), bodyOf(columns, shown));
    if (rows.length && !shown.length) {
      const why = rows.length < MOST_ASKED ? "No function matches; an inlined one is listed only with inlined frames in tables" : `None of the ${count(MOST_ASKED)} heaviest functions matches`;
      byId("functions").append(make("caption.quiet", `${why}.`));
    }
    markChosen();
  }

  const ask = panel("table-panel", session, (/** @type {import("./ask.js").Tables[]} */ [answer], [question]) => {
    rows = answer.events[0]?.rows ?? [];
    const before = answer.events[0] ? baseWeightOf(answer.events[0], question) : 0;
    columns = question.diff ? compared(before) : PLAIN;
    if (question.diff && !answer.events[0]?.base_samples) say("table-panel", NOTHING_IN_BASE);
    draw();
  });
  return (state) => {
    if (drawnFor !== `${state.sort};${state.search}`) draw();
    drawnFor = `${state.sort};${state.search}`;
    markChosen();
    ask({ ...selection(state, session), ...spelling(state), ...(state.diff ? { diff: true } : { children: true }), limit: MOST_ASKED });
  };
}

/**
 * @param {string} title
 * @param {import("./ask.js").Table} table
 * @param {import("./ask.js").Question} question
 */
function neighbours(title, table, question) {
  const { rows } = table;
  const columns = [question.diff ? compared(baseWeightOf(table, question))[0] : shares("Share", (row) => row.percent), names(title, rows)];
  return make("div.scroll", make("table", make("thead", make("tr", ...columns.map((column) => make(`th.${column.kind}`, column.title)))), bodyOf(columns, rows)));
}

const SOURCE_NOTES = new Map([
  ["unverified", " (unverified)"],
  ["missing", " (not found: see --source-dir)"],
  ["newer", " (not shown: newer than the build)"],
  ["changed", " (not shown: not the text that was compiled)"],
]);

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
      const heading = asCode ? row.dso : `${item.file || "No line information"}${SOURCE_NOTES.get(item.source ?? "") ?? ""}`;
      if (heading !== place) lines.push(make("tr", make("th.number", "Self"), make("th.number", "Total"), make("th.number.wide", asCode ? "Address" : "Line"), make("th", (place = heading))));
      const shares = [item.samples ? shareCell(item.percent) : make("td"), item.total_samples ? shareCell(item.total_percent) : make("td")];
      const line = make("tr.code", ...shares, make("td.number.quiet", item.address ?? `${item.line || ""}`), make("td", item.text ?? ""));
      if (item.total_percent > hottest.percent) hottest = { percent: item.total_percent, line };
      lines.push(line);
    }
  }
  byId("detail").replaceChildren(make("div.scroll", make("table", make("tbody", ...lines))));
  hottest.line.scrollIntoView({ block: "center" });
}

/**
 * @param {import("./ask.js").Session} session
 * @returns {(state: import("./state.js").State) => void}
 */
export function functionPanel(session) {
  /** @type {import("./ask.js").Table[]} */
  let answered = [];
  /** @type {import("./ask.js").Question} */
  let question = {};
  let drawnTab = "";

  function draw() {
    drawnTab = current().tab;
    if (!answered.length) say("function-panel", "Choose a function in the table or in the flame graph.");
    else if (answered.length > 1) refill(byId("detail"), neighbours("Callers", answered[0], question), neighbours("Callees", answered[1], question));
    else listing(answered[0].rows, drawnTab === "code");
  }

  const ask = panel("function-panel", session, (/** @type {import("./ask.js").Tables[]} */ answers, questions) => {
    [question] = questions;
    answered = answers.map((answer) => answer.events[0]);
    draw();
  });
  const showTab = tabs({ "tab-calls": "", "tab-source": "source", "tab-code": "code" }, (tab) => change({ tab }));
  return (state) => {
    const common = { ...selection(state, session), ...spelling(state) };
    const asked = state.tab ? [{ annotate: state.fn }] : [{ callers: state.fn, diff: !!state.diff }, { callees: state.fn, diff: !!state.diff }];
    showTab(state.tab);
    byId("function").textContent = state.fn;
    if (answered.length && drawnTab && state.tab && drawnTab !== state.tab) draw();
    ask(...(state.fn ? asked.map((view) => /** @type {import("./ask.js").Question} */ ({ ...common, ...view })) : []));
  };
}
