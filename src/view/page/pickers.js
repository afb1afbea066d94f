// Choosing what the rows are, which of them are selected, how they are weighed, and whether to compare.
import { asker, offerCommand, panel } from "./ask.js";
import { byId, field, make } from "./dom.js";
import { asked, change, current, isOfWaits } from "./state.js";
import { tableOf } from "./tables.js";

/** Each control has the name of its part of the state. A change also resets what may not outlast it. */
const CONTROLS = /** @type {const} */ ({
  mode: { zoom: "", order: "", weight: "", field: "", value: "", where: "" },
  event: { zoom: "", order: "", weight: "", field: "", value: "", ratio: "" },
  field: { value: "" },
  where: { zoom: "" },
  weight: { zoom: "", order: "" },
  ratio: { order: "" },
  show: { zoom: "", fn: "" },
  hide: { zoom: "", fn: "" },
  diff: { zoom: "", order: "" },
});
/** The same for the lists of the busiest. */
const LISTS = /** @type {const} */ ({ comm: { pid: "", tid: "" }, pid: { tid: "" }, tid: {}, value: {} });

/**
 * @param {string} id
 * @param {string[][]} choices Values, each with its text if that is another.
 * @param {string} chosen
 */
function offer(id, choices, chosen) {
  const all = choices.some(([value]) => value === chosen) ? choices : [...choices, [chosen]];
  byId(id).replaceChildren(...all.map(([value, text = value]) => new Option(text, value)));
  field(id).value = chosen;
}

/**
 * One dialog lists the values of any field, the heaviest first.
 * @param {import("./ask.js").Session} session
 */
function lists(session) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("picker"));
  /** @type {keyof typeof LISTS} */
  let list = "comm";
  const key = () => (list === "value" ? current().field : list);
  /** @param {unknown} value */
  const choose = (value) => {
    dialog.close();
    offerCommand("flame-panel");
    change({ ...LISTS[list], [list]: `${value}`, zoom: "" });
  };
  const ask = panel("picker", session)((/** @type {import("./ask.js").Tables[]} */ [{ events: [table] }]) => {
    const [{ name }] = table.columns.filter((column) => column.kind === "key" || column.kind === "function");
    byId("values").replaceChildren(table.rows.length ? tableOf(table, { action: (row) => (row[name] === null ? undefined : () => choose(row[name])) })
      : make("p.quiet", "Nothing matches."));
  });
  const refresh = () => ask({ ...asked(current()), pick: key(), find: field("find").value }, "values");

  for (const id of /** @type {(keyof typeof LISTS)[]} */ (Object.keys(LISTS))) {
    byId(id).addEventListener("click", () => {
      const { left, bottom } = byId((list = id)).getBoundingClientRect();
      field("find").value = "";
      dialog.showModal();
      dialog.style.margin = `${bottom + 4}px 0 0 ${Math.max(0, Math.min(left, innerWidth - dialog.offsetWidth - 8))}px`;
      byId("picker").dataset.command = " ";
      offerCommand("picker");
      refresh();
    });
  }
  byId("find").addEventListener("input", refresh);
  byId("find").addEventListener("keydown", (event) => {
    const first = /** @type {HTMLElement | null} */ (dialog.querySelector("tbody tr"));
    if (event.key === "ArrowDown") first?.focus();
    if (event.key === "Enter") first?.click();
  });
  // The key would otherwise go on to the button that gets the focus back, and open the list again.
  dialog.addEventListener("keydown", (event) => event.key === "Enter" && event.target !== byId("all") && event.preventDefault());
  byId("all").addEventListener("click", () => choose(""));
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
}

/**
 * The choices of a field and of a weight, which depend on the mode and the event.
 * @param {import("./ask.js").Session} session
 */
function fieldChoices(session) {
  /** @type {{field: string, type: string}[]} */
  let fields = [];
  const draw = () => {
    const own = fields.filter((one) => !/^(comm|pid|tid|event|time|period)$/.test(one.field));
    const numbers = own.filter((one) => one.field !== "cpu" && /signed|duration/.test(one.type));
    offer("field", [["", "none"], ...own.map((one) => [one.field])], current().field);
    offer("weight", [["", "period"], ["samples"], ...numbers.map((one) => [one.field])], current().weight);
  };
  const ask = asker(session, {
    show(/** @type {{fields: typeof fields}[]} */ [answer]) {
      fields = answer.fields;
      draw();
    },
    // The panels say what is wrong.
    settle: () => (fields = []),
    mark: (busy) => byId("field").setAttribute("aria-busy", `${busy}`),
  });
  return (/** @type {import("./state.js").State} */ { mode, event }) => {
    draw();
    ask({ mode, event }, "fields");
  };
}

/**
 * @param {import("./ask.js").Session} session
 * @param {string[]} events
 * @returns {(state: import("./state.js").State) => void}
 */
export function pickers(session, events) {
  const controls = /** @type {(keyof typeof CONTROLS)[]} */ (Object.keys(CONTROLS)), showFields = fieldChoices(session);
  /**
   * @param {string} id
   * @param {unknown} isShown
   */
  const reveal = (id, isShown) => (/** @type {HTMLElement} */ (byId(id).closest("label") ?? byId(id)).hidden = !isShown);

  lists(session);
  for (const id of controls) byId(id).addEventListener("change", () => change({ ...CONTROLS[id], [id]: field(id).value.trim() }));
  byId("wakers").addEventListener("change", () => change({ wakers: field("wakers").checked ? "1" : "", zoom: "" }));
  reveal("diff", session.base);
  byId("base").textContent = session.base?.replace(/.*\/(?=.)/, "") ?? "";
  return (state) => {
    const event = state.event || events[0], others = events.filter((name) => name !== event);
    offer("event", events.map((name, i) => [i ? name : "", name]), event === events[0] ? "" : event);
    offer("ratio", [["", "none"], ...others.flatMap((other) => [[`${event}/${other}`], [`${other}/${event}`]])], state.ratio);
    showFields(state);
    // What is being typed stays, until the state's own value changes.
    for (const id of /** @type {const} */ (["mode", "diff", "where", "show", "hide"])) {
      if (field(id).dataset.shown !== state[id]) field(id).value = field(id).dataset.shown = state[id];
    }
    for (const id of /** @type {(keyof typeof LISTS)[]} */ (Object.keys(LISTS))) {
      byId(id).textContent = state[id] || "all";
      byId(id).setAttribute("aria-pressed", `${!!state[id]}`);
    }
    field("wakers").checked = !!state.wakers;
    reveal("wakers", isOfWaits(state));
    reveal("event", !state.mode || state.mode === "latency");
    reveal("ratio", others.length && !state.mode && !state.diff);
    reveal("value", state.field);
  };
}
