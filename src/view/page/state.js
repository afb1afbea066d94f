// What is on screen, kept in the URL's fragment so that links and the back button work.

/** An empty string is the default of each. src/explore/panels.h says what these mean. */
const ASKED = {
  mode: "", wakers: "", event: "", comm: "", pid: "", tid: "", time: "", where: "", weight: "", ratio: "", show: "", hide: "",
  field: "", value: "", diff: "", merge: "", inlined: "", inverted: "", zoom: "", search: "", order: "", fn: "", window: "",
};
/** These only say how the answers are laid out. */
const LAYOUT = { heat: "", tab: "", tall: "" };

/** @typedef {typeof ASKED & typeof LAYOUT} State */

/** @returns {State} */
export function current() {
  return { ...ASKED, ...LAYOUT, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
}

/**
 * The part that the server makes questions from.
 * @param {State} state
 * @returns {Record<string, string>}
 */
export const asked = (state) => Object.fromEntries(Object.entries(state).filter(([name]) => name in ASKED));

/** @param {State} state */
export const isOfWaits = (state) => state.mode === "off-cpu" || state.mode === "wall";

/**
 * @param {Partial<State>} changes
 * @param {boolean} [passing] Replaces the last step of the history, as while dragging or typing.
 */
export function change(changes, passing = false) {
  const set = Object.entries({ ...current(), ...changes }).filter(([, value]) => value);
  const fragment = `#${new URLSearchParams(set)}`;
  if (fragment === (location.hash || "#")) return;
  history[passing ? "replaceState" : "pushState"](null, "", fragment);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** @param {(state: State) => void} listener Called now, and on every change. */
export function follow(listener) {
  addEventListener("hashchange", () => listener(current()));
  listener(current());
}
