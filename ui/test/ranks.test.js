// MPI jobs in the viewer: arrows, the ranks side by side, and the traffic between them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, before, describe, test } from "node:test";
import { ask, build, directory, launchBrowser, open, report, serve, settled } from "./harness.js";

const run = (program, ...words) => execFileSync(program, words.map(String), { cwd: directory, stdio: "ignore" });
const launcher = ["mpirun.mpich", "-localhost", "127.0.0.1", "-genv", "UCX_TLS", "self,sm", "-np", 3];
run(...launcher, `${build}/bin/taskscope`, "run", "-q", "-o", "late", "--", `${build}/examples/mpi/waits-mpich`);
run(`${build}/bench/ranks/generate`, "wide", 300, 600_000, 3);

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

const pixels = (page) => page.locator("canvas").evaluate((canvas) => canvas.toDataURL());

for (const [name, start] of [
  ["served", serve],
  ["in a report", report],
]) {
  describe(name, () => {
    async function withPage(trace, use) {
      const source = await start(trace);
      try {
        const page = await open(browser, source.url);
        await use(page);
        assert.deepEqual(page.problems, []);
        await page.close();
      } finally {
        await source.stop();
      }
    }

    test("messages are arrows that tell what they carry, and can be hidden", () =>
      withPage("late", async (page) => {
        assert.match(await page.locator('[data-field="counts"]').innerText(), /3 ranks · 40 messages/);
        assert.match(await page.locator(".findings li").first().innerText(), /Rank 0 is a late sender/);
        const box = await page.locator("canvas").boundingBox();
        const tip = page.locator(".tip", { hasText: /rank 0 → rank [12]/ });
        for (let x = 0; x < box.width / 2 && (await tip.count()) === 0; x += 4)
          await page.mouse.move(box.x + box.width / 2 + x, box.y + 100);
        assert.match(await tip.innerText(), /64 B · tag 7/);
        const withArrows = await pixels(page);
        await page.keyboard.press("m");
        await settled(page);
        assert.equal(await page.getByLabel("Messages").isChecked(), false);
        assert.notEqual(await pixels(page), withArrows);
      }));

    test("the ranks and their traffic are the summary's", () =>
      withPage("late", async (page) => {
        await page.getByRole("tab", { name: "Ranks" }).click();
        const listed = page.locator('[data-field="ranks"] tbody th');
        assert.deepEqual(await listed.allInnerTexts(), ["0", "1", "2"]);
        await page.getByRole("button", { name: "for senders" }).click();
        assert.equal(await listed.last().innerText(), "0");
        const cells = page.locator(".matrix rect");
        assert.equal(await cells.count(), ask("summary", "late").communication.traffic.length);
        await cells.last().hover();
        assert.match(await page.locator('[data-field="cell"]').innerText(), /rank 0 → rank 2\s+1.28 kB in 20 messages/);
      }));

    test("a wide job says what it thins out, and its path steps across ranks", () =>
      withPage("wide", async (page) => {
        assert.match(await page.locator('[data-field="thinned"]').innerText(), /1 message in \d+/);
        await page.getByRole("tab", { name: "Ranks" }).click();
        assert.match(await page.locator('[data-field="cell"]').innerText(), /ranks 0–2 → ranks 0–2/);
        const processes = new Set();
        for (let step = 1; step <= 6; step++) {
          await page.keyboard.press("]");
          await page.waitForURL((url) => new URLSearchParams(url.hash.slice(1)).get("step") === String(step - 1));
          processes.add(new URLSearchParams(new URL(page.url()).hash.slice(1)).get("process"));
        }
        assert.ok(processes.size > 1);
      }));
  });
}
