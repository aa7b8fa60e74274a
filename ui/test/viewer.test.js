import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { ask, build, launchBrowser, open, record, report, serve, settled, taskscope } from "./harness.js";

const hostile = '</script><b id="x">&"';
const cholesky = record("cholesky", [`${build}/examples/suite/cholesky`, 2]);
const faster = record("faster", [`${build}/examples/suite/cholesky`, 6]);
const flawed = record("flawed", [`${build}/examples/flaws/outliers`], 8);
const named = record("named", [`${build}/tests/programs/annotated`, hostile, 1, 3]);
const killed = record("killed", [`${build}/tests/programs/lifecycle`, "kill"]);
const pool = record("pool", [`${build}/examples/library/thread_pool`, 4, 10]);
const empty = record("empty", ["true"]);
const dense = record("dense", [`${build}/bench/tasks/openmp`, 64000, 2], 2);

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

const field = (page, name) => page.locator(`[data-field="${name}"]`);
const shows = (page, name, text) => field(page, name).filter({ hasText: text }).waitFor();
const pixels = (page) =>
  page
    .locator("canvas")
    .first()
    .evaluate((canvas) => canvas.toDataURL());

function assertTime(text, ns) {
  const [, amount, unit] = /([\d.]+) (s|ms|us|ns)/.exec(text);
  const shown = amount * { s: 1e9, ms: 1e6, us: 1e3, ns: 1 }[unit];
  assert.ok(Math.abs(shown / ns - 1) <= 0.0051, `${text} is not ${ns} ns`);
}

async function urlState(page, name) {
  await page.waitForTimeout(300);
  return Number(new URLSearchParams(new URL(page.url()).hash.slice(1)).get(name));
}

async function pointAt(page, across, down = 0.75) {
  const box = await page.locator("canvas").first().boundingBox();
  return [box.x + 132 + across * (box.width - 140), box.y + down * box.height];
}

async function isWellFormed(page, svg) {
  return page.evaluate(
    (text) => !new DOMParser().parseFromString(text, "image/svg+xml").querySelector("parsererror, script, b"),
    svg,
  );
}

for (const [way, start] of Object.entries({ server: serve, report })) {
  const scenario = (title, traces, body) =>
    test(title, async () => {
      const viewer = await start(...traces);
      try {
        const page = await open(browser, viewer.url);
        await body(page);
        assert.deepEqual(page.problems, []);
        await page.close();
      } finally {
        await viewer.stop();
      }
    });

  describe(way, () => {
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
        const cells = await field(page, "kernels")
          .locator("tr", { hasText: kernel.name })
          .locator("td")
          .allInnerTexts();
        assert.equal(Number(cells[0]), kernel.count);
        ["total", "mean", "min", "p50", "p99", "max"].forEach((name, i) =>
          assertTime(cells[i + 1], kernel[`${name}_ns`]),
        );
      }
      await page.getByRole("button", { name: "kernel", exact: true }).click();
      assert.match(
        (await field(page, "kernels").locator("tbody th").allInnerTexts()).join(),
        /^gemm.*,potrf.*,syrk.*,trsm/,
      );
    });

    scenario("zooms, pans, and keeps the view in the URL", [cholesky], async (page) => {
      const whole = await pixels(page);
      await page.mouse.move(...(await pointAt(page, 0.5)));
      await page.mouse.wheel(0, -500);
      const from = await urlState(page, "from");
      assert.ok(from > 0);
      await page.keyboard.press("d");
      assert.ok((await urlState(page, "from")) > from);
      await page.keyboard.press("w");
      const to = await urlState(page, "to");
      assert.notEqual(await pixels(page), whole);
      await page.reload();
      await settled(page);
      assert.equal(await urlState(page, "to"), to);
      await page.keyboard.press("0");
      await urlState(page, "to");
      await settled(page);
      assert.equal(await pixels(page), whole);
    });

    scenario("selects a task and follows its arrows", [cholesky], async (page) => {
      await page.mouse.click(...(await pointAt(page, 0.4)));
      await field(page, "task").waitFor();
      const why = ask("why", cholesky, await urlState(page, "task"));
      await shows(page, "task", why.name);
      await shows(page, "task", why.waits[0].text);
      await page.keyboard.press("ArrowLeft");
      await field(page, "task")
        .locator("h3", { hasText: why.predecessors.sort((a, b) => b.end_ns - a.end_ns)[0].name })
        .waitFor();
      await field(page, "successors").getByTitle(why.name, { exact: true }).click();
      assert.equal(await urlState(page, "task"), why.task);
      await page.getByRole("tab", { name: "Graph" }).click();
      await page.locator(".graph g:not(.chosen)").first().click();
      assert.notEqual(await urlState(page, "task"), why.task);
    });

    scenario("a selected range adds up to the summary of that window", [cholesky], async (page) => {
      await page.mouse.move(...(await pointAt(page, 0.2)));
      await page.mouse.down();
      await page.mouse.move(...(await pointAt(page, 0.98)), { steps: 4 });
      await page.mouse.up();
      const [from, to] = [await urlState(page, "selectedFrom"), await urlState(page, "selectedTo")];
      const { time } = ask("summary", cholesky, "--from", `${from}ns`, "--to", `${to}ns`);
      assertTime(
        await field(page, "range").locator("tr", { hasText: "dependencies" }).innerText(),
        time.dependencies_ns,
      );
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

    scenario("a finding shows its evidence", [flawed], async (page) => {
      const [finding] = ask("summary", flawed).findings;
      const before = await pixels(page);
      await page.getByText(finding.evidence).waitFor();
      await page.getByRole("button", { name: finding.title }).click();
      await page.locator("li.open").waitFor();
      await urlState(page, "finding");
      assert.notEqual(await pixels(page), before);
      await page.getByLabel("Colour by").selectOption({ label: "outliers" });
      await page.locator(".legend").getByText("outlier", { exact: true }).waitFor();
    });

    scenario("predicts as the command does", [flawed], async (page) => {
      const kernel = ask("summary", flawed).kernels[0].name;
      await page.getByRole("tab", { name: "Scaling" }).click();
      await shows(page, "prediction", "16 workers");
      assertTime(await field(page, "prediction").innerText(), ask("predict", flawed, "--workers", 16).predicted_ns);
      await page.getByLabel("Faster kernel").selectOption(kernel);
      await page.waitForTimeout(500);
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
      const save = async (name) => {
        const [download] = await Promise.all([
          page.waitForEvent("download"),
          page.getByRole("button", { name }).click(),
        ]);
        return readFileSync(await download.path());
      };
      assert.equal((await save("PNG")).subarray(1, 4).toString(), "PNG");
      for (const svg of [String(await save("SVG")), taskscope("export", named, "--format", "svg")]) {
        assert.ok(svg.includes("&#60;/script&#62;") && (await isWellFormed(page, svg)));
      }
    });

    scenario("an incomplete trace without edges says so", [killed], async (page) => {
      await shows(page, "counts", "100 tasks · no declared dependencies · incomplete");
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

    scenario("many tasks come as shares of pixels, which add up", [dense], async (page) => {
      const summary = ask("summary", dense);
      await page.goto(`${page.url().split("#")[0]}#selectedTo=${summary.wall_ns}&tab=Range`);
      assertTime(
        await field(page, "range").locator("tr").first().locator("td").nth(1).innerText(),
        summary.kernels[0].total_ns,
      );
      assert.equal(await page.getByText("of the run's 64,000 tasks").count(), way === "report" ? 1 : 0);
    });
  });
}

test("a lost server gives a visible message", async () => {
  const viewer = await serve(cholesky);
  const page = await open(browser, viewer.url);
  await viewer.stop();
  await page.keyboard.press("w");
  await page.getByRole("alert").filter({ hasText: "no longer answers" }).waitFor();
});
