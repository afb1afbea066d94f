// What a user does in pview and in the files that pquery makes. The numbers are held against pquery's.
const { execFileSync, execSync } = require("node:child_process");
const assert = require("node:assert/strict");
const { existsSync, readFileSync } = require("node:fs");
const { ROW, commandOf, everyPanel, picker, settled, share, shownIn } = require("./figures.js");

const pquery = (...options) => JSON.parse(execFileSync("pquery", [...options, "--format", "json"]));
const table = (...options) => pquery(...options).events[0];
const state = (page) => Object.fromEntries(new URLSearchParams(new URL(page.url()).hash.slice(1)));
const cells = async (page, selector) => (await shownIn(page, selector))[0].rows;
const reads = (page, id, text) => page.waitForFunction(([id, text]) => document.getElementById(id).textContent.includes(text), [id, text]);
const nanoseconds = (range) => range.split(",").map((time) => Math.round(1e9 * parseFloat(time)));

async function visit(page, wanted) {
  await page.evaluate((fragment) => new Promise((resolve) => {
    addEventListener("hashchange", resolve, { once: true });
    location.hash = fragment;
  }), `${new URLSearchParams(wanted)}`);
  await settled(page);
}

async function tableIsThatOf(page, ...options) {
  await settled(page);
  const wanted = table("--children", ...options).rows.map((row) => [share(row.total_percent), share(row.percent), `${row.samples}`, row.symbol, row.dso]);
  assert.ok(wanted.length > 1);
  assert.deepEqual((await cells(page, "#functions")).map((row) => [...row.slice(0, 3), ...row.slice(-2)]), wanted);
}

// The colours of the timeline's pixels, in each half of the lane with that number.
const coloursOfLane = (page, lane) => page.$eval("#time", (canvas, lane) => [0, canvas.width / 2].map((left) => {
  const { data } = canvas.getContext("2d").getImageData(left, 16 * lane, canvas.width / 2, 15), found = new Set();
  for (let i = 0; i < data.length; i += 4) found.add(`#${[...data.slice(i, i + 3)].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`);
  return ["match", "running", "sleeping"].filter((name) => found.has(getComputedStyle(canvas).getPropertyValue(`--${name}`)));
}), lane);

async function drag(page, from, to) {
  const box = await page.locator("#time").boundingBox();
  await page.mouse.move(box.x + from[0] * box.width, box.y + from[1]);
  await page.mouse.down();
  await page.mouse.move(box.x + to[0] * box.width, box.y + to[1], { steps: 5 });
  await page.mouse.up();
}

// The samples of the stacks that begin with these frames.
const samplesUnder = (frames, ...options) => pquery("--folded", "--weight", "samples", ...options).stacks
  .filter(({ stack }) => frames.every((frame, i) => stack[i] === frame)).reduce((sum, { weight }) => sum + weight, 0);

async function pointAtFrame(page, part, depth) {
  await page.$eval("#flame-view", (view) => view.scrollTo(0, 0));
  const box = await page.locator("#flame").boundingBox();
  await page.mouse.move(box.x + part * box.width, box.y + (depth + 0.5) * ROW);
}

exports.ranges = async (page) => {
  await tableIsThatOf(page);
  await drag(page, [0.25, 10], [0.6, 10]);
  const { time } = state(page), [from, to] = time.split(",").map(parseFloat);
  const { bucket_ns, series } = table("--timeline");
  assert.ok(Math.abs((1e9 * (to - from)) / (bucket_ns * series.length) - 0.35) < 0.03, time);
  await tableIsThatOf(page, "--time", time);
  await reads(page, "frame", `${table("--time", time).samples} samples`);

  // The command that is shown runs, and makes the same picture.
  execSync(await commandOf(page, "flame-panel"));
  assert.ok(readFileSync("flame.svg", "utf8").includes(`all (${table("--time", time).samples} samples`));

  await page.reload();
  await tableIsThatOf(page, "--time", time);
  await page.goBack();
  await tableIsThatOf(page);

  await page.click("#as-heat");
  await settled(page);
  await drag(page, [0.3, 20], [0.5, 80]);
  await tableIsThatOf(page, "--time", state(page).time);
};

exports.estimates = async (page) => {
  await tableIsThatOf(page);
  const box = await page.locator("#time").boundingBox();
  await page.mouse.move(box.x + 0.01 * box.width, box.y + 10);
  await page.mouse.down();
  await page.mouse.move(box.x + 0.98 * box.width, box.y + 10);
  await reads(page, "frame", "about");
  const { samples } = table("--time", state(page).time), estimate = Number(/about ([\d,]+)/.exec(await page.textContent("#frame"))[1].replaceAll(",", ""));
  assert.ok(Math.abs(estimate / samples - 1) < 0.01, `${estimate} for ${samples}`);
  await page.mouse.up();
  await tableIsThatOf(page, "--time", state(page).time);
  await reads(page, "frame", `all${samples} samples`);
  assert.equal(await page.textContent("#estimate"), "");
};

exports.pickers = async (page) => {
  await settled(page);
  const [{ pid }] = table("--sort", "pid,comm").rows;
  await page.click("#lanes button");
  await tableIsThatOf(page, "--pid", `${pid}`);
  await page.click("#tid");
  await page.keyboard.type(`${pid + 1}`);
  await settled(page);
  await page.keyboard.press("Enter");
  await page.selectOption("#event", "task-clock");
  await tableIsThatOf(page, "--tid", `${pid + 1}`, "--event", "task-clock");

  await page.click("th button:text('Symbol')");
  await settled(page);
  const names = (await cells(page, "#functions")).map((row) => row[3]);
  assert.deepEqual(names, [...names].sort());

  await page.click("#show-header");
  await reads(page, "about-body", "hostname : origin");
  await page.keyboard.press("Escape");
  await visit(page, { pid: 7 });
  await reads(page, "flame-panel", "No sample matches --pid 7");
};

exports.fields = async (page) => {
  const where = "cpu < 2 && !(symbol ~ 'f1*')";
  await settled(page);
  // Its letters are keys of the page too.
  await page.click("#where");
  await page.keyboard.type(`${where}\n`);
  assert.deepEqual(state(page), { where });
  await tableIsThatOf(page, "--where", where);
  assert.ok(table("--where", where).samples < table().samples);
  await reads(page, "frame", `${table("--where", where).samples} samples`);

  await page.selectOption("#weight", "samples");
  await tableIsThatOf(page, "--where", where, "--weight", "samples");
  await page.selectOption("#field", "cpu");
  await page.click("#value");
  await page.click("#values tr:has(td[data-column=cpu]:text-is('1'))");
  await page.fill("#hide", "^f2");
  await page.keyboard.press("Enter");
  await tableIsThatOf(page, "--where", where, "--cpu", "1", "--weight", "samples", "--hide", "^f2");

  await visit(page, { where, weight: "cpu" });
  await reads(page, "frame", `${table("--where", where, "--weight", "cpu").sum} cpu`);
  await page.reload();
  await tableIsThatOf(page, "--where", where, "--weight", "cpu");
  assert.equal(await page.inputValue("#where"), where);
  await page.fill("#where", "cpu < 2 && cmm == a");
  await page.keyboard.press("Enter");
  await reads(page, "flame-panel", "at column 12");
  await page.goBack();
  await tableIsThatOf(page, "--where", where, "--weight", "cpu");
  assert.equal(await page.inputValue("#where"), where);
};

exports.flames = async (page) => {
  await settled(page);
  await pointAtFrame(page, 0.5, 3);
  await page.mouse.down();
  await page.mouse.up();
  const zoom = state(page).zoom.split(";");
  assert.equal(zoom.length, 3);
  await settled(page);
  await pointAtFrame(page, 0.99, 3);
  await reads(page, "tip", `${samplesUnder(zoom)} samples`);

  // Callers keep their own weights.
  for (const depth of [2, 1, 0]) {
    await pointAtFrame(page, 0.5, depth);
    await reads(page, "tip", `${samplesUnder(zoom.slice(0, depth))} samples`);
  }
  await pointAtFrame(page, 0.99, 3);

  await page.focus("#flame-view");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await settled(page);
  assert.deepEqual(state(page).zoom.split(";").slice(0, -1), zoom);
  await reads(page, "frame", `${samplesUnder(state(page).zoom.split(";"))} samples`);

  await page.keyboard.press("/");
  await page.keyboard.type("^f1\\d$");
  await reads(page, "matched", `${share(table("--focus", "^f1.$").percent)} matched`);
  await settled(page);
  assert.ok((await cells(page, "#functions")).every((row) => /^f1.$/.test(row[3])));
  await page.keyboard.type("(");
  await reads(page, "flame-panel", "not a regular expression");
  await page.keyboard.press("Escape");

  await page.keyboard.press("i");
  await page.keyboard.press("m");
  await settled(page);
  await pointAtFrame(page, 0.5, 1);
  const leaf = await page.textContent("#tip strong");
  await reads(page, "tip", `${table("--symbol", leaf).samples} samples`);
  assert.match(await page.textContent("#command"), /--merge-recursive --inverted .*--flamegraph/);
};

// `twice` is both called and inlined, and its source has moved.
exports.functions = async (page) => {
  await page.click("#functions tr[data-name=twice]");
  await everyPanel(page);
  const { total_samples } = table("--children").rows.find((row) => row.symbol === "twice");
  assert.ok(total_samples < table("--callers", "twice").samples);
  await reads(page, "function-total", `${total_samples} samples`);
  assert.deepEqual(await cells(page, "#detail"), [["100.00%", "main"]]);
  for (const tab of ["#tab-code", "#tab-source"]) {
    await page.click(tab);
    await everyPanel(page);
    await reads(page, "function-total", `${total_samples} samples`);
  }
  await reads(page, "detail", "sink += i;");
  await reads(page, "detail", "Linetwice.c");

  await page.fill("#search", "twice");
  await page.click("#functions button:text('List them')");
  await settled(page);
  await reads(page, "matched", `${(await cells(page, "#functions"))[0][0]} matched`);
};

exports.walk = async (page) => {
  const { bucket_ns, series } = table("--timeline"), part = (...ends) => ends.map((end) => `+${(Math.round(end * bucket_ns * series.length) / 1e9).toFixed(9)}s`).join(",");
  const [{ pid }] = table("--sort", "pid").rows, [{ symbol, dso }] = table().rows, fn = `${symbol}  (${dso})`;
  const zoomed = async (depth) => {
    await page.focus("#flame-view");
    for (let i = 0; i < depth; i++) await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    assert.equal(state(page).zoom.split(";").length, depth, page.url());
    await everyPanel(page);
  };
  for (const wanted of [
    { fn, time: part(0.2, 0.5), search: "^f1\\d$", order: "-percent" },
    { fn, pid, event: "task-clock", tab: "code", window: part(0.1, 0.6), order: "symbol" },
    { fn, where: "cpu < 3", weight: "cpu", field: "cpu", hide: "^f2", tab: "source" },
    { fn, diff: 1, merge: 1, inverted: 1, weight: "samples", field: "dso", value: dso, search: "f1" },
    { fn, diff: "share", time: part(0, 0.3), order: "base_period" },
    { show: "^f1", ratio: "task-clock/cpu-clock", order: "task-clock/cpu-clock" },
  ]) {
    await visit(page, wanted);
    await everyPanel(page);
    await picker(page, wanted.field ? "value" : wanted.pid ? "tid" : "pid");
    await zoomed(wanted.time ? 3 : 2);
  }
};

exports.comparison = async (page) => {
  await page.selectOption("#diff", "1");
  await page.click("#functions tr[data-name=leaf]:has(.worse)");
  await everyPanel(page);
  await reads(page, "legend", "grown");
  // One change, in the table, for its caller and in the flame graph.
  assert.deepEqual((await cells(page, "#functions")).find((row) => row.includes("leaf")).slice(0, 2), ["+300.0 ms", "0.0 ms"]);
  assert.deepEqual(await cells(page, "#detail"), [["+300.0 ms", "main"]]);
  await pointAtFrame(page, 0.99, 3);
  await reads(page, "tip", "leaf+300.0 ms, from 0.0 ms to 300.0 ms");

  await reads(page, "note", "100% of the base's samples have no function name");
  await page.click("#show-health");
  await reads(page, "about-body", "/gone/app, 100 samples");
  execSync((await page.textContent("#about-body pre")).replace(/PATH$/, "app"), { stdio: "pipe" });
  assert.equal(table("-i", "base.data").rows[0].symbol, "leaf");
};

exports.lanes = async (page) => {
  const lanes = async () => (await settled(page), page.$$eval("#lanes button", (all) => all.map((lane) => lane.textContent)));
  // A process is one lane, whatever its threads are called.
  assert.deepEqual(await lanes(), ["app 1075.00%", "other 2025.00%"]);
  await page.fill("#search", "leaf");
  await settled(page);
  assert.deepEqual(await coloursOfLane(page, 0), [["match"], []]);
  await page.fill("#search", "");
  await drag(page, [0.1, 10], [0.4, 10]);
  assert.deepEqual(await lanes(), ["app 10100.00%", "other 200.00%"]);

  await page.click("#whole-time");
  await page.click("#tid");
  await reads(page, "values", "101 more are not listed");
  await page.keyboard.type("worker299");
  await settled(page);
  assert.deepEqual(await cells(page, "#values"), [["0.25%", "1", "1299 worker299"]]);
  await page.keyboard.press("Escape");
  await page.keyboard.press("Escape");

  // By keys alone, down to a ten-thousandth of the run.
  await page.focus("#time");
  for (let round = 0; round < 2; round++) {
    await page.keyboard.press("ArrowLeft");
    for (let i = 0; i < (round ? 200 : 10); i++) await page.$eval("#time", (canvas) => canvas.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft", shiftKey: true, repeat: true })));
    await page.keyboard.press("+");
    await settled(page);
  }
  const [from, to] = nanoseconds(state(page).time), { bucket_ns, series } = table("--timeline");
  assert.ok(to > from && to - from <= (bucket_ns * series.length) / 10000, state(page).time);
  assert.equal(state(page).window, state(page).time);
  assert.ok((await commandOf(page, "time-panel")).includes(`--time ${state(page).window} --timeline`));
  await page.keyboard.press("-");
  assert.ok(nanoseconds(state(page).window)[1] > to);
};

exports.names = async (page) => {
  const cut = () => page.$$eval(".fitted, .figures", (all) => all.filter((each) => each.scrollWidth > each.clientWidth || each.getBoundingClientRect().right > innerWidth).length);
  await page.setViewportSize({ width: 700, height: 1100 });
  await page.click("#functions tr[data-name=main]");
  await settled(page);
  assert.deepEqual(await page.locator("#detail > :last-child .fitted").allTextContents(), ["java.util.HashMap.merge(...)", "std::map<...>::find", "std::map<...>::operator[]", "over(double)", "cfree", "overdouble"]);
  await pointAtFrame(page, 0.99, 3);
  await reads(page, "frame", "::operator[]app4 samples, 19.05%");
  assert.equal(await cut(), 0);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 700);

  // A name as it is shown, and another name of a function.
  for (const [search, own, matched] of [["over(double)", "over(double)", "14.29%"], ["operator[]", "operator[]", "19.05%"], ["std::map<...>::find", "find", "23.81%"], ["^free$", "cfree", "9.52%"]]) {
    await page.fill("#search", search);
    await settled(page);
    assert.deepEqual((await cells(page, "#functions")).map((row) => [row[0], row[3].split("::").at(-1)]), [[matched, own]]);
    assert.equal(await page.textContent("#matched"), `${matched} matched`);
    const { frames } = JSON.parse(execSync(`${(await commandOf(page, "flame-panel")).replace("-o flame.svg", "--format json")}`));
    assert.deepEqual(frames.filter((frame) => frame.matches).map((frame) => frame.name.split("::").at(-1)), [own]);
  }
};

exports.waits = async (page) => {
  await page.selectOption("#mode", "wall");
  await page.check("#wakers");
  await everyPanel(page);
  assert.deepEqual(new Set((await coloursOfLane(page, 1)).flat()), new Set(["running", "sleeping"]));

  // From the longest sleep that a thread ended, to that thread.
  const [wait] = pquery("--off-cpu", "--samples", "--where", "state == sleeping && waker_tid > 0", "-F", "time,tid,duration,waker_tid").samples.sort((a, b) => b.duration - a.duration);
  await visit(page, { mode: "off-cpu", tid: wait.tid });
  const { start_ns, bucket_ns, series } = table("--off-cpu", "--timeline", "--buckets", "600"), box = await page.locator("#time").boundingBox();
  const { first_time_ns } = JSON.parse(execSync("pidx info --format json"));
  await page.mouse.click(box.x + (box.width * (1e9 * wait.time + wait.duration / 2 - first_time_ns - start_ns)) / (bucket_ns * series.length), box.y + 10);
  await everyPanel(page);
  await page.click("#detail tbody tr");
  assert.deepEqual([state(page).mode, state(page).tid], ["wall", `${wait.waker_tid}`]);

  await visit(page, { mode: "critical-path", tid: wait.tid });
  await everyPanel(page);
  assert.ok((await commandOf(page, "table-panel")).includes(`--critical-path=${wait.tid}`));
};

exports.timeless = async (page) => {
  await reads(page, "time-hint", "no times");
  assert.ok(await page.isHidden("#time"));
  await everyPanel(page);
};

exports.namesakes = async (page) => {
  const callers = async () => (await settled(page), await cells(page, "#detail > :first-child"));
  await page.click("#functions tr[data-name=helper]");
  assert.deepEqual(await callers(), [["71.43%", "first"], ["28.57%", "third"]]);
  assert.equal(await page.locator("#functions tr[aria-selected=true]").count(), 1);
  await page.focus("#detail tbody tr");
  await page.keyboard.press("Enter");
  assert.deepEqual(await callers(), [["100.00%", "main"]]);
  assert.ok(await page.evaluate(() => document.getElementById("detail").contains(document.activeElement)));

  // The library's `main` lies beside the program's.
  await pointAtFrame(page, 0.99, 2);
  await page.mouse.down();
  await page.mouse.up();
  await settled(page);
  await pointAtFrame(page, 0.5, 2);
  await reads(page, "tip", "1 sample, 7.69%lib.so");

  // `third` calls both helpers.
  for (const [part, callers] of [[0.1, ["first", "third"]], [0.9, ["second", "third"]]]) {
    await visit(page, { zoom: "app;main;third" });
    await pointAtFrame(page, part, 4);
    await page.mouse.down();
    await page.mouse.up();
    await everyPanel(page);
    assert.deepEqual((await cells(page, "#detail")).map(([, name]) => name), callers);
  }

  await visit(page, { diff: 1, pid: 10 });
  await reads(page, "note", "select nothing in the base");
  await visit(page, { diff: 1, fn: "second", weight: "samples" });
  assert.deepEqual(await callers(), [["-297", "main"]]);
  await page.fill("#search", "absent");
  await reads(page, "functions", "No function matches");
};

exports.markup = async (page) => {
  const name = "<img src=x onerror=alert(1);>";
  await settled(page);
  await pointAtFrame(page, 0.5, 3);
  await reads(page, "tip", name);
  await page.mouse.down();
  await page.mouse.up();
  await settled(page);
  for (const id of ["functions", "function", "frame"]) await reads(page, id, name);
  await reads(page, "detail", "main");
  await page.click("#comm");
  for (const id of ["lanes", "values"]) await reads(page, id, "<b>it's;</b>");
  await page.keyboard.press("Escape");
  assert.equal(await page.locator("img, b").count(), 0);
  execSync(await commandOf(page, "flame-panel"));
  assert.ok(existsSync("flame.svg"));
};

exports.empty = (page) => reads(page, "flame-panel", "This recording has no samples");

exports.svg = async (page) => {
  const frame = page.locator("#frames g", { hasText: /^mid / }), width = () => frame.locator("rect").getAttribute("width");
  await frame.locator("rect").hover();
  await reads(page, "details", "mid (7 samples, 70.00%)");
  assert.equal(Number(await width()), 826);
  await frame.locator("rect").click();
  assert.equal(Number(await width()), 1180);
  // `leaf` is also in a frame that is too narrow to be drawn.
  for (const [search, matched, marks] of [["^leaf$", "Matched: 60.00%", 1], ["operator[]", "Matched: 10.00%", 0]]) {
    page.once("dialog", (dialog) => dialog.accept(search));
    await page.keyboard.press("/");
    await reads(page, "matched", matched);
    assert.equal(await page.locator("rect.match").count(), marks);
  }

  // With too many stacks to carry, the share lies within bounds.
  await page.goto(page.url().replace("flame.svg", "large.svg"));
  page.once("dialog", (dialog) => dialog.accept("^f17$"));
  await page.keyboard.press("/");
  const [, least, most] = /([\d.]+)% to ([\d.]+)%/.exec(await page.textContent("#matched")), { percent } = table("-i", "large.data", "--focus", "^f17$");
  assert.ok(least <= percent && percent <= most, `${least}, ${percent}, ${most}`);
};

exports.speedscope = async (page) => {
  await page.setInputFiles("input[type=file]", "profile");
  await page.getByText("Sandwich").click();
  await page.locator("tr td").first().waitFor();
  const names = await page.$$eval("tr td:nth-child(3)", (all) => all.map((cell) => cell.textContent));
  const known = table("--tid", "1000", "--children").rows.map((row) => row.symbol);
  assert.ok(names.length > 10 && names.every((name) => known.includes(name)), `${names}`);
  // speedscope weighs the samples of perf script by the time between them.
  if (!readFileSync("profile", "utf8").startsWith("{")) return;
  const [{ symbol, percent }] = table("--tid", "1000").rows;
  const self = await page.locator("tr", { has: page.getByText(symbol, { exact: true }) }).locator("td:nth-child(2)").textContent();
  assert.ok(Math.abs(parseFloat(self.split("(")[1]) - percent) <= 0.51, `${self} is not ${percent}%`);
};
