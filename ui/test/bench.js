// The viewer on ten million tasks, and on 4,096 lanes.
import { build, launchBrowser, open, record, serve, settled } from "./harness.js";

const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
const browser = await launchBrowser();

async function measure(name, command, threads) {
  const trace = record(name.replace(/\W/g, ""), command, threads);
  const started = performance.now();
  const server = await serve(trace);
  const page = await open(browser, server.url);
  const seconds = () => ((performance.now() - started) / 1000).toFixed(1);
  const firstPicture = seconds();
  for (const whole of await page.getByRole("button", { name: "Analyse the whole run" }).all()) await whole.click();
  await page.locator(".timeline").waitFor({ timeout: 0 });
  await settled(page);
  const analysed = seconds();
  await page.mouse.move(900, 400);
  for (const key of `${"wwd".repeat(30)}${"sas".repeat(30)}`) {
    await page.keyboard.press(key);
    await settled(page);
  }
  const queries = await page.evaluate(() =>
    performance
      .getEntriesByType("resource")
      .filter((e) => e.name.includes("picture"))
      .map((e) => e.duration),
  );
  const frames = await page.evaluate(async () => {
    const lanes = document.querySelector(".lanes");
    const times = [];
    for (let last = await new Promise(requestAnimationFrame); times.length < 200; ) {
      lanes.scrollTop += 40;
      const now = await new Promise(requestAnimationFrame);
      times.push(now - last);
      last = now;
    }
    return times;
  });
  const { usedSize } = await (await page.context().newCDPSession(page)).send("Runtime.getHeapUsage");
  const pair = (values) => `${median(values).toFixed(0)} / ${values[Math.floor(values.length * 0.99)].toFixed(0)}`;
  console.log(
    `| ${name} | ${firstPicture} | ${analysed} | ${pair(queries)} | ${pair(frames)} | ${(usedSize / 1e6).toFixed(0)} |`,
  );
  await page.close();
  await server.stop();
}

console.log("\nThe viewer\n");
console.log(
  "| Trace | First picture s | Whole run s | Query ms, median / p99 | Scroll frame ms, median / p99 | Page heap MB |",
);
console.log("| --- | --- | --- | --- | --- | --- |");
await measure("1,024 tasks, 2 workers (the floor)", [`${build}/bench/tasks/openmp`, 1024, 10], 2);
await measure("10 million tasks, 16 workers", [`${build}/bench/tasks/openmp`, 10_000_000, 0], 16);
await measure("10 million tasks in 1,000 phases", [`${build}/bench/scale/shapes`, "phases", 10_000_000], 2);
await measure("65,536 tasks, 4,096 workers", [`${build}/bench/tasks/openmp`, 65_536, 20], 4096);
await browser.close();
