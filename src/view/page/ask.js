// Asking the server. It turns the state into a question for each panel, and answers that as pquery would.
import { byId } from "./dom.js";

/**
 * @typedef {{command: string, parameters: [string, string][], short?: string[]}} Question The forms are the chosen function's.
 * @typedef {{input: string, base?: string, span: number, dragging?: boolean, heavy?: boolean}} Session
 *   Heavy while the selection is so large that its flame graph is estimated first.
 * @typedef {{samples: number, percent: number}} Weight
 * @typedef {Weight & {total_samples: number, total_percent: number, file: string, line: number, address?: string, text?: string, source?: string}} Listed
 * @typedef {{name: string, title: string, kind: "function" | "key" | "share" | "change" | "number", dispensable?: boolean}} Column
 * @typedef {Weight & {cells: string[], dso: string, symbol: string, comm?: string, exact?: string, short?: string[], inlined?: boolean,
 *   detail?: string, within_noise?: boolean, total_samples: number, series: number[], lines: Listed[], instructions: Listed[],
 *   [field: string]: unknown}} Row
 * @typedef {Weight & {columns: Column[], rows: Row[], rows_cut: number, series: number[], start_ns: number, bucket_ns: number,
 *   matched?: {series: number[]}}} Table
 * @typedef {{events: Table[], note?: string}} Tables
 */

/** The filters match nothing. */
class Empty extends Error {}

/**
 * @param {string} what
 * @param {string[][]} [parameters]
 */
export async function get(what, parameters = []) {
  const response = await fetch(`api/${what}?${new URLSearchParams(parameters)}`).catch(() => {
    throw new Error("pview is not answering. Start it again, and open the URL that it prints.");
  });
  const body = await response.json().catch(() => ({ error: `The server answered: ${response.statusText}` }));
  if (!response.ok) throw new (response.status === 404 ? Empty : Error)(body.error);
  return body;
}

/**
 * @param {Record<string, string>} state
 * @param {string[]} panels
 * @returns {Promise<Question[]>} Of those that have something to show.
 */
async function questionsOf(state, panels) {
  const all = panels.length ? await get("questions", Object.entries(state).filter(([, value]) => value)) : {};
  return panels.flatMap((name) => all[name] ?? []);
}

/**
 * @param {Question} question
 * @param {string} option
 */
export const valueOf = (question, option) => question.parameters.find(([name]) => name === option)?.[1];

/**
 * @template Answer
 * @typedef {object} Listener
 * @property {(answers: Answer[], questions: Question[]) => void} show
 * @property {(error: Error | null) => void} settle
 * @property {(questions: Question[]) => void} [announce] Before they are asked.
 * @property {(busy: boolean) => void} [mark]
 */

/**
 * Keeps something answered. One request is under way at a time, and then only the latest is sent, so
 * a drag never queues work. A drag over a heavy selection gets only estimates until it ends.
 * @template Answer
 * @param {Session} session
 * @param {Listener<Answer>} listener
 * @returns {(state: Record<string, string>, ...panels: string[]) => Promise<void>}
 */
export function asker(session, listener) {
  /** @type {[Record<string, string>, string[]] | undefined} */
  let wanted;
  let shown = "", busy = false;

  /**
   * @param {Question[]} questions
   * @param {boolean} estimate
   * @returns {Promise<boolean>} Whether the answers are exact.
   */
  async function answer(questions, estimate) {
    const flags = [["explorer", ""], ...(estimate ? [["estimate", ""]] : [])];
    const answers = await Promise.all(questions.map(({ parameters }) => get("query", [...parameters, ...flags])));
    if (estimate) session.heavy = !!answers[0].one_in;
    listener.settle(null);
    listener.show(answers, questions);
    return !(estimate && session.heavy);
  }

  /** @param {Question[]} questions */
  async function refresh(questions) {
    const key = JSON.stringify(questions), mayEstimate = questions.some((one) => valueOf(one, "flamegraph") !== undefined);
    listener.announce?.(questions);
    if (key === shown) return;
    shown = "";
    // An estimate may miss the few samples that there are.
    const isExact = mayEstimate && (await answer(questions, true).catch(() => false));
    while (!isExact && !wanted && session.dragging && session.heavy) await new Promise(requestAnimationFrame);
    if (!isExact && wanted && session.heavy) return;
    if (!isExact) await answer(questions, false);
    shown = key;
  }

  return async (state, ...panels) => {
    wanted = [state, panels];
    if (busy) return;
    listener.mark?.(true);
    for (busy = true; wanted; ) {
      const asking = questionsOf(...wanted);
      wanted = undefined;
      await asking.then(refresh).catch((error) => {
        shown = "";
        listener.settle(error);
      });
    }
    busy = false;
    listener.mark?.(false);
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
 * Puts a section's commands in the bottom line, or the flame graph's if it has none.
 * @param {string} id
 */
export function offerCommand(id) {
  const owner = byId(id).dataset.command ? id : "flame-panel";
  byId("command").dataset.panel = owner;
  byId("command").textContent = byId(owner).dataset.command ?? "";
}

/**
 * A section of the page, which shows its commands while it is the one last used.
 * @param {string} id
 * @param {Session} session
 */
export function panel(id, session) {
  const section = byId(id);
  /** @type {Question[][]} */
  const parts = [];
  let busyParts = 0;
  for (const event of ["pointerdown", "focusin"]) section.addEventListener(event, () => offerCommand(id));

  /**
   * Makes an asker for a part of it. Errors take the section's place, unless the part has a use for them.
   * @template Answer
   * @param {Listener<Answer>["show"]} show
   * @param {() => void} [onError]
   */
  return (show, onError) => {
    const number = parts.push([]) - 1;
    return asker(session, {
      show,
      settle(error) {
        if (!onError) say(id, error?.message.replace(/^no /, "No ") ?? "", !(error instanceof Empty));
        else if (error) onError();
      },
      announce(questions) {
        parts[number] = questions;
        section.dataset.command = parts.flat().map((question) => question.command).join("; ");
        if ((byId("command").dataset.panel ?? "flame-panel") === id) offerCommand(id);
      },
      mark: (busy) => section.setAttribute("aria-busy", `${(busyParts += busy ? 1 : -1) > 0}`),
    });
  };
}
