// The recording's header, the health report and the keys, each in a dialog.
import { get } from "./ask.js";
import { byId, make, samplesText } from "./dom.js";

const KEYS = [
  ["/", "Search. Matches are marked, and the table lists only those"],
  ["Escape", "Leave the search, then the zoom, then the range of time"],
  ["+, -", "Zoom the timeline in to the range, or out"],
  ["t, f", "Go to the timeline, or to the flame graph"],
  ["Arrows", "Move the range, or with Shift resize it; move between frames, or between rows"],
  ["Enter", "Zoom into the range or the frame, or open the function"],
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
 * @typedef {{samples: number, subject: string, path: string, detail: string, remedy: string, command: string}} Finding
 * @typedef {{samples: number, unnamed: number, findings: Finding[]}} Health
 */

/**
 * @param {string} title
 * @param {Health} health
 */
const healthOf = (title, { samples, unnamed, findings }) => [
  make("h3", title),
  make("p", `${unnamed} of ${samples} samples have no function name.${findings.length ? "" : " Nothing is missing or in doubt."}`),
  ...findings.map((one) => make("div.finding",
    make("p", make("strong", one.path || one.subject || "The recording"), one.samples ? `, ${samplesText(one.samples)}: ` : ": ", one.detail),
    make("p.quiet", `Remedy: ${one.remedy}`),
    ...(one.command ? [make("pre", one.command)] : []))),
];

/**
 * @param {string[]} header
 * @param {{input: string, base?: string}} names
 */
export async function about(header, names) {
  const keys = make("table", ...KEYS.map(([key, action]) => make("tr", make("td.quiet.wide", key), make("td", action))));
  byId("show-header").addEventListener("click", () => open("Header", make("pre", header.join("\n"))));
  byId("show-keys").addEventListener("click", () => open("Keys", keys));

  /** @type {{input: Health, base?: Health}} */
  const { input, base } = await get("findings"), both = base ? [input, base] : [input];
  const findings = both.flatMap((health) => health.findings).length;
  byId("show-health").textContent = findings ? `Health (${findings})` : "Health";
  byId("show-health").classList.toggle("warning", both.some((health) => health.findings.some((one) => one.samples > health.samples / 20)));
  byId("show-health").addEventListener("click", () => open("Health", ...healthOf(names.input, input), ...(base ? healthOf(`The base, ${names.base}`, base) : [])));
}
