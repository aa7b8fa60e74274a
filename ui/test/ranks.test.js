// MPI jobs in the viewer: arrows, the ranks side by side, and the traffic between them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { ask, build, directory, recordJob, settled } from "./harness.js";
import { assertTime, field, findTip, inBothWays, inLegend, openTab, pixels, shows, urlState } from "./page.js";

recordJob("late", 3, [`${build}/examples/mpi/waits-mpich`]);
recordJob("unready", 2, [`${build}/examples/mpi/waits-mpich`, "late-receiver"]);
execFileSync(`${build}/bench/ranks/generate`, ["wide", "300", "600000", "3"], { cwd: directory, stdio: "ignore" });

inBothWays((scenario) => {
  scenario("messages are arrows that tell what they carry, and can be hidden", ["late"], async (page) => {
    assert.match(await page.locator('[data-field="counts"]').innerText(), /3 ranks · 40 messages/);
    assert.match(await page.locator(".findings li").first().innerText(), /Rank 0 is a late sender/);
    assert.match(await findTip(page, /rank 0 → rank [12]/), /64 B · tag 7/);
    const withArrows = await pixels(page);
    await page.keyboard.press("m");
    await settled(page);
    assert.equal(await page.getByLabel("Messages").isChecked(), false);
    assert.notEqual(await pixels(page), withArrows);
  });

  scenario("the ranks and their traffic are the summary's", ["late"], async (page) => {
    await page.getByRole("tab", { name: "Ranks" }).click();
    const listed = page.locator('[data-field="ranks"] tbody th');
    assert.deepEqual(await listed.allInnerTexts(), ["0", "1", "2"]);
    await page.getByRole("button", { name: "for senders" }).click();
    assert.equal(await listed.last().innerText(), "0");
    const cells = page.locator(".matrix rect");
    assert.equal(await cells.count(), ask("summary", "late").communication.traffic.length);
    await cells.last().hover();
    assert.match(await page.locator('[data-field="cell"]').innerText(), /rank 0 → rank 2\s+1.28 kB in 20 messages/);
  });

  scenario("a wide job says what it thins out, and its path steps across ranks", ["wide"], async (page) => {
    await inLegend(page, /1 message in \d+/);
    await page.getByRole("tab", { name: "Ranks" }).click();
    assert.match(await page.locator('[data-field="cell"]').innerText(), /ranks 0–2 → ranks 0–2/);
    await page.getByLabel("Path", { exact: true }).selectOption({ label: "observed path" });
    const processes = new Set();
    for (let step = 1; step <= 6; step++) {
      await page.keyboard.press("]");
      await page.waitForURL((url) => new URLSearchParams(url.hash.slice(1)).get("step") === String(step - 1));
      processes.add(new URLSearchParams(new URL(page.url()).hash.slice(1)).get("process"));
    }
    assert.ok(processes.size > 1);
  });

  scenario("a click on a rank brings its lanes to the top", ["wide", "#tab=Ranks"], async (page) => {
    await field(page, "ranks").locator("tbody tr").nth(200).locator("td").last().click();
    await urlState(page, "top");
    await settled(page);
    const box = await page.locator("canvas").boundingBox();
    const names = new Set();
    for (let y = 24; y < box.height; y += 5) {
      await page.mouse.move(box.x + 60, box.y + y);
      for (const tip of await page.locator(".tip").allInnerTexts()) names.add(/rank \d+/.exec(tip)?.[0]);
    }
    assert.equal([...names].find(Boolean), "rank 200");
  });

  scenario("late receivers have a column", ["unready", "#tab=Ranks"], async (page) => {
    const headings = await field(page, "ranks").locator("thead th").allInnerTexts();
    const cells = await field(page, "ranks").locator("tbody tr:first-child > *").allInnerTexts();
    assertTime(
      cells[headings.indexOf("for receivers")],
      ask("summary", "unready").communication.ranks[0].late_receiver_ns,
    );
  });

  scenario("a prediction is the whole job's", ["late"], async (page) => {
    await openTab(page, "Scaling");
    await shows(page, "prediction", "for the job, on 3 ranks");
    assertTime(await field(page, "prediction").innerText(), ask("predict", "late").predicted_ns);
    await page.getByRole("combobox", { name: "Ranks" }).selectOption("network");
    await shows(page, "command", "taskscope predict late --network instant");
    assertTime(
      await field(page, "prediction").innerText(),
      ask("predict", "late", "--network", "instant").predicted_ns,
    );
  });
});
