// Chromium, and the checks that hold for every page.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { Servers } from "./servers.js";

const PATIENCE_MS = 30_000;
export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

export function launch() {
  const executablePath = process.env.CHROMIUM ?? process.env.PATH.split(delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)))
    .find(existsSync);
  assert.ok(executablePath, "Install chromium, or set CHROMIUM to its path.");
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  return chromium.launch({ executablePath, args });
}

/** Returns a `test` that gets its own servers and page, and fails on a script error or an outside request. */
export function pageTests(defaultYaml) {
  let browser;
  before(async () => (browser = await launch()));
  after(() => browser?.close());

  return (name, run, { yaml = defaultYaml, ...contextOptions } = {}) => test(name, async (t) => {
    const servers = new Servers();
    const context = await browser.newContext(contextOptions);
    t.after(() => context.close().finally(() => servers.stop()));
    await servers.start(yaml);
    const page = await context.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => /Content.Security.Policy/.test(line.text()) && faults.push(line.text()));
    page.on("request", (request) => new URL(request.url()).hostname !== "127.0.0.1" && faults.push(request.url()));
    await run(page, servers);
    assert.deepEqual(faults, []);
  });
}

/** Waits until the element's visible text is this string, or matches this pattern. */
export async function shows(locator, expected) {
  const check = typeof expected === "string" ? assert.equal : assert.match;
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(50)) {
    const text = await locator.filter({ visible: true }).innerText();
    try {
      return check(text, expected);
    } catch (mismatch) {
      if (Date.now() > deadline) throw mismatch;
    }
  }
}

export async function assertFitsScreen(page) {
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), page.viewportSize().width);
}

/** Every visible text meets WCAG's 4.5:1 against its background, and every field has a label. */
async function assertLegible(page) {
  assert.deepEqual(await page.evaluate(() => {
    const luminance = (colour) => colour.match(/[\d.]+/g).slice(0, 3)
      .map((level) => level / 255)
      .map((level) => (level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4))
      .reduce((sum, level, index) => sum + level * [0.2126, 0.7152, 0.0722][index], 0);
    const backgroundOf = (element) => {
      const colour = getComputedStyle(element).backgroundColor;
      return colour.startsWith("rgba") ? backgroundOf(element.parentElement) : colour;
    };
    const isFaint = (element) => {
      const levels = [getComputedStyle(element).color, backgroundOf(element)].map((colour) => luminance(colour) + 0.05);
      return Math.max(...levels) / Math.min(...levels) < 4.5;
    };
    const hasText = (element) => [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
    const lacksLabel = (element) => element.matches("input, select") && !element.labels.length && !element.ariaLabel;
    return [...document.body.querySelectorAll("*")]
      .filter((element) => element.checkVisibility() && (lacksLabel(element) || (hasText(element) && isFaint(element))))
      .map((element) => `${element.tagName} ${element.id} ${element.textContent}`);
  }), []);
}

export async function assertLegibleInLightAndDark(page) {
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert.equal(background.match(/\d+/g).every((level) => level < 64), colorScheme === "dark");
    await assertLegible(page);
  }
}
