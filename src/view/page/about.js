// The recording's header, the health report and the keys, each in a dialog.
import { get } from "./ask.js";
import { byId, count, make } from "./dom.js";

const KEYS = [
  ["/", "Search. Matches are marked, and the table lists only those"],
  ["Escape", "Leave the search, then the zoom, then the range of time"],
  ["t, f", "Go to the timeline, or to the flame graph"],
  ["Arrows", "Move the range, or with Shift resize it; move between frames, or between rows"],
  ["Enter", "Zoom into the frame, or open the function"],
  ["i, m, h, x", "Turn on or off: inverted, merged recursion, the heat map, the expanded flame graph"],
];

/**
 * @param {string} title
 * @param {...Node} contents
 */
function open(title, ...contents) {
  byId("about-title").textContent = title;
  byId("about-body").replaceChildren(...contents);
  /** @type {HTMLDialogElement} */ (byId("about")).showModal();
}

/**
 * @param {Record<string, string>} head Classes by title.
 * @param {string[][]} rows
 */
const tableOf = (head, rows) => make("table",
  make("tr", ...Object.entries(head).map(([title, kind]) => make(`th.${kind}`, title))),
  ...rows.map((row) => make("tr", ...row.map((cell, i) => make(`td.${Object.values(head)[i]}`, cell)))));

/** @param {string[]} header */
export async function about(header) {
  byId("show-header").addEventListener("click", () => open("Header", make("pre", header.join("\n"))));
  byId("show-keys").addEventListener("click", () => open("Keys", tableOf({ Key: "binary", Action: "" }, KEYS)));

  /** @type {{samples: number, unnamed: number, findings: {subject: string, detail: string, remedy: string, samples: number}[]}} */
  const { samples, unnamed, findings } = await get("health");
  const rows = findings.map((one) => [one.samples ? count(one.samples) : "", [one.subject, one.detail].filter(Boolean).join(": "), one.remedy]);
  byId("show-health").textContent = findings.length ? `Health (${findings.length})` : "Health";
  byId("show-health").classList.toggle("warning", findings.some((one) => one.samples > samples / 20));
  byId("show-health").addEventListener("click", () => open("Health",
    make("p", `${count(unnamed)} of ${count(samples)} samples have no function name.`),
    rows.length ? tableOf({ Samples: "number", Finding: "", Remedy: "" }, rows) : make("p", "Nothing is missing or in doubt.")));
}
