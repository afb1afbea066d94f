// Choosing the event, the command, the process, the thread, a condition and a weight, and whether to compare.
import { asker, selection } from "./ask.js";
import { byId, field, share } from "./dom.js";
import { change } from "./state.js";

const MOST_LISTED = 200;
const TYPED = /** @type {const} */ (["where", "weight"]);

/**
 * @param {string} id
 * @param {Map<string, string>} choices Texts by value.
 * @param {string} chosen
 */
function offer(id, choices, chosen) {
  const all = choices.has(chosen) ? [...choices] : [...choices, [chosen, chosen]];
  byId(id).replaceChildren(...all.map(([value, text]) => new Option(text, value)));
  field(id).value = chosen;
}

/**
 * A list of the busiest. One that had several names goes by the name that it used most.
 * @param {import("./ask.js").Session} session
 * @param {"comm" | "pid" | "tid"} key
 */
function busiest(session, key) {
  let choices = new Map([["", "all"]]), chosen = "";
  const ask = asker(session, (/** @type {import("./ask.js").Tables[]} */ [answer]) => {
    /** @type {Map<string, {comm: string, percent: number}>} */
    const sums = new Map();
    for (const row of answer.events[0]?.rows ?? []) {
      const sum = sums.get(`${row[key]}`) ?? { comm: row.comm, percent: 0 };
      sums.set(`${row[key]}`, { ...sum, percent: sum.percent + row.percent });
    }
    choices = new Map([["", "all"]]);
    for (const [id, { comm, percent }] of sums) choices.set(id, `${key === "comm" ? id : `${comm} ${id}`} (${share(percent)})`);
    offer(key, choices, chosen);
  }, (error) => error && offer(key, (choices = new Map([["", "all"]])), chosen));
  /**
   * @param {import("./ask.js").Question} filters
   * @param {string} value
   */
  return (filters, value) => {
    offer(key, choices, (chosen = value));
    ask({ ...filters, sort: `${key},comm`, limit: MOST_LISTED });
  };
}

/**
 * @param {import("./ask.js").Session} session
 * @param {string[]} events
 * @returns {(state: import("./state.js").State) => void}
 */
export function pickers(session, events) {
  const commands = busiest(session, "comm"), processes = busiest(session, "pid"), threads = busiest(session, "tid");
  byId("event").addEventListener("change", () => change({ event: field("event").value, zoom: "" }));
  byId("comm").addEventListener("change", () => change({ comm: field("comm").value, pid: "", tid: "", zoom: "" }));
  byId("pid").addEventListener("change", () => change({ pid: field("pid").value, tid: "", zoom: "" }));
  byId("tid").addEventListener("change", () => change({ tid: field("tid").value, zoom: "" }));
  for (const id of TYPED) byId(id).addEventListener("change", () => change({ [id]: field(id).value.trim(), zoom: "" }));
  byId("diff").addEventListener("change", () => change({ diff: field("diff").checked ? "1" : "" }));
  byId("diff-label").hidden = !session.base;
  byId("base").textContent = session.base?.replace(/.*\/(?=.)/, "") ?? "";
  return (state) => {
    const { event, where, weight } = selection(state, session);
    offer("event", new Map(events.map((name) => [name, name])), `${event}`);
    field("diff").checked = !!state.diff;
    // What is being typed stays, until the state's own value changes.
    for (const id of TYPED) {
      if (field(id).dataset.shown !== state[id]) field(id).value = field(id).dataset.shown = state[id];
    }
    commands({ event, where, weight }, state.comm);
    processes({ event, where, weight, comm: state.comm }, state.pid);
    threads({ event, where, weight, comm: state.comm, pid: state.pid }, state.tid);
  };
}
