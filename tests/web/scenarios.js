// What a user does in pview and in the files that pquery makes. The numbers are held against pquery's.
const { execFileSync, execSync } = require("node:child_process");
const assert = require("node:assert/strict");
const { existsSync, readFileSync } = require("node:fs");

const ROW = 17;
const pquery = (...options) => JSON.parse(execFileSync("pquery", [...options, "--format", "json"]));
const table = (...options) => pquery(...options).events[0];
const share = (percent) => `${percent.toFixed(2)}%`;
const state = (page) => Object.fromEntries(new URLSearchParams(new URL(page.url()).hash.slice(1)));
const cells = (page, selector) => page.$$eval(`${selector} tbody tr`, (rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
const settled = (page) => page.waitForFunction(() => document.querySelectorAll('section[aria-busy="false"]').length === 4);
const reads = (page, id, text) => page.waitForFunction(([id, text]) => document.getElementById(id).textContent.includes(text), [id, text]);

async function tableIsThatOf(page, ...options) {
  await settled(page);
  const wanted = table("--children", ...options).rows.map((row) => [share(row.percent), share(row.total_percent), row.samples.toLocaleString("en"), row.symbol, row.dso]);
  assert.ok(wanted.length > 1);
  assert.deepEqual((await cells(page, "#functions")).sort(), wanted.sort());
}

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
  await reads(page, "frame", `${table("--time", time).samples.toLocaleString("en")} samples`);

  // The command that is shown runs, and makes the same picture.
  execSync(await page.textContent("#command"));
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
  await reads(page, "frame", `%, ${samples.toLocaleString("en")} samples`);
  assert.equal(await page.textContent("#estimate"), "");
};

exports.pickers = async (page) => {
  await settled(page);
  const [{ pid }] = table("--sort", "pid,comm").rows;
  await page.click("#lanes button");
  await tableIsThatOf(page, "--pid", `${pid}`);
  await page.selectOption("#tid", `${pid + 1}`);
  await page.selectOption("#event", "task-clock");
  await tableIsThatOf(page, "--tid", `${pid + 1}`, "--event", "task-clock");

  await page.click("th button:text('Function')");
  const names = (await cells(page, "#functions")).map((row) => row[3]);
  assert.deepEqual(names, [...names].sort());

  await page.click("#show-header");
  await reads(page, "about-body", "hostname : origin");
  await page.keyboard.press("Escape");
  await page.goto(`${page.url().replace(/#.*/, "")}#pid=7`);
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
  await reads(page, "frame", `${table("--where", where).samples.toLocaleString("en")} samples`);

  for (const weight of ["samples", "cpu"]) {
    const options = ["--where", where, "--weight", weight], questions = [];
    const note = (request) => questions.push(new URL(request.url()).searchParams);
    page.on("request", note);
    await page.fill("#weight", weight);
    await page.keyboard.press("Enter");
    await tableIsThatOf(page, ...options);
    await page.fill("#search", "^f2");
    const [part, whole] = [table(...options, "--focus", "^f2"), table(...options)].map(({ sum, samples }) => sum ?? samples);
    await reads(page, "matched", `${share((100 * part) / whole)} matched`);
    await page.fill("#search", "");
    await page.click("#functions tbody tr");
    await settled(page);
    assert.deepEqual(await cells(page, "#detail > :first-child"),
      table(...options, "--callers", state(page).fn).rows.map((row) => [share(row.percent), row.symbol]));
    page.off("request", note);
    for (const view of ["flamegraph", "timeline", "children", "callers"]) {
      const asked = questions.findLast((each) => each.has(view));
      assert.deepEqual([view, asked.get("where"), asked.get("weight")], [view, where, weight]);
    }
  }

  await reads(page, "frame", `${table("--where", where, "--weight", "cpu").sum.toLocaleString("en")} cpu`);
  await page.focus("#flame-view");
  execSync(await page.textContent("#command"));
  assert.match(await page.textContent("#command"), /--where .* --weight cpu --flamegraph/);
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
  await reads(page, "tip", `${samplesUnder(zoom).toLocaleString("en")} samples`);

  await page.focus("#flame-view");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await settled(page);
  assert.deepEqual(state(page).zoom.split(";").slice(0, -1), zoom);
  await reads(page, "frame", `${samplesUnder(state(page).zoom.split(";")).toLocaleString("en")} samples`);

  await page.keyboard.press("/");
  await page.keyboard.type("^f1\\d$");
  await reads(page, "matched", `${share(table("--focus", "^f1.$").percent)} matched`);
  assert.ok((await cells(page, "#functions")).every((row) => /^f1.$/.test(row[3])));
  await page.keyboard.type("(");
  await reads(page, "matched", "not a regular expression");
  await page.keyboard.press("Escape");

  await page.keyboard.press("i");
  await page.keyboard.press("m");
  await settled(page);
  await pointAtFrame(page, 0.5, 1);
  const leaf = await page.textContent("#tip strong");
  await reads(page, "tip", `${table("--symbol", leaf).samples.toLocaleString("en")} samples`);
  assert.match(await page.textContent("#command"), /--merge-recursive --flamegraph --inverted/);
};

exports.functions = async (page) => {
  await page.click("#functions tr[data-name=leaf]");
  await settled(page);
  for (const [view, place] of [["--callers", "first"], ["--callees", "last"]]) {
    assert.deepEqual(await cells(page, `#detail > :${place}-child`), table(view, "leaf").rows.map((row) => [share(row.percent), row.symbol]));
  }
  const [{ symbol }] = table().rows;
  await page.click(`#functions tr[data-name="${symbol}"]`);
  await page.click("#tab-source");
  await settled(page);
  const sampled = table("--annotate", symbol).rows[0].lines.filter((line) => line.samples);
  assert.ok(sampled.length && sampled.every((line) => line.text));
  assert.deepEqual((await cells(page, "#detail")).filter(([self]) => self.endsWith("%")), sampled.map((line) => [share(line.percent), share(line.total_percent), `${line.line}`, line.text]));
};

exports.comparison = async (page) => {
  await page.check("#diff");
  await settled(page);
  const wanted = table("--diff", "base.data").rows.map((row) => [share(row.base_percent), share(row.percent), row.symbol, row.dso]);
  assert.deepEqual((await cells(page, "#functions")).map((row) => row.slice(1)), wanted);
  await reads(page, "legend", "grown");
};

exports.namesakes = async (page) => {
  const callers = async () => (await settled(page), await cells(page, "#detail > :first-child"));
  await page.click("#functions tr[data-name=helper]");
  assert.deepEqual(await callers(), [["100.00%", "first"]]);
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
  await reads(page, "tip", ", 1 samplelib.so");

  await page.goto(`${page.url().replace(/#.*/, "")}#diff=1&pid=10`);
  await reads(page, "table-panel", "select nothing in the base");
  await page.goto(`${page.url().replace(/#.*/, "")}#diff=1&fn=second`);
  assert.deepEqual(await callers(), [["-99.00%", "main"]]);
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
  for (const id of ["lanes", "comm", "pid"]) await reads(page, id, "<b>it's;</b>");
  assert.equal(await page.locator("img, b").count(), 0);
  execSync((await page.textContent("#command")));
  assert.ok(existsSync("flame.svg"));
};

exports.empty = (page) => reads(page, "flame-panel", "This recording has no samples");

exports.svg = async (page) => {
  const frame = page.locator("#frames g", { hasText: /^mid / }), width = () => frame.locator("rect").getAttribute("width");
  await frame.locator("rect").hover();
  await reads(page, "details", "mid (3 samples, 75.00%)");
  assert.equal(Number(await width()), 885);
  await frame.locator("rect").click();
  assert.equal(Number(await width()), 1180);
  page.once("dialog", (dialog) => dialog.accept("^leaf$"));
  await page.keyboard.press("/");
  await reads(page, "matched", "50.0%");
  assert.equal(await page.locator('rect[fill="#d946ef"]').count(), 1);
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
