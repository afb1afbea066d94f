// The flame graph, on a canvas that covers only what is scrolled into view.
import { asker, isEmpty, NOTHING_IN_BASE, panel, say, selection, spelling, weightOf } from "./ask.js";
import { byId, caption, count, dark, field, keepDrawn, make, paper, samplesText, share, tabs, tip } from "./dom.js";
import { focusOf, patternOf } from "./pattern.js";
import { change, current } from "./state.js";

const ROW = 17, NARROWEST_PERCENT = 0.05, MOST_IN_LEGEND = 6;
const HUES = [24, 46, 96, 350, 140, 68, 8, 168];

/**
 * @typedef {{name: string, folded?: string, dso?: string, kernel?: boolean, inlined?: boolean, unnamed?: boolean}} Frame
 * @typedef {{depth: number, start: number, weight: number, samples?: number, base?: number, narrow?: number, frames: number[]}} Run
 * @typedef {{selected: number, boxes: Run[], frames: Frame[], one_in?: number, weighed_by?: string}} Graph
 * @typedef {{frame: Frame, run: Run, depth: number, breadth: number, parent?: Box, children: Box[]}} Box
 */

/**
 * A box for each frame of each run, by depth and from the left.
 * @param {Graph} graph
 */
function arrange(graph) {
  /** @type {Box[][]} */
  const rows = [];
  /**
   * @param {Frame} frame
   * @param {Run} run
   * @param {number} depth
   */
  const add = (frame, run, depth) => {
    /** @type {Box} */
    const box = { frame, run, depth, breadth: run.weight + (run.base ?? 0), parent: rows[depth - 1]?.at(-1), children: [] };
    box.parent?.children.push(box);
    (rows[depth] ??= []).push(box);
  };
  if (graph.boxes.length) add({ name: "all" }, graph.boxes[0], 0);
  for (const run of graph.boxes) run.frames.forEach((number, i) => add(graph.frames[number], run, run.depth + i));
  return rows;
}

/** @param {import("./ask.js").Question} question */
const selectionOf = ({ event, comm, pid, tid, time, where, weight }) => JSON.stringify([event, comm, pid, tid, time, where, weight]);

/** @param {string} text */
const hash = (text) => [...text].reduce((sum, character) => (sum * 31 + character.charCodeAt(0)) >>> 0, 7);

/**
 * A frame goes by its name, and by its binary too where a sibling has that name.
 * @param {Box} box
 * @param {string[]} zoomed The frames of the zoom that is drawn, whose siblings are gone.
 */
function zoomOf(box, zoomed) {
  const names = [];
  for (let above = box; above.parent; above = above.parent) {
    const { name, folded = name, dso, inlined } = above.frame;
    const hasTwin = dso && above.parent.children.filter((sibling) => sibling.frame.name === name).length > 1;
    names.push(hasTwin ? `${folded}  (${dso.replaceAll(";", "\\x3b")}${inlined ? ", inlined" : ""})` : zoomed[above.depth - 1] ?? folded);
  }
  return names.reverse().join(";");
}

/**
 * @param {import("./ask.js").Session} session
 * @returns {(state: import("./state.js").State) => void}
 */
export function flamePanel(session) {
  const view = byId("flame-view"), canvas = byId("flame");
  /** A binary keeps its hue for as long as the page is open. @type {Map<string, number>} */
  const hues = new Map();
  /** @type {Box[][]} */
  let rows = [];
  /** @type {Box | undefined} */
  let cursor;
  /** The weight of the search's matches. @type {number | string} */
  let matched = "";
  /** The field whose sums are the weights, if it is not the period. */
  let weighedBy = "";
  /** The frames of the zoom that is drawn. @type {string[]} */
  let zoomed = [];
  /** The selections that the graph and the matches are of. */
  let selectedOf = "", matchedOf = "";
  let selected = 0, oneIn = 1, zoomDepth = 0, zoomShown = "", typing = false;

  /**
   * @param {number} hue
   * @param {number} saturation
   * @param {number} paler
   */
  const tint = (hue, saturation, paler) =>
    (dark.matches ? `hsl(${hue} ${saturation * 0.62}% ${40 - paler}%)` : `hsl(${hue} ${saturation}% ${69 + paler}%)`);

  /** @param {Frame} frame */
  function fillOfFrame(frame) {
    const paler = (hash(frame.name) % 7) + (frame.inlined ? 12 : 0);
    if (!frame.dso) return tint(220, 8, 12);
    if (frame.kernel) return tint(212, 80, paler + 4);
    const hue = hues.get(frame.dso) ?? 0;
    return tint(hue, frame.unnamed ? 22 : hue > 60 && hue < 180 ? 45 : 80, paler);
  }

  /** @param {Run} run */
  function fillOfChange({ weight, base = 0 }) {
    const part = Math.sqrt(Math.abs(weight - base) / (weight + base));
    return tint(weight > base ? 4 : 215, 90 * part, 20 - 20 * part);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Box} box
   * @param {RegExp | null} pattern
   */
  function drawBox(pen, box, pattern) {
    const scale = canvas.clientWidth / rows[0][0].breadth, x = box.run.start * scale, width = box.breadth * scale;
    const y = box.depth * ROW - view.scrollTop, { name, inlined, dso } = box.frame;
    const matches = dso && pattern?.test(name);
    pen.globalAlpha = box.depth < zoomDepth || (pattern && !matches) ? 0.45 : 1;
    pen.fillStyle = matches ? tint(296, 85, 0) : box.run.base === undefined ? fillOfFrame(box.frame) : fillOfChange(box.run);
    pen.fillRect(x, y, width > 2 ? width - 0.75 : width, ROW - 1);
    pen.globalAlpha = box.depth < zoomDepth ? 0.7 : 1;
    pen.fillStyle = pen.strokeStyle = dark.matches ? "#f2f4f8" : "#15181e";
    if (box === cursor) pen.strokeRect(x + 0.5, y + 0.5, Math.max(1, width - 1.5), ROW - 2);
    if (box.run.narrow && box.depth === box.run.depth + box.run.frames.length - 1) {
      const start = x + box.children.reduce((sum, child) => sum + child.breadth, 0) * scale;
      drawNarrow(pen, start, y + ROW, box.run.narrow * scale);
    }
    if (width < 26) return;
    pen.font = `${inlined ? "italic " : ""}11px ui-monospace, monospace`;
    const room = Math.floor((width - 7) / pen.measureText("m").width);
    pen.fillText(caption(name, room), x + 4, y + ROW / 2);
  }

  /**
   * Callees that are left out, which would otherwise look like time in the caller itself.
   * @param {CanvasRenderingContext2D} pen
   * @param {number} x
   * @param {number} y
   * @param {number} width
   */
  function drawNarrow(pen, x, y, width) {
    pen.save();
    pen.globalAlpha = 0.12;
    pen.fillRect(x, y, width, ROW - 1);
    pen.globalAlpha = 0.6;
    pen.font = "11px system-ui, sans-serif";
    if (width > 130) pen.fillText("frames too narrow to draw", x + 4, y + ROW / 2, width - 8);
    pen.restore();
  }

  function draw() {
    byId("flame-extent").style.height = `${Math.max(rows.length * ROW, view.clientHeight)}px`;
    const pen = paper(canvas, view.clientHeight), pattern = patternOf(current().search);
    const first = Math.max(0, Math.floor(view.scrollTop / ROW) - 1);
    for (const box of rows.slice(first, first + view.clientHeight / ROW + 3).flat()) drawBox(pen, box, pattern);
  }

  function showLegend() {
    /** @type {Map<string, number>} */
    const self = new Map();
    for (const { frame, breadth, children } of rows.flat()) {
      if (frame.dso && !frame.kernel) self.set(frame.dso, children.reduce((rest, child) => rest - child.breadth, (self.get(frame.dso) ?? 0) + breadth));
    }
    const binaries = [...self].sort((a, b) => b[1] - a[1]).map(([name]) => name);
    for (const name of binaries) hues.set(name, hues.get(name) ?? HUES[hues.size % HUES.length]);
    const frames = rows.flat().map((box) => box.frame), entries = binaries.slice(0, MOST_IN_LEGEND).map((dso) => [dso, fillOfFrame({ name: "", dso })]);
    if (frames.some((frame) => frame.kernel)) entries.push(["kernel", tint(212, 80, 4)]);
    if (frames.some((frame) => frame.inlined)) entries.push(["inlined, in italics", tint(HUES[0], 80, 15)]);
    const shown = rows[0]?.[0].run.base === undefined ? entries : [["grown", tint(4, 90, 0)], ["shrunk", tint(215, 90, 0)]];
    byId("legend").replaceChildren(...shown.flatMap(([name, fill]) => {
      const swatch = make("i");
      swatch.style.background = fill;
      return [swatch, name];
    }));
  }

  /** @param {Box} box */
  function describe({ frame, run: { weight, base, samples = 0 } }) {
    const growth = base ? `${weight >= base ? "+" : ""}${share((100 * (weight - base)) / base)} against the base` : "not in the base";
    return [
      frame.name,
      `${share(selected && (100 * weight) / selected)}, ${base === undefined ? `${oneIn > 1 ? "about " : ""}${samplesText(samples * oneIn)}` : growth}`,
      weighedBy && `${oneIn > 1 ? "about " : ""}${count(weight * oneIn)} ${weighedBy}`,
      [frame.dso, frame.inlined && "inlined"].filter(Boolean).join(", "),
    ].filter(Boolean);
  }

  /** @param {Box | undefined} box */
  function point(box) {
    cursor = box;
    byId("frame").textContent = rows.length ? describe(box ?? rows[zoomDepth][0]).join(" · ") : "";
    draw();
  }

  /** @param {MouseEvent} event */
  function boxAt(event) {
    const at = rows.length && (event.offsetX / canvas.clientWidth) * rows[0][0].breadth;
    return rows[Math.floor((event.offsetY + view.scrollTop) / ROW)]?.find((box) => at >= box.run.start && at < box.run.start + box.breadth);
  }

  /** @param {Box | undefined} box */
  function zoom(box) {
    if (box) change({ zoom: zoomOf(box, zoomed), ...(box.frame.dso && !box.frame.unnamed && { fn: `${box.frame.name}  (${box.frame.dso})` }) });
  }

  /**
   * @param {Box} box
   * @param {number} margin Rows to show around it.
   */
  function reveal({ depth }, margin) {
    view.scrollTop = Math.min((depth - margin) * ROW, Math.max(view.scrollTop, (depth + 1 + margin) * ROW - view.clientHeight));
  }

  function showMatched() {
    const part = typeof matched !== "number" || selectedOf !== matchedOf ? "…" : share(selected && Math.min(100, (100 * matched) / (selected * oneIn)));
    byId("matched").textContent = typeof matched === "number" ? `${part} matched` : matched;
    byId("matched").className = typeof matched === "number" ? "" : "warning";
  }

  const ask = panel("flame-panel", session, (/** @type {Graph[]} */ [graph], [question]) => {
    rows = arrange(graph);
    if (!rows.length) say("flame-panel", "The selected samples have no weight.");
    else if (rows[0][0].run.base === 0 && !question.zoom) say("flame-panel", NOTHING_IN_BASE);
    selected = graph.selected;
    weighedBy = graph.weighed_by ?? "";
    oneIn = graph.one_in ?? 1;
    byId("estimate").textContent = graph.one_in ? `Estimated from 1 sample in ${oneIn}` : "";
    selectedOf = selectionOf(question);
    zoomed = question.zoom ? `${question.zoom}`.split(";") : [];
    zoomDepth = Math.min(zoomed.length, rows.length - 1);
    showLegend();
    showMatched();
    point(undefined);
    // A trunk that all stacks share says little, so the view starts where it ends.
    const fork = rows.findIndex((row, depth) => depth > zoomDepth && row.every((box) => box.breadth < 0.9 * rows[0][0].breadth));
    if (zoomShown !== `${question.inverted}${question.zoom}`) view.scrollTop = (Math.max(fork, zoomDepth) - 4) * ROW;
    zoomShown = `${question.inverted}${question.zoom}`;
  });
  const askMatched = asker(session, (/** @type {import("./ask.js").Tables[]} */ [answer], [question]) => {
    matched = answer ? weightOf(answer.events[0], question) : "";
    matchedOf = question ? selectionOf(question) : "";
    showMatched();
  }, (error) => {
    matched = !error ? "" : isEmpty(error) ? 0 : error.message.replace(/^--focus: /, "");
    matchedOf = selectionOf(selection(current(), session));
    showMatched();
  });
  const showOrder = tabs({ "top-down": "", inverted: "1" }, (inverted) => change({ inverted, zoom: "" }));

  canvas.addEventListener("mousemove", (event) => {
    point(boxAt(event));
    tip(event, ...(cursor ? describe(cursor) : []).map((line, i) => make(i ? "span.quiet" : "strong", line)));
  });
  canvas.addEventListener("mouseleave", (event) => {
    tip(event);
    point(undefined);
  });
  canvas.addEventListener("click", (event) => {
    tip(event);
    zoom(boxAt(event));
  });
  view.addEventListener("scroll", draw);
  view.addEventListener("keydown", (event) => {
    const from = cursor ?? rows[zoomDepth]?.[0];
    if (!from || event.altKey) return;
    const row = rows[from.depth], widest = [...from.children].sort((a, b) => b.breadth - a.breadth)[0];
    /** @type {Record<string, Box | undefined>} */
    const moves = { ArrowUp: from.parent, ArrowDown: widest, ArrowLeft: row[row.indexOf(from) - 1], ArrowRight: row[row.indexOf(from) + 1] };
    if (event.key === "Enter") zoom(from);
    if (!(event.key in moves)) return;
    event.preventDefault();
    const to = moves[event.key] ?? from;
    reveal(to, 0);
    point(to);
  });
  byId("merge").addEventListener("change", () => change({ merge: field("merge").checked ? "1" : "", zoom: "" }));
  byId("inline").addEventListener("change", () => change({ inline: field("inline").value, zoom: "" }));
  byId("tall").addEventListener("click", () => change({ tall: current().tall ? "" : "1" }));
  byId("unzoom").addEventListener("click", () => change({ zoom: "" }));
  byId("search").addEventListener("input", () => {
    change({ search: field("search").value }, typing);
    const pattern = patternOf(current().search);
    const [widest] = rows.flat().filter(({ frame }) => frame.dso && pattern?.test(frame.name)).sort((a, b) => b.breadth - a.breadth);
    if (widest) reveal(widest, 3);
    typing = true;
  });
  byId("search").addEventListener("blur", () => (typing = false));
  addEventListener("popstate", () => (typing = false));
  keepDrawn(view, draw);
  dark.addEventListener("change", showLegend);

  return (state) => {
    const stacks = { ...selection(state, session), ...spelling(state) };
    showOrder(state.inverted);
    field("merge").checked = !!state.merge;
    field("inline").value = state.inline;
    field("search").value = state.search;
    byId("tall").setAttribute("aria-pressed", `${(byId("lower").hidden = !!state.tall)}`);
    byId("unzoom").hidden = !state.zoom;
    draw();
    ask({ ...stacks, diff: !!state.diff, flamegraph: true, inverted: !!state.inverted, zoom: state.zoom, "percent-limit": NARROWEST_PERCENT });
    askMatched(...(state.search ? [{ ...stacks, focus: focusOf(state.search), limit: 1 }] : []));
  };
}
