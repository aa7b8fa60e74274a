// What the lanes draw, and that the legend and the saved figures explain it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { build, maySample, record, serve, taskscope } from "./harness.js";
import { gpuTrace, pajeTrace } from "./made-traces.js";
import { drawnAsInLegend, field, findTip, inBothWays, inLegend, legendColours, saved, withPage } from "./page.js";

const flaws = `${build}/examples/flaws`;
const longName = `void library::detail::scale<${"std::pair<float, double>, ".repeat(8)}4>(float*, int)`;
const cholesky = record("cholesky", [`${build}/examples/suite/cholesky`, 2]);
const regions = record("regions", [`${build}/tests/programs/annotated`, "solve", 1, 3]);
const locks = record("locks", [`${flaws}/lock_contention`]);
const many = record("many", [`${build}/bench/tasks/openmp`, 3200, 20], 300);
const streams = gpuTrace("streams", 3, (gpu) => (gpu.launch(longName, 900), gpu.launch("other", 500, 8), gpu.wait()));
const paje = pajeTrace("hosts.paje", ["1 1 1", "0 .6 .5", "0 .6 .5", "0 .62 .5", "0 0 0", ".8 .1 .1"]);

const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
const distance = (a, b) => channels(a).reduce((sum, value, i) => sum + Math.abs(value - channels(b)[i]), 0);

function assertDistinct(colours) {
  for (const [i, colour] of colours.entries()) {
    for (const other of colours.slice(0, i)) assert.ok(distance(colour, other) >= 80, `${colour} is like ${other}`);
  }
}

inBothWays((scenario) => {
  scenario("a wait for a lock has an arrow from its holder", [locks], async (page) => {
    for (let i = 0; i < 8; i++) await page.keyboard.press("w");
    await inLegend(page, /^lock$/);
    await drawnAsInLegend(page, "lock, from its holder");
    const [, holder, waiter] = /held by (.*), while (.*) waited/.exec(await findTip(page, /held by/));
    assert.notEqual(holder, waiter);
  });

  scenario("streams lie under their GPU, and long names are whole on hover", [streams], async (page) => {
    assert.match(String(await saved(page, "SVG")), />GPU 0<.*>all streams<.*>stream 7<.*>stream 8</s);
    await inLegend(page, /^scale$/);
    assert.ok((await findTip(page, /library::detail/)).includes(longName));
    assert.ok(
      (await field(page, "kernels").locator("tbody th", { hasText: "scale" }).getAttribute("title")).includes(longName),
    );
  });

  scenario(
    "the legend explains paths, selections and slack",
    [cholesky, "#path=1&task=20&selectedTo=9000000"],
    async (page) => {
      for (const mark of ["critical path", "selected", "dependency", "range"]) await drawnAsInLegend(page, mark);
      assert.match(String(await saved(page, "SVG")), />critical path, .*>selected<.*>dependency</s);
      await page.getByLabel("Colour by").selectOption({ label: "slack" });
      await drawnAsInLegend(page, "no slack");
      await inLegend(page, "as a share of the critical path");
      const slack = Object.values(await legendColours(page));
      const causes = await page
        .locator(".legend .band")
        .evaluateAll((all) => all.map((one) => one.style.getPropertyValue("--colour")));
      for (const cause of causes) assertDistinct([...slack, cause]);
    },
  );

  scenario("the legend names regions", [regions], (page) => drawnAsInLegend(page, "solve"));

  scenario("a saved figure has the lanes below the fold", [many], async (page) => {
    assert.equal(new Set(String(await saved(page, "SVG")).match(/>thread \d+</g)).size, 300);
    assert.ok((await saved(page, "PNG")).readUInt32BE(20) > 300 * 15);
  });

  scenario("a Paje trace has distinct colours that show, and its links", [paje], async (page) => {
    const colours = await legendColours(page);
    assert.equal(Object.keys(colours).length, 6);
    assertDistinct(["#ffffff", "#15181d", ...Object.values(colours)]);
    await inLegend(page, "message");
    await findTip(page, /host2 → host3/);
    await findTip(page, /host5 → other links/);
  });
});

test("an exported figure has every lane", () => {
  assert.match(taskscope("export", many, "--format", "svg"), />thread 29\d</);
});

test("tasks show where they were blocked, and where they were preempted", { skip: !maySample() }, async () => {
  const core = /Cpus_allowed_list:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1];
  const traces = {
    blocked: record("blocked", [`${flaws}/blocked_in_tasks`], 1),
    preempted: record("preempted", [`${flaws}/oversubscription`], 2, {
      settings: { GOMP_CPU_AFFINITY: `${core} ${core}` },
    }),
  };
  for (const [kind, trace] of Object.entries(traces)) {
    await withPage(serve, [trace], async (page) => {
      await drawnAsInLegend(page, kind);
      await findTip(page, new RegExp(`% ${kind}: `));
    });
  }
});
