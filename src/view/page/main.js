// Starts the panels, and gives the whole page its keys.
import { about } from "./about.js";
import { get, say } from "./ask.js";
import { byId } from "./dom.js";
import { flamePanel } from "./flame.js";
import { functionPanel, tablePanel } from "./functions.js";
import { fitNames } from "./names.js";
import { pickers } from "./pickers.js";
import { change, current, follow } from "./state.js";
import { timePanel } from "./time.js";

/** @param {KeyboardEvent} event */
function onKey(event) {
  const state = current(), target = /** @type {HTMLElement} */ (event.target);
  /** @type {Record<string, () => void>} */
  const actions = {
    "/": () => byId("search").focus(),
    "?": () => byId("show-keys").click(),
    t: () => byId("time").focus(),
    f: () => byId("flame-view").focus(),
    i: () => change({ inverted: state.inverted ? "" : "1", zoom: "" }),
    x: () => byId("tall").click(),
    m: () => byId("merge").click(),
    h: () => change({ heat: state.heat ? "" : "1" }),
    "+": () => byId("zoom-in").click(),
    "-": () => byId("zoom-out").click(),
    Escape: () => {
      if (target.id === "search") byId("flame-view").focus();
      change(state.search ? { search: "" } : state.zoom ? { zoom: "" } : { time: "", window: "" });
    },
  };
  const typed = target.matches("input[type=text]") || (target.matches("#search, select") && event.key !== "Escape");
  if (typed || event.ctrlKey || event.metaKey || event.altKey || target.closest("dialog") || !(event.key in actions)) return;
  event.preventDefault();
  actions[event.key]();
}

/**
 * @param {string} text
 * @param {boolean} failed
 */
function sayEverywhere(text, failed) {
  for (const section of document.querySelectorAll("section")) say(section.id, text, failed);
}

async function start() {
  /** @type {[{input: string, base?: string}, {events: {name: string, samples: number}[], first_time_ns: number,
   *   last_time_ns: number, header: string[]}]} */
  const [names, info] = await Promise.all([get("session"), get("info")]);
  const events = info.events.filter((event) => event.samples).map((event) => event.name);
  const session = { ...names, span: info.last_time_ns - info.first_time_ns };

  byId("title").textContent = names.input.replace(/\/+$/, "").replace(/.*\//, "");
  document.title = `${byId("title").textContent} · pview`;
  byId("copy").addEventListener("click", () => navigator.clipboard.writeText(byId("command").textContent ?? ""));
  if (events.length) {
    // The server answers in turn, so the flame graph asks first.
    const panels = [flamePanel(session), timePanel(session), tablePanel(session), functionPanel(session), pickers(session, events)];
    follow((state) => panels.forEach((update) => update(state)));
    addEventListener("keydown", onKey);
    addEventListener("resize", () => fitNames(document.body));
  } else {
    sayEverywhere("This recording has no samples.", false);
  }
  await about(info.header, names);
}

start().catch((error) => sayEverywhere(error.message, true));
