// Prints the seconds from starting pview until a browser that is already open has drawn the flame graph.
const { execSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const { chromium } = require("playwright-core");

(async () => {
  const browser = await chromium.launch({ executablePath: execSync("command -v chromium").toString().trim() });
  const times = [];
  for (let run = 0; run < 5; run++) {
    const page = await browser.newPage();
    const start = performance.now(), server = spawn("pview", ["--no-browser", "-i", process.argv[2]]);
    await page.goto(`${await once(server.stdout, "data")}`, { waitUntil: "commit" });
    await page.waitForFunction(() => document.getElementById("frame")?.textContent);
    times.push((performance.now() - start) / 1000);
    await page.close();
    server.kill("SIGKILL");
  }
  console.log(times.sort((a, b) => a - b)[2]);
  await browser.close();
})();
