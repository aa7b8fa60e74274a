// A long run opens on its outline, and is analysed a window at a time.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ask, build, record, serve, settled } from "./harness.js";
import { assertTime, field, shows, withPage } from "./page.js";

const long = record("long", [`${build}/bench/scale/shapes`, "phases", 2_000_000], 2);

async function assertWindowIsTheCommands(page) {
  await page.locator(".timeline").waitFor({ timeout: 120_000 });
  const [, from, to] = /window=(\d+)-(\d+)/.exec(page.url());
  const summary = ask("summary", long, "--from", `${from}ns`, "--to", `${to}ns`);
  assert.ok(summary.tasks < 1_000_000);
  await shows(page, "counts", `${summary.tasks.toLocaleString("en-US")} tasks`);
  assertTime(await field(page, "bound").innerText(), summary.graph.bound_ns);
}

test("a phase or a stretch is loaded on demand, and Back returns to the outline", () =>
  withPage(serve, [long], async (page) => {
    await shows(page, "counts", "2,000,000 tasks · 200 phases");
    await field(page, "stages").getByRole("button").nth(3).click();
    await assertWindowIsTheCommands(page);
    await page.reload();
    await assertWindowIsTheCommands(page);
    await settled(page);
    await page.goBack();
    const box = await page.locator(".outline .rows").boundingBox();
    await page.mouse.move(box.x + 0.5 * box.width, box.y + 10);
    await page.mouse.down();
    await page.mouse.move(box.x + 0.52 * box.width, box.y + 10);
    await page.mouse.up();
    await assertWindowIsTheCommands(page);
    await page.getByRole("button", { name: "Outline" }).click();
    await page.getByRole("button", { name: "Analyse the whole run" }).click();
    await page.locator(".timeline").waitFor({ timeout: 120_000 });
    await shows(page, "counts", "2,000,000 tasks");
  }));
