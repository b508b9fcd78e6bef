// Real worlds, and the real page in one Chromium that all the tests of a process share. DEE names the binary.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { startWorld as startAnyWorld, TIMEOUT_MS, until } from "../../../world-manager/api/console/tests/world.mjs";

export { PASSWORD } from "../../../world-manager/api/console/tests/world.mjs";
export { TIMEOUT_MS, until };

/** These are small, since there may be no GPU. */
export const DESKTOP = { viewport: { width: 640, height: 400 } };
export const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true };
export const TRANSPORTS = ["webtransport", "websocket"];

let browser;
const sharedWorlds = new Map();

after(async () => {
  await browser?.close();
  for (const world of sharedWorlds.values()) await (await world).stop();
});

/** Runs a copy of one of the games in `content/games`, or one in this folder. `args` are further options of `dee run`. */
export async function startWorld(game, args = []) {
  const folder = ["yard", "shore", "arena"].includes(game) ? game : `../../../content/games/${game}`;
  const world = await startAnyWorld(new URL(folder, import.meta.url), args);
  return { ...world, web: await until(async () => (await world.dee("status")).web) };
}

function sharedWorld(game) {
  if (!sharedWorlds.has(game)) sharedWorlds.set(game, startWorld(game));
  return sharedWorlds.get(game);
}

/**
 * A test in a world of `game`, which it shares with other tests unless it gives `args` for one of its own. It fails
 * if a tab throws, shows an alert, breaks the content security policy or asks another server for anything.
 *
 * `open(query, options)` makes a tab in a fresh profile, or in the profile of the tab `beside`. The other options are
 * the `device`, another `url` than the world's, another origin that it `mayVisit`, and `prepare`, which is given the tab before the page loads.
 * `join(name, options)` opens the link that joins as that guest, with any `transport`, and waits until it has.
 */
export function play(name, { game, args }, body) {
  test(name, { timeout: 4 * TIMEOUT_MS }, async (context) => {
    browser ??= await chromium.launch({ executablePath: "/usr/bin/chromium", args: ["--enable-unsafe-swiftshader"] });
    const world = await (args ? startWorld(game, args) : sharedWorld(game));
    const [profiles, trouble] = [[], []];
    context.after(async () => {
      for (const profile of profiles) await profile.close();
      if (args) await world.stop();
    });
    const open = async (query = {}, { device = DESKTOP, beside, url = world.web, mayVisit, prepare } = {}) => {
      if (!beside) profiles.unshift(await browser.newContext(device));
      const page = await (beside?.context() ?? profiles[0]).newPage();
      watchForTrouble(page, [new URL(url).origin, mayVisit], trouble);
      await prepare?.(page);
      await page.goto(new URL(`?${new URLSearchParams(query)}`, url).href, { waitUntil: "domcontentloaded" });
      return page;
    };
    const join = async (name, { transport, ...options } = {}) => {
      const page = await open({ name, ...(transport && { transport }) }, options);
      await joined(page);
      return page;
    };
    try {
      await body({ world, open, join, context });
    } catch (error) {
      for (const page of profiles.flatMap((profile) => profile.pages())) context.diagnostic(await describe(page));
      throw error;
    } finally {
      for (const line of trouble) context.diagnostic(line);
    }
    assert.deepEqual(trouble, []);
  });
}

function watchForTrouble(page, origins, trouble) {
  page.setDefaultTimeout(TIMEOUT_MS);
  page.on("pageerror", (error) => trouble.push(error.stack ?? error.message));
  page.on("dialog", (dialog) => {
    trouble.push(dialog.message());
    dialog.dismiss();
  });
  page.on("console", (line) => /Content Security Policy/i.test(line.text()) && trouble.push(line.text()));
  page.on("request", (request) => origins.includes(new URL(request.url()).origin) || trouble.push(request.url()));
}

const describe = (page) =>
  page.evaluate(() => JSON.stringify([window.dee?.state(), document.body.textContent])).catch(String);

export const state = (page) => page.evaluate(() => window.dee.state());
export const sight = (page) => page.evaluate(() => window.dee.sight());
export const stats = (page) => page.evaluate(() => window.dee.stats());
export const entities = (page) => page.evaluate(() => window.dee.entities());
export const joined = (page) => until(async () => (await state(page)).joined);

/** Saves a picture of a tab if DEE_SCREENSHOTS names a folder. */
export async function picture(page, name) {
  const folder = process.env.DEE_SCREENSHOTS;
  if (folder) await page.screenshot({ path: `${folder}/page-${name}.png` });
}

export const button = (within, name) => within.getByRole("button", { name }).first();
export const dialog = (page, name) => page.getByRole("dialog", { name });
export const sees = (within, text) => within.getByText(text).first().waitFor();

/** Waits for two more frames, so that one was drawn wholly after now. */
export async function drawn(page) {
  const { frames } = await state(page);
  await until(async () => (await state(page)).frames >= frames + 2);
}

/** Waits until an entity of this type or label is in view, and gives it. */
export function entity(page, name) {
  return until(async () => (await entities(page)).find(({ type, label }) => type === name || label === name));
}

export const metresBetween = ([x, , z], [otherX, , otherZ]) => Math.hypot(x - otherX, z - otherZ);

/** Waits until the avatar is this far from where it was before `start`. */
export async function moves(page, start, metres = 1) {
  const { position } = await state(page);
  await start();
  await until(async () => metresBetween((await state(page)).position, position) > metres);
}

/** Holds a key until the avatar has gone this far. */
export async function walk(page, key = "KeyW", metres = 1) {
  await moves(page, () => page.keyboard.down(key), metres);
  await page.keyboard.up(key);
}

/** Waits until the models in view have arrived, and the avatar has landed. Then nothing moves under the cursor. */
export async function settled(page) {
  await until(async () => {
    const before = await sight(page);
    await drawn(page);
    const now = await sight(page);
    return now.isLoaded && String(now.eye) === String(before.eye);
  });
}

/** Where on the screen an entity is, or a point of the world. */
export async function onScreen(page, target) {
  await settled(page);
  if (typeof target === "string") return (await entity(page, target)).screen;
  return page.evaluate((point) => window.dee.project(...point), target);
}

export const clickOn = async (page, target) => page.mouse.click(...(await onScreen(page, target)));
export const tapOn = async (page, target) => page.touchscreen.tap(...(await onScreen(page, target)));

/** Playwright can only tap. Each call gives the points of the fingers that are down, in the order that they landed. */
export async function fingersOf(page) {
  const session = await page.context().newCDPSession(page);
  const send = (type, points, firstId = 0) =>
    session.send("Input.dispatchTouchEvent", {
      type,
      touchPoints: points.map(([x, y], index) => ({ x, y, id: firstId + index })),
    });
  return {
    land: (...points) => send("touchStart", points),
    slide: (...points) => send("touchMove", points),
    liftSecond: (point) => send("touchEnd", [point], 1),
    lift: () => send("touchEnd", []),
  };
}

export async function middleOf(locator) {
  const box = await locator.boundingBox();
  return [box.x + box.width / 2, box.y + box.height / 2];
}

/** The names of the buttons that are too small for a finger, or not wholly on the screen. */
export const awkwardButtons = (page) =>
  page.getByRole("button").evaluateAll((buttons) =>
    buttons
      .filter((it) => {
        const { left, top, right, bottom } = it.getBoundingClientRect();
        return (
          left < 0 ||
          top < 0 ||
          right > innerWidth ||
          bottom > innerHeight ||
          Math.min(right - left, bottom - top) < 43.5
        );
      })
      .map((it) => it.ariaLabel ?? it.textContent),
  );

/** Whether a Lua expression holds in the rules, where `me` is this player's avatar. It waits until it does. */
export const comesTrue = (world, name, expression) =>
  until(() => world.lua(`(function(me) return ${expression} end)(dee.player(${JSON.stringify(name)}))`));
