// The tabs of src/views, on a program that computes.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { ask, build, directory, maySample, record, report, serve, taskscope } from "./harness.js";
import { assertTime, inBothWays, nanoseconds, openTab, urlState, withPage } from "./page.js";

const program = `#include <stdlib.h>
#define STEP __attribute__((noipa)) static double
STEP assemble(long n) {
  double x = 1;
  for (long i = 0; i < n; i++) x = x * 0.999 + 1; /* <b>hot</b> */
  return x;
}
STEP relax(long n) {
  double x = 2;
  for (long i = 0; i < n; i++) x = x * 0.998 + 1;
  return x;
}
int main(int argc, char** argv) {
  const long extra = atol(argv[argc - 1]);
#pragma omp parallel for schedule(static)
  for (int row = 0; row < 8; row++) assemble(row * 3000000L);
#pragma omp parallel
#pragma omp single
  for (int i = 0; i < 4; i++) {
#pragma omp task
    relax(extra * 10000000L);
  }
}
`;

const outside = mkdtempSync(join(tmpdir(), "taskscope-source-"));
after(() => rmSync(outside, { recursive: true }));

function compiled(folder, name) {
  writeFileSync(join(folder, name), program);
  execFileSync("cc", ["-O1", "-g", "-fopenmp", "-x", "c", join(folder, name), "-o", join(directory, `${name}.out`)]);
  return `./${name}.out`;
}

const solver = compiled(directory, "solver.c");
const quick = record("quick", [solver, 1], 2, { options: ["--stacks"] });
const slow = record("slow", [solver, 4], 2, { options: ["--stacks"] });
const panel = (page) => page.getByRole("tabpanel");
const says = (page, text) => panel(page).getByText(text).first().waitFor();
const frames = (page, name) => page.locator(".flame button", { has: page.getByText(name, { exact: true }) });
const frame = (page, name) => frames(page, name).first();

mkdirSync(join(directory, "nightly"));
for (const [i, tiles] of [4, 4, 4, 10, 10, 10].entries())
  record(`nightly/${i}`, [`${build}/examples/suite/cholesky`, tiles], 2, { options: ["--label", `night ${i}`] });
taskscope("sweep", "--workers", "1,2", "--repeat", 2, "-o", "swept", "--", solver, 1);
record("swept/killed", [`${build}/tests/programs/lifecycle`, "kill"]);

inBothWays((scenario) => {
  if (maySample()) {
    scenario("the flame graph has the summary's times, and zooms", [quick, "#tab=Functions"], async (page) => {
      const { self_ns } = ask("summary", quick).functions.find(({ name }) => name === "assemble");
      await frame(page, "assemble").waitFor();
      // Each thread reaches it through other callers.
      const times = await frames(page, "assemble").locator("i").allInnerTexts();
      assertTime(`${times.reduce((sum, time) => sum + nanoseconds(time), 0)} ns`, self_ns);
      await frame(page, "relax").click();
      await frame(page, "assemble").waitFor({ state: "detached" });
      await panel(page).getByRole("button", { name: "Critical path" }).click();
      await frame(page, "assemble").waitFor();
    });

    scenario("the flame graph shows what grew between two runs", [quick, slow, "#tab=Functions"], async (page) => {
      await panel(page).getByRole("button", { name: "B against A" }).click();
      await frame(page, "relax").and(page.locator(".slower")).waitFor();
    });
  }

  scenario("a loop has each thread's share", [quick, "#tab=Loops"], async (page) => {
    const [loop] = ask("summary", quick).loops;
    const bars = panel(page).locator("tbody tr", { hasText: loop.name }).locator(".shares i");
    await bars.first().waitFor();
    assert.equal(await bars.count(), 2);
    for (const [i, { work_ns }] of ask("why", quick, loop.name).workers.entries())
      assertTime(await bars.nth(i).getAttribute("title"), work_ns);
  });

  scenario("the efficiencies are the summary's", [quick, "#tab=Efficiency"], async (page) => {
    const shown = await panel(page).locator("tr", { hasText: "Load balance" }).locator(".number").innerText();
    assert.ok(Math.abs(parseFloat(shown) - 100 * ask("summary", quick).efficiency.load_balance) <= 0.5, shown);
  });

  scenario("a sweep opens on its points and the predicted band, and names a run left out", ["swept"], async (page) => {
    await page.locator("circle.measured").first().waitFor();
    assert.equal(await page.locator("circle.measured").count(), 4);
    assert.equal((await panel(page).locator("polygon").getAttribute("points")).split(" ").length, 4);
    await says(page, /killed is left out/);
  });

  scenario("a directory of runs opens on where they changed", ["nightly"], async (page) => {
    await says(page, /at night 3/);
    assert.equal(await panel(page).locator("tbody tr").first().locator(".shares i").count(), 6);
  });
});

test("the flame graph of a task or a range has only their time", { skip: !maySample() }, async () => {
  const [[begin_ns]] = ask("sql", slow, "SELECT min(start_ns) AS begin_ns FROM tasks").rows;
  const expected = { "scope=task&task=1": ["relax", "assemble"] };
  expected[`scope=range&selectedTo=${Math.round(begin_ns / 2)}`] = ["assemble", "relax"];
  for (const [state, [present, absent]] of Object.entries(expected)) {
    await withPage(serve, [slow, `#tab=Functions&${state}`], async (page) => {
      await panel(page).getByRole("button", { name: /^Selected/, pressed: true }).waitFor();
      await frame(page, present).waitFor();
      assert.equal(await frame(page, absent).count(), 0);
    });
  }
});

test("a loop leads to its lines, which stay text and have their time", () =>
  withPage(serve, [quick, "#tab=Loops"], async (page) => {
    await panel(page).getByRole("button").first().click();
    await page.locator('.listing [aria-current="true"]', { hasText: "#pragma omp parallel" }).waitFor();
    if (!maySample()) return;
    await panel(page).getByRole("button", { name: /^function assemble/ }).click();
    await page.locator(".listing tr", { hasText: "<b>hot</b>" }).locator(".time", { hasText: /\d ms/ }).waitFor();
  }));

test("a report has source only when asked, and says which", async () => {
  await withPage(report, [quick, "#tab=Source"], (page) => says(page, /taskscope report quick --source/));
  await withPage(report, [quick, "--source", "#tab=Source"], (page) => says(page, "#pragma omp parallel"));
  const words = `"${build}/bin/taskscope" report quick --source -o quoted.html 2>&1`;
  assert.match(execFileSync("sh", ["-c", words], { cwd: directory, encoding: "utf8" }), /It quotes solver\.c\./);
});

test("source is read only under the roots, and only from files with a source's ending", async () => {
  const elsewhere = record("elsewhere", [compiled(outside, "remote.c"), 1], 2);
  const refused = (...words) => withPage(serve, [...words, "#tab=Source"], (page) => says(page, /is unavailable/));
  await refused(elsewhere);
  symlinkSync(join(outside, "remote.c"), join(directory, "remote.c"));
  symlinkSync(outside, join(directory, "linked"));
  await refused(elsewhere);
  await withPage(serve, [elsewhere, "--source-root", outside, "#tab=Source"], (page) => says(page, "#pragma omp"));
  await refused(record("settings", [compiled(directory, "settings.ini"), 1], 2));
});

async function query(page, text) {
  await page.getByLabel("Query").fill(text);
  await page.getByRole("button", { name: "Run query" }).click();
}

const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";

test("a query's rows select tasks; it is limited, and can be cancelled", () =>
  withPage(serve, [quick], async (page) => {
    await openTab(page, "SQL");
    await query(page, "SELECT id, '<i>' AS mark FROM tasks WHERE id = 3");
    await panel(page).getByRole("cell", { name: "<i>" }).click();
    assert.equal(await urlState(page, "task"), 3);
    await panel(page).getByRole("row", { selected: true }).waitFor();
    await query(page, `${endless} SELECT i FROM n`);
    await says(page, /The first 1,000 rows/);
    await query(page, `${endless} SELECT count(*) FROM n`);
    await page.getByRole("button", { name: "Cancel" }).click();
    await says(page, "the query was cancelled");
    await page.getByRole("button", { name: "Run query" }).click();
    await says(page, /longer than the viewer's 10 s/);
    await query(page, "SELECT nothing FROM tasks");
    await says(page, /syntax error|no such column/);
  }));

test("a report shows the command for a query", () =>
  withPage(report, [quick, "#tab=SQL"], async (page) => {
    await query(page, "SELECT 'a'");
    await says(page, "taskscope sql quick 'SELECT '\\''a'\\'''");
  }));
