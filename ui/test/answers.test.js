// The page says what the commands say, of whatever trace it is given.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { ask, build, record, recordJob, report, serve, writeTrace } from "./harness.js";
import { gpuTrace } from "./made-traces.js";
import { assertTime, browser, dragAcross, field, inBothWays, legendColours, openTab, shows, withPage } from "./page.js";

const cholesky = record("cholesky", [`${build}/examples/suite/cholesky`, 2]);
const job = recordJob("job", 2, [`${build}/examples/mpi/waits-mpich`]);
const totals = record("totals", [`${build}/examples/suite/cholesky`, 6], 4, { options: ["--statistics-only"] });
const killed = record("killed", [`${build}/tests/programs/lifecycle`, "kill"]);
const graph = writeTrace(
  "dag.dot",
  'digraph G {\n "task_1"->"task_2"\n "task_1" [ label="first" ]\n "task_2" [ label="second" ]\n}\n',
);
const a = gpuTrace("a", 3, (gpu) => (gpu.launch("left", 900), gpu.launch("right", 100)));
const b = gpuTrace("b", 4, (gpu) => (gpu.launch("left", 100), gpu.launch("right", 900), gpu.launch("new", 2000)));

const visit = async (page) => {
  for (const tab of await page.getByRole("tab").all()) await tab.click();
};

for (const words of [[cholesky], [job], [cholesky, "--from", "10ms"]]) {
  test(`a range has the figures of the command that it shows: ${words.join(" ")}`, () =>
    withPage(serve, words, async (page) => {
      await dragAcross(page, 0.03, 0.61);
      const [, ...command] = (await field(page, "command").innerText()).split(" ");
      const summary = ask(...command);
      await shows(
        page,
        "range-counts",
        summary.communication ? `${summary.messages} messages` : `${summary.tasks} tasks`,
      );
      const rows = await field(page, "range").locator("tr").allInnerTexts();
      assert.ok(rows.length > 1);
      for (const row of rows) assertTime(row, summary.time[`${/^\w+/.exec(row)}_ns`]);
      for (const { name, total_ns: total } of summary.kernels)
        assertTime(await field(page, "range-kernels").locator("tr", { hasText: name }).innerText(), total);
    }));
}

test("a report shows the command for what it does not hold", () =>
  withPage(
    report,
    [cholesky, "#selectedFrom=1000&selectedTo=9000000&tab=Range&faster=gemm&factor=10"],
    async (page) => {
      await shows(page, "command", "taskscope summary cholesky --from 1000ns --to 9000000ns");
      assert.equal(await field(page, "range").count(), 0);
      await openTab(page, "Scaling");
      await page.getByText("does not hold that prediction").waitFor();
      await shows(page, "command", "taskscope predict cholesky --workers 8 --speedup gemm=10");
    },
  ));

inBothWays((scenario) => {
  scenario("two runs share their colours, and differ as `diff` says", [a, b, "#tab=Compare"], async (page) => {
    const [ofA, ofB] = [await legendColours(page, 0), await legendColours(page, 1)];
    assert.deepEqual([ofA.left, ofA.right], [ofB.left, ofB.right]);
    assert.equal(new Set([ofA.left, ofA.right, ofB.new]).size, 3);
    const differences = ask("diff", a, b).graph_differences;
    assert.ok(differences.length > 0);
    for (const words of ["6 tasks", "12 tasks", ...differences]) await shows(page, "sides", words);
    await shows(page, "kernel-changes", /left.*3 → 4/);
  });

  scenario("statistics alone give their kernels", [totals], async (page) => {
    await shows(page, "kernels", /gemm.*84/);
    await visit(page);
    await openTab(page, "Scaling");
    await page.getByText("A prediction is unavailable, because statistics only were kept").waitFor();
  });

  scenario("a graph alone gives its tasks and edges", [graph, "#task=1"], async (page) => {
    await shows(page, "wall", "without times");
    await shows(page, "counts", "2 tasks · 1 edge");
    await visit(page);
    await openTab(page, "Graph");
    await page.locator(".graph g").nth(1).waitFor();
  });

  scenario("an incomplete trace says so first", [killed], async (page) => {
    const [notice, wall] = [await field(page, "notice").boundingBox(), await field(page, "wall").boundingBox()];
    assert.ok(notice.y < wall.y && notice.y + notice.height < page.viewportSize().height);
    await shows(page, "notice", ask("summary", killed).warnings[0]);
  });
});

test("a report that was cut short, anywhere, says so", async () => {
  const { url } = await report(cholesky);
  const whole = readFileSync(fileURLToPath(url), "latin1");
  const page = await browser.newPage();
  for (const length of [whole.indexOf("<style>") + 50, whole.indexOf('id="report"') + 500, whole.length - 5000]) {
    writeFileSync(fileURLToPath(url), whole.slice(0, length), "latin1");
    await page.goto(url);
    await page.getByText("the report was cut short").waitFor();
  }
});
