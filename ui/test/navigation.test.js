// Getting from one place to another, and back.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { ask, build, directory, record, settled } from "./harness.js";
import {
  assertTime,
  dragAcross,
  field,
  inBothWays,
  inLegend,
  openTab,
  pixels,
  search,
  shows,
  urlState,
} from "./page.js";

const cholesky = record("cholesky", [`${build}/examples/suite/cholesky`, 2]);
const tree = record("tree", [`${build}/examples/suite/tree`]);
const flawed = record("flawed", [`${build}/examples/flaws/outliers`], 8);
// Two processes with no kernel in common.
for (const trace of [cholesky, tree]) cpSync(`${directory}/${trace}`, `${directory}/both`, { recursive: true });

const heading = (page, text) => field(page, "task").locator("h3", { hasText: text }).waitFor();

inBothWays((scenario) => {
  scenario("Back returns from a task, a finding and a range to the view before", [flawed], async (page) => {
    await page.keyboard.press("w");
    const zoomed = await urlState(page, "to");
    const before = await pixels(page);
    const moves = [
      () => search(page, "5"),
      () => page.locator(".findings li").first().click(),
      () => dragAcross(page, 0.2, 0.4),
    ];
    for (const move of moves) {
      await move();
      await inLegend(page, /^(selected|evidence|range)/);
      await page.goBack();
      await page
        .locator(".legend")
        .getByText(/^(selected|evidence|range)/)
        .waitFor({ state: "detached" });
      assert.equal(await urlState(page, "to"), zoomed);
      assert.equal(await pixels(page), before);
    }
    await page.goForward();
    await inLegend(page, "range");
  });

  scenario("Alt and an arrow are left to the browser", [cholesky, "#task=20&tab=Task"], async (page) => {
    const taken = (altKey) =>
      page.evaluate((alt) => {
        const event = new KeyboardEvent("keydown", { key: "ArrowLeft", altKey: alt, bubbles: true, cancelable: true });
        return !document.body.dispatchEvent(event);
      }, altKey);
    assert.deepEqual([await taken(true), await taken(false)], [false, true]);
  });

  scenario("the critical path is one thing, with one length", [cholesky], async (page) => {
    const summary = ask("summary", cholesky);
    const inAnswer = page.locator("aside tr", { hasText: "critical path" });
    assertTime(await inAnswer.innerText(), summary.graph.span_ns);
    await inAnswer.getByRole("button").click();
    assertTime(await page.locator(".legend").getByText("critical path").innerText(), summary.graph.span_ns);
    await search(page, "potrf#1");
    await heading(page, /potrf.*#1/);
    for (let task = await urlState(page, "task"), step = 0; step < 5; step++) {
      await page.keyboard.press("]");
      task = await urlState(page, "task", (now) => now > task);
      await heading(page, new RegExp(`task ${task}$`));
      await shows(page, "task", "none: on the critical path");
    }
    await page.getByLabel("Path", { exact: true }).selectOption({ label: "observed path" });
    assertTime(await page.locator(".legend").getByText("observed path").innerText(), summary.wall_ns);
  });

  scenario("a step goes on from the selected task", [cholesky], async (page) => {
    const begin = (task) => ask("why", cholesky, task).begin_ns;
    for (const [key, sign] of [
      ["]", 1],
      ["[", -1],
    ]) {
      await search(page, "potrf#5");
      await heading(page, /potrf.*#5/);
      const from = await urlState(page, "task");
      await page.keyboard.press(key);
      const to = await urlState(page, "task", (now) => now !== from);
      assert.equal(Math.sign(begin(to) - begin(from)), sign);
      assert.ok(Math.abs(begin(to) - begin(from)) < Math.abs(begin(`potrf#${5 + 3 * sign}`) - begin(from)));
    }
  });

  scenario("the graph can be walked", [cholesky, "#task=1&tab=Graph"], async (page) => {
    for (let step = 0; step < 3; step++) {
      const next = page.locator('.graph g[transform^="translate(494 "]').first();
      const name = await next.locator("title").textContent();
      await next.click();
      await page.getByRole("group", { name: `The graph around ${name}`, exact: true }).waitFor();
    }
  });

  scenario("a nested task has a parent, which is no dependency", [tree, "#task=1&tab=Task"], async (page) => {
    assert.equal(await field(page, "successors").innerText(), "no task");
    await field(page, "children").getByRole("button").first().click();
    await field(page, "parent").waitFor();
    assert.equal(await field(page, "predecessors").innerText(), "no task");
    await inLegend(page, "its parent");
    await page.keyboard.press("u");
    await heading(page, /task 1$/);
  });

  scenario("a legend entry fades the rest, until all is shown again", [cholesky], async (page) => {
    const whole = await pixels(page);
    await page.locator(".legend").getByRole("button", { name: "gemm" }).click();
    const back = page.getByRole("button", { name: "Show all" });
    await back.waitFor();
    assert.notEqual(await pixels(page), whole);
    await back.click();
    await back.waitFor({ state: "detached" });
    assert.equal(await pixels(page), whole);
  });

  scenario("a search takes any case and spelling, whatever is filtered", [cholesky, "--from", "1ms"], async (page) => {
    const spellings = {
      "task 17": /task 17$/,
      "Task 18": /task 18$/,
      "#19": /task 19$/,
      "GEMM#3": /gemm.*#3 /,
      " Trsm ": /^trsm/,
      LAST: /task 165$/,
    };
    for (const [words, found] of Object.entries(spellings)) {
      await page.locator(".legend button[title]").last().click();
      await search(page, words);
      await heading(page, found);
      assert.equal(await page.getByRole("button", { name: "Show all" }).count(), 0);
    }
    await page.getByRole("searchbox").fill("task 17");
    const { kernels, parallel_regions: regions } = ask("summary", cholesky, "--from", "1ms");
    assert.equal(await field(page, "kernels").locator("tbody tr").count(), kernels.length + regions.length);
  });

  scenario("a kernel is found on whichever process it ran", ["both"], async (page) => {
    for (const { name } of ask("summary", "both").kernels) {
      await openTab(page, "Kernels");
      await field(page, "kernels").getByRole("button", { name }).click();
      await heading(page, name);
      await search(page, `${name}#2`);
      await heading(page, `${name}#2 `);
    }
  });

  scenario("keys move the timeline, and not the drop-down that was last used", [cholesky], async (page) => {
    const dropDown = page.getByLabel("Colour by");
    await dropDown.focus();
    await page.keyboard.press("w");
    const to = await urlState(page, "to");
    // It would choose "slack".
    await page.keyboard.press("s");
    await urlState(page, "to", (now) => now !== to);
    await page.keyboard.press("ArrowRight");
    assert.equal(await dropDown.inputValue(), "0");
  });

  scenario("Scaling's settings outlive a reload", [cholesky, "#tab=Scaling"], async (page) => {
    const workers = page.getByLabel(/^Workers/);
    if (await workers.evaluate((control) => control.matches("select"))) await workers.selectOption("32");
    else await workers.fill("32").then(() => workers.blur());
    await page.getByLabel("Faster kernel").selectOption({ index: 1 });
    await page.getByLabel("Factor").selectOption("4");
    await urlState(page, "factor", (now) => now === 4);
    await page.reload();
    await settled(page);
    await shows(page, "command", /--workers 32 --speedup 'gemm.*=4'/);
    await shows(page, "prediction", "on 32 workers");
  });
});
