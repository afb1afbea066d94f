// The flame graph, on a canvas that covers only what is scrolled into view.
import { panel, say, valueOf } from "./ask.js";
import { byId, dark, field, keepDrawn, legend, make, paper, share, tabs, tip } from "./dom.js";
import { caption, fitNames, fitted } from "./names.js";
import { asked, change, current } from "./state.js";

const ROW = 17, MOST_IN_LEGEND = 6;
const HUES = [24, 46, 96, 350, 140, 68, 8, 168];

/**
 * @typedef {{name: string, short?: string[], exact?: string, folded?: string, dso?: string, kernel?: boolean, inlined?: boolean,
 *   unnamed?: boolean, matches?: boolean}} Frame
 * @typedef {{weight: number, base?: number, figures: string}} Total
 * @typedef {Total & {depth: number, start: number, narrow?: number, frames: number[]}} Run
 * @typedef {{boxes: Run[], frames: Frame[], above?: Total[], one_in?: number, matched_percent?: number, note?: string}} Graph
 * @typedef {{frame: Frame, run: Run, total: Total, depth: number, breadth: number, parent?: Box, children: Box[]}} Box
 *   Above a zoom, its total is more than its run's.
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
    const box = { frame, run, total: graph.above?.[depth] ?? run, depth, breadth: run.weight + (run.base ?? 0), parent: rows[depth - 1]?.at(-1), children: [] };
    box.parent?.children.push(box);
    (rows[depth] ??= []).push(box);
  };
  if (graph.boxes.length) add({ name: "all" }, graph.boxes[0], 0);
  for (const run of graph.boxes) run.frames.forEach((number, i) => add(graph.frames[number], run, run.depth + i));
  return rows;
}

/** @param {string} text */
const hash = (text) => [...text].reduce((sum, character) => (sum * 31 + character.charCodeAt(0)) >>> 0, 7);

/**
 * A frame goes by its name, or by its exact one where a sibling has the same.
 * @param {Box} box
 * @param {string[]} zoomed The frames of the zoom that is drawn, whose siblings are gone.
 */
function zoomOf(box, zoomed) {
  const names = [];
  for (let above = box; above.parent; above = above.parent) {
    const { name, folded = name, exact } = above.frame;
    const hasTwin = exact && above.parent.children.filter((sibling) => sibling.frame.name === name).length > 1;
    names.push(hasTwin ? exact.replaceAll(";", "\\x3b") : zoomed[above.depth - 1] ?? folded);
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
  /** The frames of the zoom that is drawn. @type {string[]} */
  let zoomed = [];
  let zoomDepth = 0, zoomShown = "", searched = "", typing = false;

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

  /** @param {Total} total */
  function fillOfChange({ weight, base = 0 }) {
    const part = Math.sqrt(Math.abs(weight - base) / (weight + base));
    return tint(weight > base ? 4 : 215, 90 * part, 20 - 20 * part);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {Box} box
   */
  function drawBox(pen, box) {
    const scale = canvas.clientWidth / rows[0][0].breadth, x = box.run.start * scale, width = box.breadth * scale;
    const y = box.depth * ROW - view.scrollTop, { name, short = [], inlined, matches } = box.frame;
    pen.globalAlpha = box.depth < zoomDepth || (searched && !matches) ? 0.45 : 1;
    pen.fillStyle = matches ? tint(296, 85, 0) : box.run.base === undefined ? fillOfFrame(box.frame) : fillOfChange(box.total);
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
    pen.fillText(caption([name, ...short], room), x + 4, y + ROW / 2);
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
    const pen = paper(canvas, view.clientHeight);
    const first = Math.max(0, Math.floor(view.scrollTop / ROW) - 1);
    for (const box of rows.slice(first, first + view.clientHeight / ROW + 3).flat()) drawBox(pen, box);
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
    legend(byId("legend"), rows[0]?.[0].run.base === undefined ? entries : [["grown", tint(4, 90, 0)], ["shrunk", tint(215, 90, 0)]]);
  }

  /** @param {Frame} frame */
  const placeOf = (frame) => [frame.dso, frame.inlined && "inlined"].filter(Boolean).join(", ");

  /** @param {Box | undefined} box */
  function point(box) {
    const { frame, total } = (cursor = box) ?? rows[zoomDepth]?.[0] ?? {};
    byId("frame").replaceChildren(...(frame ? [fitted(frame.name, frame.short), make("span.marks", placeOf(frame)), make("span.figures", total.figures)] : []));
    fitNames(byId("frame"));
    draw();
  }

  /** @param {MouseEvent} event */
  function boxAt(event) {
    const at = rows.length && (event.offsetX / canvas.clientWidth) * rows[0][0].breadth;
    return rows[Math.floor((event.offsetY + view.scrollTop) / ROW)]?.find((box) => at >= box.run.start && at < box.run.start + box.breadth);
  }

  /** @param {Box | undefined} box */
  function zoom(box) {
    if (box) change({ zoom: zoomOf(box, zoomed), ...(box.frame.exact && { fn: box.frame.exact }) });
  }

  /**
   * @param {Box} box
   * @param {number} margin Rows to show around it.
   */
  function reveal({ depth }, margin) {
    view.scrollTop = Math.min((depth - margin) * ROW, Math.max(view.scrollTop, (depth + 1 + margin) * ROW - view.clientHeight));
  }

  /**
   * @param {Graph} graph
   * @param {string} search
   */
  function showMatches({ matched_percent, one_in }, search) {
    const [widest] = rows.flat().filter(({ frame }) => frame.matches).sort((a, b) => b.breadth - a.breadth);
    if (widest && search !== searched) reveal(widest, 3);
    searched = search;
    byId("matched").textContent = matched_percent === undefined ? "" : `${one_in ? "about " : ""}${share(matched_percent)} matched`;
    draw();
  }

  const ask = panel("flame-panel", session)((/** @type {Graph[]} */ [graph], [question]) => {
    const place = JSON.stringify([valueOf(question, "inverted"), valueOf(question, "zoom")]);
    rows = arrange(graph);
    if (!rows.length) say("flame-panel", "The selected samples have no weight.");
    byId("note").textContent = graph.note?.replace(/^./, (first) => first.toUpperCase()) ?? "";
    byId("estimate").textContent = graph.one_in ? `Estimated from 1 sample in ${graph.one_in}` : "";
    zoomed = valueOf(question, "zoom")?.split(";") ?? [];
    zoomDepth = Math.min(zoomed.length, rows.length - 1);
    showLegend();
    point(undefined);
    // A trunk that all stacks share says little, so the view starts where it ends.
    const fork = rows.findIndex((row, depth) => depth > zoomDepth && row.every((box) => box.breadth < 0.9 * rows[0][0].breadth));
    if (zoomShown !== place) view.scrollTop = (Math.max(fork, zoomDepth) - 4) * ROW;
    zoomShown = place;
    showMatches(graph, valueOf(question, "search") ?? "");
  });
  const showOrder = tabs({ "top-down": "", inverted: "1" }, (inverted) => change({ inverted, zoom: "" }));

  canvas.addEventListener("mousemove", (event) => {
    point(boxAt(event));
    tip(event, ...(cursor ? [cursor.frame.name, cursor.total.figures, placeOf(cursor.frame)] : []).map((line, i) => make(i ? "span.quiet" : "strong", line)));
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
  byId("inline").addEventListener("change", () => change({ inlined: field("inline").value, zoom: "", fn: "" }));
  byId("tall").addEventListener("click", () => change({ tall: current().tall ? "" : "1" }));
  byId("unzoom").addEventListener("click", () => change({ zoom: "" }));
  byId("search").addEventListener("input", () => {
    change({ search: field("search").value }, typing);
    typing = true;
  });
  byId("search").addEventListener("blur", () => (typing = false));
  addEventListener("popstate", () => (typing = false));
  keepDrawn(view, draw);
  dark.addEventListener("change", showLegend);

  return (state) => {
    showOrder(state.inverted);
    field("merge").checked = !!state.merge;
    field("inline").value = state.inlined;
    field("search").value = state.search;
    byId("tall").setAttribute("aria-pressed", `${(byId("lower").hidden = !!state.tall)}`);
    byId("unzoom").hidden = !state.zoom;
    draw();
    ask(asked(state), "flame");
  };
}
