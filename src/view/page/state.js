// What is on screen, kept in the URL's fragment so that links and the back button work.

/** An empty string is the default of each. */
const BLANK = {
  event: "", comm: "", pid: "", tid: "", time: "", where: "", weight: "", diff: "", heat: "", inverted: "",
  merge: "", inline: "", zoom: "", search: "", sort: "", fn: "", tab: "", tall: "",
};

/** @typedef {typeof BLANK} State */

/** @returns {State} */
export function current() {
  return { ...BLANK, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
}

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
