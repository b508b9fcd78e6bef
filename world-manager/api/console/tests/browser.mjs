// One Chromium and two worlds, which all the tests in a process share. One world has a bot in it, and the other is for
// the tests that kill and freeze its processes.
// With BUNDLE=dist the page comes from that folder and not from the binary, which then need not be built again.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { startWorld, TIMEOUT_MS, until } from "./world.mjs";

export const DESKTOP = { width: 1366, height: 768 };
export const PHONE = { width: 390, height: 844 };

let browser;
let steady;
let disrupted;

async function steadyWorld() {
  if (steady) return steady;
  steady = await startWorld();
  steady.start("bots", "--count", "1");
  await until(() => steady.lua("dee.account(dee.player('bot1')).online"));
  return steady;
}

async function disruptedWorld() {
  disrupted ??= await startWorld();
  await until(async () => (await fetch(`${disrupted.origin}/readyz`)).ok);
  return disrupted;
}

after(async () => {
  await browser?.close();
  await Promise.all([steady?.stop(), disrupted?.stop()]);
});

/**
 * A test that is given the world, and `open`, which makes a tab at a route. A tab is signed in as the owner unless it
 * is given another `token`, or null. The test fails if a tab throws, shows an alert or reaches another server.
 */
export function browse(name, body, { disrupts = false } = {}) {
  test(name, { timeout: 5 * TIMEOUT_MS }, async (context) => {
    browser ??= await chromium.launch({ executablePath: "/usr/bin/chromium" });
    const world = await (disrupts ? disruptedWorld() : steadyWorld());
    const [pages, trouble] = [[], []];
    context.after(async () => {
      for (const page of pages) await page.close();
    });
    const open = async (route, { viewport = DESKTOP, token } = {}) => {
      const page = await browser.newPage({ viewport });
      pages.push(page);
      page.setDefaultTimeout(TIMEOUT_MS);
      page.on("pageerror", (error) => trouble.push(error.message));
      page.on("dialog", (dialog) => {
        if (dialog.type() !== "beforeunload") trouble.push(dialog.message());
        dialog.accept();
      });
      page.on("request", (request) => request.url().includes(`${world.origin}/`) || trouble.push(request.url()));
      if (process.env.BUNDLE) {
        await page.route(/\/console\/\w+\.(js|css)$/, (file) =>
          file.fulfill({ path: `${process.env.BUNDLE}/${file.request().url().split("/").at(-1)}` }),
        );
      }
      await page.goto(token === undefined ? world.link : `${world.origin}/console${token ? `#token=${token}` : ""}`);
      await go(page, route);
      return page;
    };
    await body({ world, open });
    assert.deepEqual(trouble, []);
  });
}

export const go = (page, route) => page.evaluate((hash) => location.assign(hash), `#/${route}`);
export const button = (within, name) => within.getByRole("button", { name, exact: true }).first();
export const press = (within, name) => button(within, name).click();
export const sees = (within, text) => within.getByText(text).first().waitFor();
export const loses = (within, text) => within.getByText(text).first().waitFor({ state: "detached" });
export const row = (within, text) => within.locator("tbody tr").filter({ hasText: text }).first();
export const card = (page, title) =>
  page.locator(".card").filter({ has: page.getByRole("heading", { name: title, level: 2 }) });

export async function enter(input, text) {
  await input.fill(text);
  await input.press("Enter");
}

/** Fills in the open dialogue and confirms it. */
export async function confirm(page, fields = {}) {
  const dialog = page.getByRole("dialog");
  for (const [name, text] of Object.entries(fields)) await dialog.getByLabel(name, { exact: true }).fill(text);
  await press(dialog, "Confirm");
}

/** Waits until the page has had two more answers from a path, and so has drawn one that was asked for after now. */
export async function refreshes(page, path) {
  for (const _ of [1, 2]) await page.waitForResponse((reply) => new URL(reply.url()).pathname === path);
}

/** The requests that a page sends from now on, other than to read. */
export function changesSentBy(page) {
  const sent = [];
  page.on("request", (it) => it.method() !== "GET" && sent.push(`${it.method()} ${new URL(it.url()).pathname}`));
  return sent;
}

/** Whether all of an element is in the window, with nothing drawn over its middle. */
export function isInPlainSight(locator) {
  return locator.evaluate((element) => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    const found = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
    return left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight && element.contains(found);
  });
}
