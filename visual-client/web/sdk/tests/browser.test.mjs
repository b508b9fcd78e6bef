// The SDK in Chromium, on a page from another origin than the world's.

import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { startWorld, until } from "./world.mjs";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };

let [site, origin, world, browser] = [];
before(async () => {
  site = createServer(async ({ url }, response) => {
    const { pathname } = new URL(url, origin);
    const body =
      pathname === "/blank.html" ? "" : await readFile(new URL(`..${pathname}`, import.meta.url)).catch(() => null);
    response.writeHead(body === null ? 404 : 200, { "content-type": TYPES[extname(pathname)] ?? "" }).end(body);
  });
  await once(site.listen(0, "127.0.0.1"), "listening");
  origin = `http://127.0.0.1:${site.address().port}`;
  const source = new URL("../../../../content/games/keep", import.meta.url);
  world = await startWorld({ source, args: ["--allow-origin", origin] });
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
});
after(() => Promise.all([browser?.close(), world?.stop(), site.close()]));

async function open(context, path = "/blank.html") {
  const [page, errors] = [await browser.newPage({ viewport: { width: 680, height: 600 } }), []];
  page.on("pageerror", (error) => errors.push(error));
  context.after(() => page.close().then(() => assert.deepEqual(errors, [])));
  await page.goto(origin + path);
  return page;
}

/** Joins as `window.player`, and returns the avatar and the transport. */
function joinIn(page, options) {
  const join = async (options) => {
    window.player = await (await import("/lib/index.js")).join(options);
    return { avatar: player.avatar, transport: player.transport };
  };
  return page.evaluate(join, { url: world.url, ...options });
}

async function walk(page) {
  const z = () => page.evaluate(() => player.entity(player.avatar)?.position[2]);
  const startZ = await until(z);
  await page.evaluate(() => player.move(0, 1));
  await until(async () => (await z()) > startZ + 1);
  await page.evaluate(() => player.move(0, 0));
  assert.deepEqual(await page.evaluate(() => player.call(player.avatar, "say", { text: "Hello" })), { ok: true });
}

for (const transport of ["webtransport", "websocket"]) {
  test(`over ${transport}, a reload and a killed gateway resume the guest, and a kick ends it`, async (context) => {
    const [page, name] = [await open(context), `ada_${transport}`];
    const first = await joinIn(page, { name, transport });
    assert.equal(first.transport, transport);
    await walk(page);
    await until(() => page.evaluate(() => player.stats().roundTripMs > 0));

    await page.reload();
    assert.deepEqual(await joinIn(page, { name, transport }), first);
    await page.evaluate(() => {
      window.states = [];
      player.on("state", (state) => states.push(state));
      window.ended = new Promise((resolve) => player.on("end", ({ code, message }) => resolve({ code, message })));
    });
    await world.killGateway();
    await until(() => page.evaluate(() => states.includes("connected")));
    assert.equal(await page.evaluate(() => player.avatar), first.avatar);
    await walk(page);

    await world.dee("eval", `dee.account(dee.player("${name}")):kick("Go home.")`);
    const { code, message } = await page.evaluate(() => ended);
    assert.deepEqual([code, message.includes("Go home.")], ["refused", true]);
  });
}

test("a UDP port that never answers is tried first, and then a WebSocket", async (context) => {
  const [page, silent] = [await open(context), createSocket("udp4")];
  await once(silent.bind(0, "127.0.0.1"), "listening");
  context.after(() => silent.close());
  await page.addInitScript((port) => {
    window.WebTransport = class extends WebTransport {
      constructor(_, options) {
        super(`https://127.0.0.1:${port}/`, options);
      }
    };
  }, silent.address().port);
  await page.reload();
  const [, { transport }] = await Promise.all([once(silent, "message"), joinIn(page, { name: "bea" })]);
  assert.equal(transport, "websocket");
});

test("a hidden tab plays on its worker's timer alone, with all storage forbidden", async (context) => {
  const page = await open(context);
  await page.evaluate(() => {
    const forbidden = {
      get() {
        throw new DOMException("forbidden", "SecurityError");
      },
    };
    Object.defineProperties(window, { localStorage: forbidden, indexedDB: forbidden, setInterval: { value: () => 0 } });
    Object.defineProperty(document, "hidden", { value: true });
  });
  await joinIn(page, { name: "cy" });
  await walk(page);
  assert.ok((await page.evaluate(async () => (await player.asset("bell.wav")).length)) > 0);
});

test("an asset is not downloaded again on the next visit", async (context) => {
  const page = await open(context);
  const fetchMusic = async () => {
    const before = player.stats().receivedBytes;
    const { length } = await player.asset("music.wav");
    return player.stats().receivedBytes - before >= length;
  };
  await joinIn(page, { name: "dot" });
  assert.equal(await page.evaluate(fetchMusic), true);
  assert.equal(await page.evaluate(fetchMusic), false);
  await page.reload();
  await joinIn(page, { name: "dot" });
  assert.equal(await page.evaluate(fetchMusic), false);
});

test("a full cache removes what was used longest ago", async (context) => {
  const kept = await (await open(context)).evaluate(async () => {
    const cache = new (await import("/lib/index.js")).IndexedDbCache(25);
    let nowMs = 0;
    Date.now = () => nowMs++;
    for (const hash of ["a", "b"]) await cache.write(hash, new Uint8Array(10));
    await cache.read("a");
    await cache.write("c", new Uint8Array(10));
    await cache.write("huge", new Uint8Array(26));
    return Promise.all(["a", "b", "c", "huge"].map(async (hash) => (await cache.read(hash)) !== undefined));
  });
  assert.deepEqual(kept, [true, false, true, false]);
});

test("the example plays the keep on a canvas", async (context) => {
  const page = await open(context, `/example/index.html?${new URLSearchParams({ url: world.url, name: "eve" })}`);
  await page.getByText("Welcome to the Keep").waitFor();
  const z = async () => Number((await page.textContent("pre")).match(/eve at \S+, (\S+)/)?.[1]);
  const startZ = await z();
  await page.keyboard.down("s");
  await until(async () => (await z()) > startZ + 1);
  await page.keyboard.up("s");
  const centre = () => [...document.querySelector("canvas").getContext("2d").getImageData(320, 200, 1, 1).data];
  assert.deepEqual(await page.evaluate(centre), [255, 255, 255, 255]);
});
