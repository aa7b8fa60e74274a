// Every rule in the registry has evidence that can be seen on the timeline.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ask, build, directory, jobWords, maySample, record, recordJob, report, serve } from "./harness.js";
import { gpuTrace } from "./made-traces.js";
import { drawnAsInLegend, withPage } from "./page.js";

const source = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const ids = [...source("src/engine/findings/registry.hpp").matchAll(/\.id = "(.*?)"/g)].map(([, id]) => id);
const catalog = JSON.parse(source("examples/flaws/catalog.json"));
// Other work on the machine puts real flaws into a run, which may hide the planted one.
const attempts = 8;

async function recordHang(name) {
  const [launcher, ...words] = jobWords(name, 2, [`${build}/tests/mpi/waiting-mpich`, "deadlock"]);
  const job = spawn(launcher, words, { cwd: directory, stdio: "ignore" });
  const ended = once(job, "exit");
  const deadlocked = () => {
    try {
      return ask("top", name, "--count", 1, "--interval", "100ms").deadlock?.length > 0;
    } catch {
      return false;
    }
  };
  for (let i = 0; i < 200 && !deadlocked(); i++) await sleep(100);
  job.kill("SIGINT");
  await ended;
  return name;
}

const waits = (id) => (name) => recordJob(name, 2, [`${build}/examples/mpi/waits-mpich`, id]);
const makers = {
  hang: recordHang,
  "launch-bound": (name) => gpuTrace(name, 200, (gpu) => (gpu.work(20), gpu.launch("tiny", 4))),
  "needless-sync": (name) => gpuTrace(name, 50, (gpu) => (gpu.work(300), gpu.launch("step", 300), gpu.wait())),
  "pageable-copies": (name) => gpuTrace(name, 10, (gpu) => (gpu.copyPageable(3000), gpu.launch("step", 1000))),
  "slow-gpu-calls": (name) =>
    gpuTrace(name, 10, (gpu) => (gpu.call("cudaMalloc", gpu.now + 5000), gpu.launch("step", 1000))),
};
for (const id of ["rank-imbalance", "late-sender", "late-receiver", "collective-waits"]) makers[id] = waits(id);
for (const { finding, program, workers, settings } of catalog)
  makers[finding] ??= (name) => record(name, [`${build}/examples/flaws/${program}`], workers, { settings });

async function traceWith(id) {
  assert.ok(makers[id], `no program here or in the catalog has the flaw ${id}`);
  for (let attempt = 0; attempt < attempts; attempt++) {
    const trace = await makers[id](`${id}-${attempt}`);
    const finding = ask("summary", trace).findings.find((own) => own.id === id);
    if (finding) return [trace, finding];
  }
  assert.fail(`${id} was not found in ${attempts} runs`);
}

test("the registry was read", () => assert.ok(ids.includes("hang") && ids.includes("critical-path")));

for (const id of ids) {
  const skip = catalog.some(({ finding, sampled }) => finding === id && sampled) && !maySample();
  test(id, { skip }, async () => {
    const [trace, { title }] = await traceWith(id);
    for (const start of [serve, report]) {
      await withPage(start, [trace], async (page) => {
        await page.getByRole("button", { name: title }).click();
        await drawnAsInLegend(page, /evidence: \w/);
      });
    }
  });
}
