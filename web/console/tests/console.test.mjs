// The console in Chromium, against a real world with a bot in it.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { startWorld, until } from "./world.mjs";

const PATIENCE = 90_000;
const PASSWORD = "correct horse";
const trouble = [];
let world;
let browser;

async function post(path, body, token) {
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  return (await fetch(world.origin + path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

/** A fresh tab at a view, signed in by the link that `dee run` printed unless another is given. */
async function open(view, link = world.link) {
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE / 2);
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("dialog", (dialog) => trouble.push(dialog.message()));
  page.on("request", (request) => /^(blob:)?http:\/\/127/.test(request.url()) || trouble.push(request.url()));
  await page.goto(link);
  if (view) await page.getByRole("link", { name: view, exact: true }).click();
  return page;
}

function browse(name, view, body) {
  test(name, { timeout: PATIENCE }, async () => {
    const page = await open(view, view ? world.link : `${world.origin}/console`);
    await body(page).finally(() => page.close());
    assert.deepEqual(trouble.splice(0), []);
  });
}

const press = (within, name) => within.getByRole("button", { name, exact: true }).first().click();
const sees = (page, text) => page.getByText(text).first().waitFor();

async function append(page, lua) {
  await page.getByLabel("rules/runner.lua").click();
  await page.keyboard.press("Control+End");
  await page.keyboard.insertText(lua);
}

before(async () => {
  world = await startWorld();
  world.start("bots", "--count", "1");
  browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
  await until(async () => (await world.dee("status")).players === 1);
});

after(async () => {
  await browser?.close();
  await world?.stop();
});

browse("signing in takes the right password, and shows only what the role allows", null, async (page) => {
  await post("/api/accounts", { name: "mo", password: PASSWORD });
  const token = new URL(world.link).hash.replace("#token=", "");
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  await fetch(`${world.origin}/api/accounts/mo/role`, { method: "PUT", headers, body: '{"role":"moderator"}' });
  await page.getByLabel("Name").fill("mo");
  for (const password of ["wrong horse", PASSWORD]) {
    await page.getByLabel("Password").fill(password);
    await press(page, "Sign in");
    if (password !== PASSWORD) await page.locator(".problem").waitFor();
  }
  await sees(page, "bot1");
  assert.deepEqual(await page.locator("nav a").allTextContents(), ["Players"]);
});

browse("a tuned value changes what a bot does, and can be exported", "Balance", async (page) => {
  const speed = async () => Math.hypot(...(await world.dee("inspect", "bot1")).body.velocity);
  await until(async () => Math.abs((await speed()) - 4) < 0.1);
  await page.getByLabel("Runner.pace slider").fill("1.5");
  await until(async () => Math.abs((await speed()) - 1.5) < 0.1);
  await page.getByRole("img", { name: "Runner.pace over time" }).locator(".version").last().waitFor();

  await press(page, "Sheets");
  await page.getByLabel("races.sprint.metres").fill("60");
  await page.keyboard.press("Enter");
  await until(async () => (await world.dee("eval", "dee.data.races.sprint.metres")) === 60);

  await press(page, "Export");
  const saved = page.waitForEvent("download");
  await press(page.getByRole("row", { name: "rules/runner.lua" }), "Download");
  assert.match(await readFile(await (await saved).path(), "utf8"), /pace = \{ default = 1\.5,/);
});

browse("a broken rule is shown at its line, and a mended one is applied and rolled back", "Rules", async (page) => {
  const { content_version } = await world.dee("status");
  await append(page, "function Runner:greet() return 'hi' ned");
  await press(page, "Apply");
  await sees(page, "It does not load, so nothing has changed.");
  await page.locator(".cm-lintRange-error").first().waitFor();
  assert.equal((await world.dee("status")).content_version, content_version);

  await page.getByLabel("rules/runner.lua").press("Control+End");
  for (const _ of "ned") await page.keyboard.press("Backspace");
  await page.keyboard.insertText("end");
  await press(page, "Dry run");
  await sees(page, "It would load");
  await press(page, "Apply");
  await sees(page, `Version ${content_version + 1} is live.`);
  assert.equal(await world.dee("eval", "dee.player('bot1'):greet()"), "hi");

  await press(page.getByRole("row", { name: `v${content_version + 1}` }), "Diff");
  await page.locator(".diff .added", { hasText: "greet" }).waitFor();
  await press(page.getByRole("row", { name: `v${content_version} ` }), "Roll back to this");
  await press(page, "Confirm");
  await sees(page, `v${content_version + 2} live`);
  await assert.rejects(world.dee("eval", "dee.player('bot1'):greet()"), /greet/);
});

browse("typing faster than the page is drawn loses nothing", "Rules", async (page) => {
  const comment = "-- the quick brown fox jumps over the lazy dog";
  await append(page, "");
  await page.keyboard.type(comment);
  assert.equal(await page.locator(".cm-line").last().textContent(), comment);
  await press(page, "Discard");
  await page.getByText(comment).waitFor({ state: "detached" });
});

browse("a stale edit is refused, and not merged over someone else's", "Rules", async (page) => {
  await append(page, "-- mine");
  const other = await open("Rules");
  await append(other, "-- theirs\n");
  await press(other, "Apply");
  await sees(other, /is live\./);
  await other.close();
  await press(page, "Apply");
  await page.locator(".verdict.bad", { hasText: "rules/runner.lua" }).waitFor();
  await press(page, "Discard");
  await sees(page, "-- theirs");
});

browse("a zone that is clicked on the map is moved to another node", "Map", async (page) => {
  const holder = async () => (await world.dee("status")).nodes.find((node) => node.zones.includes("main:0:0")).name;
  const taker = (await holder()) === "dynamic-1" ? "dynamic-2" : "dynamic-1";
  await page
    .getByRole("button", { name: /^main:/ })
    .first()
    .waitFor();
  const { x, y, width, height } = await page.getByLabel("Map of main").boundingBox();
  await page.mouse.click(x + width / 2 + 100, y + height / 2 + 100);
  await sees(page, "Zone main:0:0");
  await press(page, "Move to");
  await page.getByLabel("node", { exact: true }).selectOption(taker);
  await press(page, "Confirm");
  await sees(page, "Move to: done");
  assert.equal(await holder(), taker);
});

browse("an entity is found, edited, traced and stepped through", "Inspector", async (page) => {
  await page.getByLabel("Name, type or #id").fill("bot1");
  await page.getByRole("link", { name: "bot1" }).click();
  await page.getByLabel("pace").fill("7");
  await page.keyboard.press("Enter");
  await until(async () => (await world.dee("inspect", "bot1")).fields.pace === 7);
  await press(page, "Trace");
  await page.getByRole("link", { name: "Step through" }).first().click();
  await press(page, "Step");
  await page.locator(".stepper dl > div", { hasText: /^pace7/ }).waitFor();
  await page.getByLabel("Lua", { exact: true }).fill("6 * 7");
  await page.keyboard.press("Enter");
  await page.locator(".transcript", { hasText: "42" }).waitFor();
});

browse("a player's name and chat are only ever text", "Players", async (page) => {
  const [name, line] = ["<script>alert(1)</script>", "=<img src=x onerror=alert(2)>"];
  const { token } = await post("/api/accounts", { name, password: PASSWORD });
  const me = await (await fetch(`${world.origin}/api/me`, { headers: { authorization: `Bearer ${token}` } })).json();
  await post(me.forms.find((form) => form.name === "say").href, { text: line }, token);
  await sees(page, line);
  await press(page.getByRole("row", { name }).first(), "Mute");
  await page.getByLabel("seconds").fill("60");
  await press(page, "Confirm");
  await sees(page, "muted");
  for (const view of ["Inspector", "Cluster"]) {
    await page.getByRole("link", { name: view, exact: true }).click();
    await sees(page, name);
  }
});
