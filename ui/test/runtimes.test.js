// What task runtimes add: sequences, workers' queues, cancelled tasks, and bytes within and between ranks.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { test } from "node:test";
import { build, record, report, serve, taskscope } from "./harness.js";
import { findTip, shows, withPage } from "./page.js";

const sequences = record("sequences", [`${build}/tests/export/sequences`, "QUARK"]);
const ranks = fileURLToPath(new URL("../../tests/traces/0.2.0/starpu-mpi", import.meta.url));

test("twenty sequences have twenty colours", () =>
  withPage(serve, [sequences, "#mode=1"], async (page) => {
    const swatches = page.locator('.legend button[title^="sequence"] .swatch');
    await swatches.nth(19).waitFor();
    const colours = await swatches.evaluateAll((all) => all.map((one) => getComputedStyle(one).backgroundColor));
    assert.equal(new Set(colours).size, 20);
  }));

for (const start of [serve, report]) {
  test(`${start.name}: a task's queue and bytes, and the workers' queues`, () =>
    withPage(start, [sequences, "#task=6&tab=Task"], async (page) => {
      await shows(page, "counts", "24 tasks · 1 more cancelled");
      await shows(page, "task", "in the queue of thief");
      await shows(page, "task", "100 B read, 0 B written, 0 B moved");
      await findTip(page, /workers' queues\s+thief: 17\s+master: \d/);
    }));

  test(`${start.name}: an edge between ranks tells its bytes, and leads to the other task`, () => {
    const rows = (table) =>
      taskscope("export", ranks, "--format", "csv", "--table", table)
        .trim()
        .split("\n")
        .slice(1)
        .map((line) => line.split(","));
    const [, consumer] = rows("edges").find((edge) => edge[3] !== "");
    const [, process, number] = rows("tasks").find(([id]) => id === consumer);
    return withPage(start, [ranks, `#process=${process}&task=${number}&tab=Task`], async (page) => {
      const link = page.locator('[data-field="predecessors"] button', { hasText: /on rank \d \([\d.]+ k?B\)/ });
      await link.first().click();
      await shows(page, "successors", `on rank ${process}`);
    });
  });
}
