// The timeline: its lanes, the range that is selected in it, and the window that it is zoomed to.
import { panel, valueOf } from "./ask.js";
import { byId, colour, duration, keepDrawn, legend, make, moment, paper, refill, share, tabs, tip } from "./dom.js";
import { AXIS, HEAT_CELL, HEAT_ROWS, LANE, STATES, drawAxis, drawHeat, drawLanes, drawRange, roundStep } from "./plot.js";
import { asked, change, current, isOfWaits } from "./state.js";

const BUCKETS = 600, KEY_STEPS = 200;

/**
 * @typedef {import("./plot.js").Range} Range
 * @typedef {import("./ask.js").Row} Row
 * @typedef {import("./ask.js").Table} Table
 * @typedef {import("./ask.js").Tables} Tables
 */

/**
 * @param {string} text
 * @returns {Range | null}
 */
function parseRange(text) {
  const found = /^\+([\d.]+)s,\+([\d.]+)s$/.exec(text);
  return found && [Math.round(Number(found[1]) * 1e9), Math.round(Number(found[2]) * 1e9)];
}

/** @param {Range} range */
const rangeText = (range) => range.map((time) => `+${(time / 1e9).toFixed(9).replace(/\.?0+$/, "")}s`).join(",");

/**
 * A column of the heat map is a second, unless that would make too few or too many.
 * @param {number} span
 */
const heatColumn = (span) => (span > 100e9 ? roundStep(span / 95) : span < 10e9 ? Math.max(1000, roundStep(span / 50)) : 1e9);

/**
 * Where an arrow key takes the range, or with Shift its end.
 * @param {KeyboardEvent} event
 * @param {Range} view
 * @returns {Range}
 */
function rangeAfter(event, [first, last]) {
  const step = roundStep((last - first) / KEY_STEPS), sign = event.key === "ArrowRight" ? 1 : -1, range = parseRange(current().time);
  if (!range) return [first, first + 10 * step];
  const [from, to] = range, stride = Math.max(step, Math.floor((to - from) / 2 / step) * step);
  if (event.shiftKey) return [from, Math.max(from + step, to + sign * step)];
  const start = Math.max(first, Math.min(from + sign * stride, last - step));
  return [start, start + to - from];
}

/**
 * @param {import("./ask.js").Session} session
 * @returns {(state: import("./state.js").State) => void}
 */
export function timePanel(session) {
  const canvas = byId("time"), part = panel("time-panel", session);
  /** The timeline, and the same keys within the range. @type {Table | undefined} */
  let table, /** @type {Table | undefined} */ shares;
  /** By thread and state. @type {Row[]} */
  let states = [];
  /** The field that the lanes go by. */
  let key = "";
  let isHeat = false, anchor = -1, moved = false;

  const hasSum = () => !!table && (table.rows.length > 1 || !!table.matched);
  const laneCount = () => (table?.rows.length ?? 0) + Number(hasSum());
  const height = () => (isHeat ? HEAT_ROWS * HEAT_CELL : Math.max(2, laneCount()) * LANE);
  /** @param {Row} row */
  const statesOf = (row) => states.filter((each) => each.tid === row.tid);

  /** @returns {Range} */
  function view() {
    const buckets = !table ? 0 : isHeat ? Math.ceil(table.series.length / HEAT_ROWS) * HEAT_ROWS : table.series.length;
    return table ? [table.start_ns, table.start_ns + buckets * table.bucket_ns] : [0, 1];
  }

  /**
   * @param {Table} shown
   * @returns {import("./plot.js").Lane[]}
   */
  function lanesOf({ rows, series, matched }) {
    const highest = Math.max(1, ...rows.flatMap((row) => row.series));
    const sum = { layers: [{ colour: "quiet", series }, { colour: "match", series: matched?.series ?? [] }], highest: Math.max(1, ...series), overlaps: true };
    return [...(hasSum() ? [sum] : []), ...rows.map((row) => {
      const layers = STATES.flatMap((state) => statesOf(row).filter((each) => each.state === state).map((each) => ({ colour: state, series: each.series })));
      return { layers: layers.length ? layers : [{ colour: "heat", series: row.series }], highest };
    })];
  }

  function draw() {
    const pen = paper(canvas, height() + AXIS), range = parseRange(current().time);
    if (!table || !session.span) return;
    const plot = { pen, width: canvas.clientWidth, height: height(), view: view(), bucket: table.bucket_ns };
    if (isHeat) drawHeat(plot, table, range ?? [0, Infinity]);
    else drawLanes(plot, lanesOf(table));
    if (range && !isHeat) drawRange(plot, range);
    drawAxis(plot);
  }

  /** @param {Row} row */
  function label(row) {
    const value = row[key], within = shares?.rows.find((each) => each[key] === value && each.detail === row.detail);
    const percent = within ? share(within.percent) : shares?.rows_cut ? "" : share(0);
    const name = [key !== "comm" && row.comm, row.cells.at(-1)].filter(Boolean).join(" ");
    const button = Object.assign(make("button", make("span.name", name), make("span.quiet", percent)), { title: name, disabled: value === null });
    button.addEventListener("click", () => change({ ...(/^(comm|pid|tid)$/.test(key) ? { [key]: `${value}` } : { field: key, value: `${value}` }), zoom: "" }));
    return button;
  }

  function showLabels() {
    const rest = table?.rows_cut ? `, with ${table.rows_cut} more` : "";
    refill(byId("lanes"), ...(hasSum() ? [make("div.quiet", `All${rest}`)] : []), ...(table?.rows.map(label) ?? []));
    byId("lanes").hidden = isHeat;
  }

  /** @param {Row[]} rows */
  function showStates(rows) {
    states = rows;
    legend(byId("states"), STATES.filter((state) => !isHeat && rows.some((row) => row.state === state)).map((state) => [state, colour(state)]));
    draw();
  }

  /** @param {import("./state.js").State} state */
  function steps(state) {
    const [from, to] = parseRange(state.window) ?? [0, session.span];
    return { ...asked(state), buckets: `${BUCKETS}`, quantum: state.heat && session.span ? `${heatColumn(to - from) / HEAT_ROWS}ns` : "" };
  }

  function refreshStates() {
    const state = current();
    askStates({ ...steps(state), lanes: key === "tid" && table ? table.rows.map((row) => row.tid).join(",") : "" }, ...(isOfWaits(state) ? ["states"] : []));
  }

  const ask = part((/** @type {Tables[]} */ [answer], [question]) => {
    table = answer.events[0];
    key = valueOf(question, "timeline") ?? "";
    isHeat = !!valueOf(question, "time-quantum");
    byId("time-hint").textContent = !session.span ? "This recording has no times, so there is no range to select."
      : `${isHeat ? `Each column is ${duration(table.bucket_ns * HEAT_ROWS)}, read downwards. ` : ""}Drag to select a range${isOfWaits(current()) && !isHeat ? ", or click a wait" : ""}.`;
    showLabels();
    draw();
    refreshStates();
  });
  const askShares = part((/** @type {Tables[]} */ [answer]) => {
    shares = answer.events[0];
    showLabels();
  }, () => {
    shares = undefined;
    showLabels();
  });
  const askStates = part((/** @type {Tables[]} */ [answer]) => showStates(answer?.events[0].rows ?? []), () => showStates([]));

  /**
   * The bucket under the pointer, and its lane's row if it has one.
   * @param {PointerEvent} event
   */
  function pointed(event) {
    const box = canvas.getBoundingClientRect(), [from, to] = view(), width = table?.bucket_ns ?? 1;
    const [across, down] = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / height()].map((each) => Math.max(0, Math.min(each, 0.999999)));
    const bucket = isHeat ? Math.floor((across * (to - from)) / width / HEAT_ROWS) * HEAT_ROWS + Math.floor(down * HEAT_ROWS) : Math.floor((across * (to - from)) / width);
    return { bucket, time: from + bucket * width, row: isHeat ? undefined : table?.rows[Math.floor(down * laneCount()) - Number(hasSum())] };
  }

  /**
   * What a thread did for most of a bucket.
   * @param {Row | undefined} row
   * @param {number} bucket
   */
  const stateAt = (row, bucket) => row && statesOf(row).filter((each) => each.series[bucket]).sort((a, b) => b.series[bucket] - a.series[bucket])[0]?.state;

  /**
   * A click selects a cell of the heat map, or a wait with its wakers. Anywhere else it drops the range.
   * @param {PointerEvent} event
   * @param {Table} shown
   */
  function click(event, { start_ns, bucket_ns }) {
    const { bucket, time, row } = pointed(event), state = stateAt(row, bucket);
    if (!row || !state || state === "running") return change({ time: isHeat ? rangeText([time, time + bucket_ns]) : "" });
    let first = bucket, last = bucket;
    while (stateAt(row, first - 1) === state) first--;
    while (stateAt(row, last + 1) === state) last++;
    change({ tid: `${row.tid}`, time: rangeText([start_ns + first * bucket_ns, start_ns + (last + 1) * bucket_ns]), tab: "wakers", zoom: "", tall: "" });
  }

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    anchor = pointed(event).time;
    moved = false;
    session.dragging = true;
  });
  canvas.addEventListener("pointermove", (event) => {
    const { bucket, time, row } = pointed(event);
    tip(event, make("span", [moment(time), stateAt(row, bucket)].filter(Boolean).join(", ")));
    if (anchor < 0 || !table || (time === anchor && !moved)) return;
    change({ time: rangeText([Math.min(anchor, time), Math.max(anchor, time) + table.bucket_ns]) }, moved);
    moved = true;
  });
  canvas.addEventListener("pointerup", (event) => anchor >= 0 && !moved && table && click(event, table));
  canvas.addEventListener("lostpointercapture", () => {
    anchor = -1;
    session.dragging = false;
  });
  canvas.addEventListener("pointerleave", (event) => tip(event));
  canvas.addEventListener("keydown", (event) => {
    if (event.key === "Enter") byId("zoom-in").click();
    if (/^Arrow(Left|Right)$/.test(event.key) && !event.altKey) change({ time: rangeText(rangeAfter(event, view())) }, event.repeat);
  });
  byId("zoom-in").addEventListener("click", () => current().time && change({ window: current().time }));
  byId("zoom-out").addEventListener("click", () => {
    const [from, to] = parseRange(current().window) ?? [0, session.span], more = 2 * (to - from);
    const wider = /** @type {Range} */ ([Math.max(0, from - more), Math.min(session.span, to + more)]);
    change({ window: wider[0] || wider[1] < session.span ? rangeText(wider) : "" });
  });
  byId("whole-time").addEventListener("click", () => change({ time: "", window: "" }));
  keepDrawn(byId("time-panel"), draw);
  const showKind = tabs({ "as-timeline": "", "as-heat": "1" }, (heat) => change({ heat }));
  canvas.hidden = byId("time-kinds").hidden = byId("range").hidden = !session.span;

  return (state) => {
    const range = parseRange(state.time);
    showKind(state.heat);
    byId("whole-time").hidden = !state.time && !state.window;
    byId("zoom-in").hidden = !state.time || state.time === state.window;
    byId("zoom-out").hidden = !state.window;
    byId("range").textContent = range ? `${range.map(moment).join(" to ")} (${duration(range[1] - range[0])})` : state.time || duration(session.span);
    draw();
    ask(steps(state), "timeline");
    askShares(asked(state), "shares");
    refreshStates();
  };
}
