// node browser.js SCENARIO URL: runs one scenario of scenarios.js in headless Chromium.
const { execSync } = require("node:child_process");
const assert = require("node:assert/strict");
const { chromium } = require("playwright-core");
const scenarios = require("./scenarios.js");

(async () => {
  const [name, url] = process.argv.slice(2);
  const browser = await chromium.launch({ executablePath: execSync("command -v chromium").toString().trim() });
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  const faults = [];

  page.setDefaultTimeout(30000);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => url.startsWith("http") && !request.url().startsWith(url) && faults.push(request.url()));
  try {
    await page.goto(url);
    await scenarios[name](page);
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
})();
