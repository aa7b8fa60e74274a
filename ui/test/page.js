// What the tests do to a page, and read from it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { launchBrowser, open, report, serve, settled } from "./harness.js";

export let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

/** `start` is `serve` or `report`. A last word that starts with # is the URL's fragment. */
export async function withPage(start, words, use) {
  const fragment = String(words.at(-1)).startsWith("#") ? words.at(-1) : "";
  const viewer = await start(...words.slice(0, fragment ? -1 : undefined));
  let page;
  try {
    page = await open(browser, viewer.url + fragment);
    await use(page);
    assert.deepEqual(page.problems, []);
  } finally {
    await page?.close();
    await viewer.stop();
  }
}

/** Calls `declare(scenario, way)` for the server, and for a report. */
export function inBothWays(declare) {
  for (const [way, start] of Object.entries({ server: serve, report })) {
    describe(way, () => declare((title, words, body) => test(title, () => withPage(start, words, body)), way));
  }
}

export const field = (page, name) => page.locator(`[data-field="${name}"]`);
export const shows = (page, name, text) => field(page, name).filter({ hasText: text }).waitFor();
export const openTab = (page, name) => page.getByRole("tab", { name }).click();
export const inLegend = (page, text) => page.locator(".legend").getByText(text).first().waitFor();

export async function search(page, words) {
  await page.getByRole("searchbox").fill(words);
  await page.keyboard.press("Enter");
}

export function nanoseconds(text) {
  const [, amount, unit] = /([\d.]+) (s|ms|us|ns)/.exec(text);
  return amount * { s: 1e9, ms: 1e6, us: 1e3, ns: 1 }[unit];
}

export function assertTime(text, ns) {
  assert.ok(Math.abs(nanoseconds(text) / ns - 1) <= 0.0051, `${text} is not ${ns} ns`);
}

/** Waits until that number in the URL passes `accepts`, and gives it. */
export async function urlState(page, name, accepts = (value) => value > 0) {
  const read = (url) => Number(new URLSearchParams(new URL(url).hash.slice(1)).get(name));
  await page.waitForURL((url) => accepts(read(url)));
  return read(page.url());
}

export async function pointAt(page, across, down = 0.75) {
  const box = await page.locator("canvas").first().boundingBox();
  return [box.x + 132 + across * (box.width - 140), box.y + down * box.height];
}

export async function dragAcross(page, from, to) {
  await page.mouse.move(...(await pointAt(page, from)));
  await page.mouse.down();
  await page.mouse.move(...(await pointAt(page, to)), { steps: 4 });
  await page.mouse.up();
}

/** Moves over the timeline until its tip has this text, and gives all of the tip. */
export async function findTip(page, text) {
  await settled(page);
  const found = await page.locator("canvas").evaluate(async (canvas, source) => {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    for (let y = 30; y < height; y += 7) {
      // An upright arrow answers on 6 pixels; a longer step could miss all those of a regular run.
      for (let x = 60; x < width; x += 5) {
        canvas.dispatchEvent(new PointerEvent("pointermove", { clientX: left + x, clientY: top + y }));
        await null;
        const words = document.querySelector(".tip")?.innerText ?? "";
        if (new RegExp(source).test(words)) return words;
      }
    }
  }, text.source);
  assert.ok(found, `no tip says ${text}`);
  return found;
}

export async function pixels(page) {
  await settled(page);
  return page
    .locator("canvas")
    .first()
    .evaluate((canvas) => canvas.toDataURL());
}

/** Waits until the timeline has pixels of the colour that the legend gives this entry. */
export async function drawnAsInLegend(page, text) {
  const entry = page.locator(".legend > div > *", { hasText: text }).first();
  const colour = await entry.locator(".swatch").evaluate((swatch) => swatch.style.getPropertyValue("--colour"));
  await page.waitForFunction((hex) => {
    const canvas = document.querySelector("canvas");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const wanted = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
    let count = 0;
    for (let i = 0; i < data.length; i += 4) count += wanted.every((value, c) => Math.abs(data[i + c] - value) < 24);
    return count >= 3;
  }, colour);
}

/** By the entries' whole names. */
export async function legendColours(page, index = 0) {
  await settled(page);
  const entries = await page
    .locator(".legend")
    .nth(index)
    .locator("> div:first-child button[title]")
    .evaluateAll((all) => all.map((one) => [one.title, one.querySelector("i").style.getPropertyValue("--colour")]));
  return Object.fromEntries(entries);
}

export async function saved(page, format) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: format }).click(),
  ]);
  return readFileSync(await download.path());
}
