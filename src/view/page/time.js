// Weight over time, as lanes or as a heat map. Dragging across either selects a range.
import { panel, selection } from "./ask.js";
import { byId, colour, duration, keepDrawn, make, paper, refill, share, tabs, tip } from "./dom.js";
import { change, current } from "./state.js";

const LANE = 16, AXIS = 16, MOST_LANES = 6, BUCKETS = 600, HEAT_ROWS = 40, HEAT_CELL = 3;
/** With more processes than this, lanes go by command. */
const MANY_PROCESSES = 30;

/** @typedef {[number, number]} Range Nanoseconds from the first sample. */

/**
 * @param {string} text
 * @returns {Range | null}
 */
function parseRange(text) {
  const found = /^\+([\d.]+)s,\+([\d.]+)s$/.exec(text);
  return found && [Number(found[1]) * 1e9, Number(found[2]) * 1e9];
}

/** @param {Range} range */
const rangeText = (range) => range.map((time) => `+${(time / 1e9).toFixed(9).replace(/\.?0+$/, "")}s`).join(",");

/**
 * The least of 1, 2 and 5 times a power of ten that is not below it.
 * @param {number} least
 */
function roundStep(least) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return unit * ([1, 2, 5].find((factor) => factor * unit >= least) ?? 10);
}

/**
 * @param {import("./ask.js").Session} session
 * @returns {(state: import("./state.js").State) => void}
 */
export function timePanel(session) {
  const canvas = byId("time");
  // A column of the heat map is a second, unless that would make too few or too many.
  const column = session.span > 100e9 ? roundStep(session.span / 95) : session.span < 10e9 ? Math.max(1000, roundStep(session.span / 50)) : 1e9;
  /** @type {import("./ask.js").Table | undefined} */
  let table;
  let isHeat = false, anchor = -1, moved = false;

  const extent = () => (!table ? 1 : isHeat ? Math.ceil(table.series.length / HEAT_ROWS) * column : table.series.length * table.bucket_ns);
  const lanes = () => (!table ? [] : table.rows.length > 1 ? [table, ...table.rows] : table.rows);
  const height = () => (isHeat ? HEAT_ROWS * HEAT_CELL : Math.max(2, lanes().length) * LANE);
  /** @param {number} time */
  const xOf = (time) => (time / extent()) * canvas.clientWidth;

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {import("./ask.js").Table} shown
   * @param {Range} range
   */
  function drawHeat(pen, shown, range) {
    const highest = Math.max(1, ...shown.series), width = xOf(column);
    const inside = colour("heat"), outside = colour("quiet");
    shown.series.forEach((weight, i) => {
      const middle = (i + 0.5) * shown.bucket_ns, chosen = middle >= range[0] && middle < range[1];
      pen.fillStyle = chosen ? inside : outside;
      pen.globalAlpha = (0.05 + (0.95 * weight) / highest) * (chosen ? 1 : 0.5);
      pen.fillRect(Math.floor(i / HEAT_ROWS) * width, (i % HEAT_ROWS) * HEAT_CELL, width - 1, HEAT_CELL);
    });
    pen.globalAlpha = 1;
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {import("./ask.js").Table} shown
   */
  function drawLanes(pen, shown) {
    const tall = height() / lanes().length, ofRows = Math.max(1, ...shown.rows.flatMap((row) => row.series));
    lanes().forEach((lane, number) => {
      const floor = (number + 1) * tall - 1, highest = lane === shown ? Math.max(1, ...shown.series) : ofRows;
      pen.fillStyle = colour("shade");
      pen.fillRect(0, floor - tall + 1, canvas.clientWidth, tall - 1);
      pen.fillStyle = colour(lane === shown ? "quiet" : "heat");
      pen.beginPath();
      lane.series.forEach((weight, i) => {
        if (weight) pen.rect(xOf(i * shown.bucket_ns), floor, xOf(shown.bucket_ns), -Math.max(1, (weight / highest) * (tall - 2)));
      });
      pen.fill();
    });
  }

  function draw() {
    const pen = paper(canvas, height() + AXIS), range = parseRange(current().time);
    if (!table) return;
    if (isHeat) drawHeat(pen, table, range ?? [0, Infinity]);
    else drawLanes(pen, table);
    if (range && !isHeat) {
      pen.fillStyle = colour("paper");
      pen.globalAlpha = 0.65;
      pen.fillRect(0, 0, xOf(range[0]), height());
      pen.fillRect(xOf(range[1]), 0, canvas.clientWidth, height());
      pen.globalAlpha = 1;
      pen.strokeStyle = colour("accent");
      pen.strokeRect(xOf(range[0]), 0.5, xOf(range[1] - range[0]), height() - 1);
    }
    pen.font = "10px system-ui, sans-serif";
    pen.fillStyle = colour("quiet");
    const step = roundStep((extent() * 90) / canvas.clientWidth);
    for (let time = 0; time < extent(); time += step) {
      pen.fillRect(xOf(time), height(), 1, 4);
      pen.fillText(duration(time), xOf(time) + 3, height() + AXIS / 2 + 1);
    }
  }

  /**
   * The start of the bucket under the pointer.
   * @param {PointerEvent} event
   */
  function timeAt(event) {
    const box = canvas.getBoundingClientRect(), bucket = table?.bucket_ns ?? 1;
    /** @param {number} part */
    const within = (part) => Math.max(0, Math.min(part, 0.999999));
    const time = within((event.clientX - box.left) / box.width) * extent();
    if (!isHeat) return Math.floor(time / bucket) * bucket;
    return Math.floor(time / column) * column + Math.floor(within((event.clientY - box.top) / height()) * HEAT_ROWS) * bucket;
  }

  /** @param {import("./ask.js").Table | import("./ask.js").Row} lane */
  function label(lane) {
    if (!("comm" in lane)) return make("div.quiet", "All");
    const key = lane.tid !== undefined ? "tid" : lane.pid !== undefined ? "pid" : "comm";
    const button = make("button", make("span.name", `${lane.comm} ${lane.tid ?? lane.pid ?? ""}`), make("span.quiet", share(lane.percent)));
    button.addEventListener("click", () => change({ [key]: `${lane[key]}`, zoom: "" }));
    return button;
  }

  const ask = panel("time-panel", session, (/** @type {import("./ask.js").Tables[]} */ [answer], [question]) => {
    table = answer.events[0];
    isHeat = !!question["time-quantum"];
    refill(byId("lanes"), ...(isHeat ? [] : lanes().map(label)));
    byId("lanes").hidden = isHeat;
    byId("time-hint").textContent = `${isHeat ? `Each column is ${duration(column)}, read downwards. ` : ""}Drag to select a range.`;
    draw();
  });
  const showKind = tabs({ "as-timeline": "", "as-heat": "1" }, (heat) => change({ heat }));

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    anchor = timeAt(event);
    moved = false;
    session.dragging = true;
  });
  canvas.addEventListener("pointermove", (event) => {
    const time = timeAt(event);
    tip(event, make("span", duration(time)));
    if (anchor < 0 || !table || (time === anchor && !moved)) return;
    change({ time: rangeText([Math.min(anchor, time), Math.max(anchor, time) + table.bucket_ns]) }, moved);
    moved = true;
  });
  canvas.addEventListener("lostpointercapture", () => {
    if (!moved) change({ time: isHeat && table ? rangeText([anchor, anchor + table.bucket_ns]) : "" });
    anchor = -1;
    session.dragging = false;
  });
  canvas.addEventListener("pointerleave", (event) => tip(event));
  canvas.addEventListener("keydown", (event) => {
    const step = roundStep(session.span / 50) * (event.key === "ArrowRight" ? 1 : event.key === "ArrowLeft" ? -1 : 0);
    if (!step || event.altKey) return;
    const [from, to] = parseRange(current().time) ?? [-step, 4 * Math.abs(step) - step];
    const start = event.shiftKey && from >= 0 ? from : Math.max(0, Math.min(from + step, session.span));
    change({ time: rangeText([start, event.shiftKey ? Math.max(start + Math.abs(step), to + step) : start + to - from]) }, event.repeat);
  });
  byId("whole-time").addEventListener("click", () => change({ time: "" }));
  keepDrawn(byId("time-panel"), draw);

  return (state) => {
    const range = parseRange(state.time);
    const ofProcesses = state.comm || session.processes <= MANY_PROCESSES ? "pid,comm" : "comm";
    showKind(state.heat);
    byId("whole-time").hidden = !state.time;
    byId("range").textContent = range ? `${range.map(duration).join(" to ")} (${duration(range[1] - range[0])})` : state.time || duration(session.span);
    draw();
    ask({
      ...selection(state, session), time: "", timeline: true, sort: state.pid || state.tid || session.processes === 1 ? "tid,comm" : ofProcesses,
      ...(state.heat ? { "time-quantum": `${column / HEAT_ROWS}ns`, limit: 1 } : { buckets: BUCKETS, limit: MOST_LANES }),
    });
  };
}
