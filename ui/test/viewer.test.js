import assert from "node:assert/strict";
import { test } from "node:test";
import { ask, build, open, record, serve, settled, taskscope } from "./harness.js";
import { assertTime, browser, field, findTip, inBothWays, pixels, pointAt, saved, shows, urlState } from "./page.js";

const hostile = '</script><b id="x">&"';
const cholesky = record("cholesky", [`${build}/examples/suite/cholesky`, 2]);
const faster = record("faster", [`${build}/examples/suite/cholesky`, 6]);
const flawed = record("flawed", [`${build}/examples/flaws/outliers`], 8);
const named = record("named", [`${build}/tests/programs/annotated`, hostile, 1, 3]);
const killed = record("killed", [`${build}/tests/programs/lifecycle`, "kill"]);
const pool = record("pool", [`${build}/examples/library/thread_pool`, 4, 10]);
const empty = record("empty", ["true"]);
const dense = record("dense", [`${build}/bench/tasks/openmp`, 64000, 2], 2);

async function isWellFormed(page, svg) {
  return page.evaluate(
    (text) => !new DOMParser().parseFromString(text, "image/svg+xml").querySelector("parsererror, script, b"),
    svg,
  );
}

inBothWays((scenario, way) => {
  scenario("opens on the numbers of summary --json", [cholesky], async (page) => {
    const summary = ask("summary", cholesky);
    assertTime(await field(page, "wall").innerText(), summary.wall_ns);
    assertTime(await field(page, "bound").innerText(), summary.graph.bound_ns);
    assert.equal(await field(page, "counts").innerText(), "165 tasks · 360 edges");
    const capacity = Object.values(summary.time).reduce((sum, time) => sum + time);
    assert.match(
      await field(page, "causes").innerText(),
      new RegExp(`executing\\s+${Math.round((100 * summary.time.executing_ns) / capacity)}%`),
    );
    for (const kernel of summary.kernels) {
      const cells = await field(page, "kernels").locator("tr", { hasText: kernel.name }).locator("td").allInnerTexts();
      assert.equal(Number(cells[0]), kernel.count);
      ["total", "mean", "min", "p50", "p99", "max"].forEach((name, i) =>
        assertTime(cells[i + 1], kernel[`${name}_ns`]),
      );
    }
    await page.getByRole("button", { name: "kernel", exact: true }).click();
    assert.match(
      (await field(page, "kernels").locator("tbody th").allInnerTexts()).join(),
      /^gemm.*,potrf.*,syrk.*,trsm/s,
    );
  });

  scenario("zooms, pans, and keeps the view in the URL", [cholesky], async (page) => {
    const whole = await pixels(page);
    await page.mouse.move(...(await pointAt(page, 0.5)));
    await page.mouse.wheel(0, -500);
    const from = await urlState(page, "from");
    await page.keyboard.press("d");
    await urlState(page, "from", (now) => now > from);
    const wider = await urlState(page, "to");
    await page.keyboard.press("w");
    const to = await urlState(page, "to", (now) => now < wider);
    assert.notEqual(await pixels(page), whole);
    await page.reload();
    await settled(page);
    assert.equal(await urlState(page, "to"), to);
    await page.keyboard.press("0");
    await urlState(page, "to", (now) => now === 0);
    assert.equal(await pixels(page), whole);
  });

  scenario("selects a task and follows its arrows", [cholesky], async (page) => {
    // A worker may have been idle at any one place.
    for (let across = 0.3; (await field(page, "task").count()) === 0; across += 0.01) {
      assert.ok(across < 0.9);
      await page.mouse.click(...(await pointAt(page, across)));
      await field(page, "task")
        .waitFor({ timeout: 2000 })
        .catch(() => {});
    }
    const why = ask("why", cholesky, await urlState(page, "task"));
    await shows(page, "task", why.name);
    await shows(page, "task", why.waits[0].text);
    await page.keyboard.press("ArrowLeft");
    await field(page, "task")
      .locator("h3", { hasText: why.predecessors.sort((a, b) => b.end_ns - a.end_ns)[0].name })
      .waitFor();
    await field(page, "successors").getByTitle(why.name, { exact: true }).click();
    await urlState(page, "task", (now) => now === why.task);
  });

  scenario("searches, and steps along the critical path", [cholesky], async (page) => {
    await page.keyboard.press("/");
    await page.keyboard.type("potrf#3");
    await page.keyboard.press("Enter");
    await shows(page, "task", /potrf.*#3/);
    await page.keyboard.press("]");
    await page.keyboard.press("]");
    await field(page, "step").waitFor();
    assert.equal(await urlState(page, "path"), 1);
    await page.getByRole("searchbox").fill("nothing like it");
    await page.keyboard.press("Enter");
    await page.getByRole("alert").filter({ hasText: "there is no" }).waitFor();
    await page.keyboard.press("?");
    await page.getByRole("dialog").waitFor();
  });

  scenario("colours tasks by whether they are outliers", [flawed], async (page) => {
    await page.getByLabel("Colour by").selectOption({ label: "outliers" });
    await page.locator(".legend").getByText("outlier", { exact: true }).waitFor();
  });

  scenario("predicts as the command does", [flawed], async (page) => {
    const kernel = ask("summary", flawed).kernels[0].name;
    await page.getByRole("tab", { name: "Scaling" }).click();
    await shows(page, "prediction", "16 workers");
    assertTime(await field(page, "prediction").innerText(), ask("predict", flawed, "--workers", 16).predicted_ns);
    await page.getByLabel("Faster kernel").selectOption(kernel);
    await shows(page, "command", "--speedup");
    assertTime(
      await field(page, "prediction").innerText(),
      ask("predict", flawed, "--workers", 16, "--speedup", `${kernel}=2`).predicted_ns,
    );
  });

  scenario("shows two runs side by side", [cholesky, faster], async (page) => {
    assert.equal(await page.locator("canvas").count(), 2);
    await page.getByRole("tab", { name: "Compare" }).click();
    assertTime(await field(page, "change").innerText(), -ask("diff", cholesky, faster).change_ns);
    await page.getByRole("button", { name: "B", exact: true }).click();
    assertTime(await field(page, "wall").innerText(), ask("summary", faster).wall_ns);
  });

  scenario("names stay text, on the page and in figures", [named], async (page) => {
    await shows(page, "kernels", hostile);
    assert.equal(await page.locator("#x").count(), 0);
    assert.equal((await saved(page, "PNG")).subarray(1, 4).toString(), "PNG");
    for (const svg of [String(await saved(page, "SVG")), taskscope("export", named, "--format", "svg")]) {
      assert.ok(svg.includes("&#60;/script&#62;") && (await isWellFormed(page, svg)));
    }
  });

  scenario("an incomplete trace without edges says so", [killed], async (page) => {
    await shows(page, "counts", "100 tasks · no declared dependencies");
    await shows(page, "notice", "incomplete");
    await page.getByRole("tab", { name: "Scaling" }).click();
    await page.getByText("A prediction is unavailable, because the program was killed").waitFor();
  });

  scenario("an empty trace says why, in every tab", [empty], async (page) => {
    await page.getByText("used no task runtime").waitFor();
    for (const tab of await page.getByRole("tab").all()) await tab.click();
    await page.mouse.click(...(await pointAt(page, 0.5)));
  });

  scenario("a runtime of one's own has its tasks' arguments", [pool], async (page) => {
    await shows(page, "counts", "100 tasks · 180 edges");
    await page.keyboard.press("/");
    await page.keyboard.type("last");
    await page.keyboard.press("Enter");
    await shows(page, "task", /row\s*9\s*column\s*9\s*result\s*48620/);
  });

  scenario("many tasks come as shares of pixels", [dense], async (page) => {
    await findTip(page, /\d+% main \(/);
    assert.equal(await page.getByText("of the run's 64,000 tasks").count(), way === "report" ? 1 : 0);
  });
});

test("a lost server gives a visible message", async () => {
  const viewer = await serve(cholesky);
  const page = await open(browser, viewer.url);
  await viewer.stop();
  await page.keyboard.press("w");
  await page.getByRole("alert").filter({ hasText: "no longer answers" }).waitFor();
});
