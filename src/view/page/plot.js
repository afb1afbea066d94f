// Drawing weight over time, as lanes or as a heat map.
import { colour, moment } from "./dom.js";

export const LANE = 16, AXIS = 16, HEAT_ROWS = 40, HEAT_CELL = 3;
/** What a thread may be doing. Each has a colour of that name. */
export const STATES = ["running", "preempted", "woken", "disk", "sleeping", "unknown"];

/**
 * @typedef {[number, number]} Range Nanoseconds from the first sample.
 * @typedef {{colour: string, series: number[]}} Layer
 * @typedef {{layers: Layer[], highest: number, overlaps?: boolean}} Lane Its layers are stacked, unless they overlap.
 * @typedef {{pen: CanvasRenderingContext2D, width: number, height: number, view: Range, bucket: number}} Plot
 */

/**
 * The least of 1, 2 and 5 times a power of ten that is not below it.
 * @param {number} least
 */
export function roundStep(least) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return unit * ([1, 2, 5].find((factor) => factor * unit >= least) ?? 10);
}

/**
 * @param {Plot} plot
 * @param {number} time
 */
const xOf = ({ view: [from, to], width }, time) => ((time - from) / (to - from)) * width;

/**
 * @param {Plot} plot
 * @param {import("./ask.js").Table} table
 * @param {Range} range
 */
export function drawHeat(plot, { series, matched }, range) {
  const { pen, view, bucket } = plot, highest = Math.max(1, ...series), width = xOf(plot, view[0] + bucket * HEAT_ROWS);
  const [inside, outside, match] = ["heat", "quiet", "match"].map(colour);
  series.forEach((weight, i) => {
    const middle = view[0] + (i + 0.5) * bucket, chosen = middle >= range[0] && middle < range[1];
    pen.fillStyle = matched?.series[i] ? match : chosen ? inside : outside;
    pen.globalAlpha = (0.05 + (0.95 * weight) / highest) * (chosen ? 1 : 0.5);
    pen.fillRect(Math.floor(i / HEAT_ROWS) * width, (i % HEAT_ROWS) * HEAT_CELL, width - 1, HEAT_CELL);
  });
  pen.globalAlpha = 1;
}

/**
 * @param {Plot} plot
 * @param {Lane[]} lanes
 */
export function drawLanes(plot, lanes) {
  const { pen, view, bucket } = plot, tall = plot.height / lanes.length, width = xOf(plot, view[0] + bucket);
  lanes.forEach(({ layers, highest, overlaps }, number) => {
    const floor = (number + 1) * tall - 1, below = layers[0]?.series.map(() => 0);
    pen.fillStyle = colour("shade");
    pen.fillRect(0, floor - tall + 1, plot.width, tall - 1);
    for (const layer of layers) {
      pen.fillStyle = colour(layer.colour);
      pen.beginPath();
      layer.series.forEach((weight, i) => {
        const height = (weight / highest) * (tall - 2);
        if (weight) pen.rect(i * width, floor - below[i], width, -Math.max(layer.colour === "match" ? 3 : 1, height));
        below[i] += overlaps ? 0 : height;
      });
      pen.fill();
    }
  });
}

/**
 * @param {Plot} plot
 * @param {Range} range
 */
export function drawRange(plot, range) {
  const { pen, width, height } = plot, [left, right] = range.map((time) => Math.max(0, Math.min(width, xOf(plot, time))));
  pen.fillStyle = colour("paper");
  pen.globalAlpha = 0.65;
  pen.fillRect(0, 0, left, height);
  pen.fillRect(right, 0, width, height);
  pen.globalAlpha = 1;
  pen.strokeStyle = colour("accent");
  pen.strokeRect(left, 0.5, right - left, height - 1);
}

/** @param {Plot} plot */
export function drawAxis(plot) {
  const { pen, view: [from, to], width, height } = plot, step = roundStep(((to - from) * 90) / width);
  pen.font = "10px system-ui, sans-serif";
  pen.fillStyle = colour("quiet");
  for (let time = Math.ceil(from / step) * step; time < to; time += step) {
    pen.fillRect(xOf(plot, time), height, 1, 4);
    pen.fillText(moment(time), xOf(plot, time) + 3, height + AXIS / 2 + 1);
  }
}
