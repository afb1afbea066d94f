// Asking the server. A question is pquery's long options, and an answer is pquery's JSON.
import { byId } from "./dom.js";

/**
 * @typedef {Record<string, string | number | boolean>} Question True is a flag; what is false or empty is left out.
 * @typedef {{input: string, base?: string, event: string, span: number, processes: number,
 *   dragging?: boolean, heavy?: boolean}} Session Heavy while the selection is so large that its flame graph is estimated first.
 * @typedef {{samples: number, period: number, sum?: number, percent: number}} Weight The sum is of the field that is weighed by.
 * @typedef {Weight & {total_samples: number, total_percent: number, file: string, line: number, address?: string, text?: string, source?: string}} Listed
 * @typedef {Weight & {dso: string, symbol: string, comm: string, pid: number, tid: number, inlined?: boolean, detail?: string,
 *   total_percent: number, base_percent: number, change: number, within_noise: boolean,
 *   series: number[], lines: Listed[], instructions: Listed[]}} Row
 * @typedef {Weight & {rows: Row[], series: number[], bucket_ns: number,
 *   base_samples: number, base_period: number, base_sum?: number}} Table
 * @typedef {{events: Table[]}} Tables
 */

export const NOTHING_IN_BASE = "The filters select nothing in the base. Its processes, threads, times or events may be others; a command is the same in both.";

/** The filters match nothing. */
class Empty extends Error {}

/** @param {Question} question */
const optionsOf = (question) => Object.entries(question).filter(([, value]) => value);

/**
 * @param {string} what
 * @param {Question} [question]
 */
export async function get(what, question = {}) {
  const parameters = new URLSearchParams(optionsOf(question).map(([name, value]) => [name, `${value}`]));
  const response = await fetch(`api/${what}?${parameters}`).catch(() => {
    throw new Error("pview is not answering. Start it again, and open the URL that it prints.");
  });
  const body = await response.json().catch(() => ({ error: `The server answered: ${response.statusText}` }));
  if (!response.ok) throw new (response.status === 404 ? Empty : Error)(body.error);
  return body;
}

/**
 * The options that select samples and weigh them.
 * @param {import("./state.js").State} state
 * @param {Session} session
 * @returns {Question}
 */
export const selection = (state, session) =>
  ({ event: state.event || session.event, comm: state.comm, pid: state.pid, tid: state.tid, time: state.time,
    where: state.where, weight: state.weight });

/**
 * @param {Table} table
 * @param {Question} question
 */
export const weightOf = (table, question) => (question.weight === "samples" ? table.samples : (table.sum ?? table.period));

/**
 * The same in the base of a comparison.
 * @param {Table} table
 * @param {Question} question
 */
export const baseWeightOf = (table, question) => (question.weight === "samples" ? table.base_samples : (table.base_sum ?? table.base_period));

/**
 * Those that say how stacks are spelled.
 * @param {import("./state.js").State} state
 * @returns {Question}
 */
export const spelling = (state) =>
  ({ "merge-recursive": !!state.merge, inline: state.inline === "all", "no-inline": state.inline === "none" });

/**
 * @param {Question} question
 * @param {Session} session
 */
export function commandFor(question, session) {
  /** @param {string} word */
  const quote = (word) => (/^[\w+=.,/:@%-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const options = optionsOf({ ...question, diff: question.diff && (session.base ?? "") });
  const words = options.flatMap(([name, value]) => (value === true ? [`--${name}`] : [`--${name}`, `${value}`]));
  if (question.flamegraph) words.push("-o", "flame.svg");
  return ["pquery", "-i", session.input, ...words].map(quote).join(" ");
}

/**
 * Keeps something answered. One request is under way at a time, and then only the latest is sent, so
 * a drag never queues work. A drag over a heavy selection gets only estimates until it ends.
 * @template Answer
 * @param {Session} session
 * @param {(answers: Answer[], questions: Question[]) => void} show
 * @param {(error: Error | null) => void} settle
 * @param {(busy: boolean) => void} [mark]
 * @returns {(...questions: Question[]) => Promise<void>}
 */
export function asker(session, show, settle, mark = () => {}) {
  /** @type {Question[]} */
  let wanted = [];
  let shown = "", estimated = "", busy = false, failed = false;
  return async (...questions) => {
    wanted = questions;
    if (busy) return;
    mark((busy = true));
    shown = failed ? "" : shown;
    while (JSON.stringify(wanted) !== shown) {
      const asked = wanted, key = JSON.stringify(asked), estimate = !!asked[0]?.flamegraph && estimated !== key;
      if (!estimate && session.dragging && session.heavy) {
        await new Promise(requestAnimationFrame);
        continue;
      }
      estimated = key;
      shown = estimate ? "" : key;
      try {
        const answers = await Promise.all(asked.map((question) => get("query", { ...question, estimate })));
        if (estimate && !(session.heavy = !!answers[0].one_in)) shown = key;
        failed = false;
        settle(null);
        show(answers, asked);
      } catch (error) {
        failed = !(error instanceof Empty);
        if (!estimate) settle(/** @type {Error} */ (error));
      }
    }
    mark((busy = false));
  };
}

/**
 * Says something in place of a panel's contents, or with "" nothing.
 * @param {string} id
 * @param {string} text
 */
export function say(id, text, failed = false) {
  const message = /** @type {Element} */ (byId(id).querySelector(".message"));
  message.textContent = text;
  message.classList.toggle("failed", failed);
}

/**
 * An asker for a section, which shows its errors, and its command while it is the one last used.
 * @template Answer
 * @param {string} id
 * @param {Session} session
 * @param {(answers: Answer[], questions: Question[]) => void} show
 */
export function panel(id, session, show) {
  const section = byId(id), footer = byId("command");
  let command = "";
  const own = () => {
    footer.dataset.panel = command ? id : footer.dataset.panel;
    footer.textContent = command || footer.textContent;
  };
  const ask = asker(
    session,
    show,
    (error) => say(id, error?.message.replace(/^no /, "No ") ?? "", !(error instanceof Empty)),
    (busy) => section.setAttribute("aria-busy", `${busy}`),
  );
  // A drag across time is about what follows from it.
  if (id !== "time-panel") for (const event of ["pointerdown", "focusin"]) section.addEventListener(event, own);
  return (/** @type {Question[]} */ ...questions) => {
    command = questions.map((question) => commandFor(question, session)).join("; ");
    if ((footer.dataset.panel ?? "flame-panel") === id) own();
    if (!command && footer.dataset.panel === id) byId("flame-panel").dispatchEvent(new Event("focusin"));
    return ask(...questions);
  };
}

/**
 * @param {Error} error
 * @returns {boolean}
 */
export const isEmpty = (error) => error instanceof Empty;
