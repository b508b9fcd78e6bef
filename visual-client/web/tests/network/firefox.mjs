// The page in Firefox. It has a window, because without one Firefox has no WebGL on a machine with no GPU.

import assert from "node:assert/strict";
import { test } from "node:test";
import puppeteer from "puppeteer-core";
import { joined, startWorld, state, TIMEOUT_MS, TRANSPORTS, until, walk } from "../harness.mjs";
import { startDisplay } from "./display.mjs";

test("a player joins and walks in Firefox", { timeout: 4 * TIMEOUT_MS }, async (context) => {
  const [world, display] = await Promise.all([startWorld("keep"), startDisplay()]);
  let browser;
  context.after(async () => {
    await browser?.close();
    await Promise.all([world.stop(), display.stop()]);
  });
  browser = await puppeteer.launch({
    browser: "firefox",
    executablePath: "/usr/bin/firefox-esr",
    headless: false,
    env: display.env,
    defaultViewport: { width: 640, height: 360 },
    extraPrefsFirefox: { "webgl.force-enabled": true },
    timeout: TIMEOUT_MS,
  });
  const [page] = await browser.pages();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));

  for (const transport of TRANSPORTS) {
    await context.test(`over ${transport}`, async () => {
      await page.goto(`${world.web}?name=${transport}&transport=${transport}`);
      await joined(page);
      assert.equal((await state(page)).transport, transport);
      const start = (await world.dee("inspect", transport)).body.position;
      await walk(page, "s", 2);
      await until(async () => (await world.dee("inspect", transport)).body.position[2] > start[2] + 1);

      await world.lua(`dee.account(dee.player("${transport}")):kick("closing time")`);
      await until(() => page.evaluate(() => document.body.textContent.includes("Closing time")));
      assert.deepEqual(errors, []);
    });
  }
});
