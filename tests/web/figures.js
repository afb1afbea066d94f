// Holds each figure on pview's page against the output of the command that the page offers for it.
const { execSync } = require("node:child_process");
const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");

const ROW = 17, MOST_FRAMES = 25;
const share = (percent) => `${percent.toFixed(2)}%`;
const settled = (page) => page.waitForFunction(() => document.querySelector("section[aria-busy]") && !document.querySelector('[aria-busy="true"]'));

// As the mouse would select it.
const commandOf = (page, id) => page.evaluate((id) => {
  document.getElementById(id).dispatchEvent(new Event("pointerdown"));
  getSelection().selectAllChildren(document.getElementById("command"));
  return `${getSelection()}`;
}, id);

// The output of each command of a line, with more options.
const run = (line, more) => execSync(`pquery() { command pquery "$@" ${more} && printf '\\036'; }; set -e; ${line}`, { stdio: "pipe", maxBuffer: Infinity })
  .toString().split("\x1e").slice(0, -1);
const tablesOf = (line) => run(line, "--format json").map((text) => JSON.parse(text).events[0]);

// Titles and rows, of the one table of each output.
const textsOf = (line) => run(line, "-t '\t'").map((text) => {
  const lines = text.split("\n"), cells = (each) => each.replace(/^# /, "").split("\t").map((cell) => cell.replace(/^\[[.k]\] | \(inlined\).*| {2}\(.*/g, ""));
  return { titles: cells(lines.find((each) => /^# .*\t/.test(each))), rows: lines.filter((each) => /^[^#]/.test(each)).map(cells),
    cut: /^# (\d+) more rows/m.exec(text)?.[1] ?? "" };
});

const shownIn = (page, selector) => page.$$eval(`${selector} table`, (tables) => tables.map((table) => ({
  titles: [...table.querySelectorAll("th")].map((cell) => cell.textContent),
  rows: [...table.tBodies[0].rows].map((row) => [...row.cells].map((cell) => cell.querySelector(".fitted")?.title ?? cell.textContent.replace(/^~ /, ""))),
  cut: table.caption?.textContent.replace(/\D/g, "") ?? "",
})));

// The page may leave columns out, and gives a pid or a tid its name.
function sameTable(shown, printed) {
  const places = [];
  for (const title of shown.titles) places.push(printed.titles.findIndex((each, i) => each === title.replace(/^Calle[er]s$/, "Symbol") && !places.includes(i)));
  assert.deepEqual(shown.rows.map((row) => row.map((cell, i) => (/^[PT]id$/.test(shown.titles[i]) ? cell.split(" ")[0] : cell))),
    printed.rows.map((row) => places.map((place) => row[place])));
  assert.equal(shown.cut, printed.cut);
}

async function tables(page, id, selector) {
  const shown = await shownIn(page, selector), printed = textsOf(await commandOf(page, id));
  assert.equal(shown.length, printed.length, page.url());
  shown.forEach((table, i) => sameTable(table, printed[i]));
}

async function flame(page) {
  run(await commandOf(page, "flame-panel"), "");
  const svg = readFileSync("flame.svg", "utf8").replace(/&#(\d+);/g, (whole, code) => String.fromCharCode(code));
  const wide = [...svg.matchAll(/data-depth="(\d+)"><title>(.*?)<\/title><rect x="([\d.]+)" y="\d+" width="([\d.]+)"/g)]
    .map(([, depth, title, x, width]) => ({ depth: Number(depth), title, middle: (x - 10 + width / 2) / 1180, width: Number(width) })).filter(({ width }) => width > 4);
  const frames = wide.filter((frame, i) => i < 6 || i % Math.ceil(wide.length / MOST_FRAMES) === 0);
  const shown = await page.evaluate(([frames, ROW]) => {
    const canvas = document.getElementById("flame"), line = document.getElementById("frame"), { left, top, width } = canvas.getBoundingClientRect();
    const titles = frames.map(({ depth, middle }) => {
      canvas.dispatchEvent(new MouseEvent("mousemove", { clientX: left + middle * width, clientY: top + (depth + 0.5) * ROW - document.getElementById("flame-view").scrollTop }));
      return `${line.querySelector(".fitted").title} (${line.querySelector(".figures").textContent})`;
    });
    canvas.dispatchEvent(new MouseEvent("mouseleave"));
    return titles;
  }, [frames, ROW]);
  assert.ok(frames.length > 1);
  assert.deepEqual(shown, frames.map(({ title }) => title));
  assert.equal(await page.textContent("#matched"), />Matched: ([\d.]+%)</.exec(svg)?.[1].concat(" matched") ?? "");
}

async function lanes(page) {
  const line = await commandOf(page, "time-panel"), key = /--timeline=(\S+)/.exec(line)[1], [timeline, shares] = tablesOf(line);
  const shown = await page.$$eval("#lanes button", (all) => all.map((lane) => [lane.title.split(" ").at(-1), lane.lastChild.textContent]));
  assert.deepEqual(shown, timeline.rows.map((row) => [`${row[key] ?? "-"}`, share(shares.rows.find((each) => each[key] === row[key])?.percent ?? 0)]));
}

async function chosenFunction(page) {
  const line = await commandOf(page, "function-panel"), [{ samples, rows }] = tablesOf(line);
  const total = (await page.textContent("#function-total")).replace(/\D/g, "");
  if (!line.includes("--annotate")) {
    assert.equal(total, line.includes("--callers") ? `${samples}` : "");
    return tables(page, "function-panel", "#detail");
  }
  const listed = rows.flatMap((row) => (page.url().includes("tab=code") ? row.instructions : row.lines));
  const [{ rows: shown }] = await shownIn(page, "#detail");
  assert.equal(total, `${rows.reduce((sum, row) => sum + row.total_samples, 0)}`);
  assert.ok(listed.length);
  assert.deepEqual(shown.filter(([self]) => self !== "Self"), listed.map((item) =>
    [item.samples ? share(item.percent) : "", item.total_samples ? share(item.total_percent) : "", item.address ?? `${item.line || ""}`, item.text ?? ""]));
}

async function picker(page, id) {
  await page.click(`#${id}`);
  await settled(page);
  await page.keyboard.press("Escape");
  await tables(page, "picker", "#values");
}

async function everyPanel(page) {
  await settled(page);
  await flame(page);
  await lanes(page);
  await tables(page, "table-panel", "#functions");
  if (/\bfn=|tab=wakers/.test(page.url())) await chosenFunction(page);
}

module.exports = { ROW, commandOf, everyPanel, picker, settled, share, shownIn };
