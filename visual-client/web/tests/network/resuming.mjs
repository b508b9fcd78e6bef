// Losing the connection in each way that a player can, and getting back to the same avatar.

import assert from "node:assert/strict";
import { cp, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join as joinPath } from "node:path";
import { after } from "node:test";
import { gunzipSync } from "node:zlib";
import { comesTrue, joined, metresBetween, play, sees, state, TRANSPORTS, until, walk } from "../harness.mjs";
import { Relay } from "./relay.mjs";

const gatewayOf = async (world) => (await world.dee("status")).nodes.find(({ role }) => role === "gateway");

/** Kills the gateway with no warning, and waits for the one that replaces it. */
async function killGateway(world) {
  const { pid } = await gatewayOf(world);
  process.kill(pid, "SIGKILL");
  await until(async () => ![pid, undefined].includes((await gatewayOf(world))?.pid));
}

/** Each starts once the rules have run a verb whose reply the page will never get on that connection. */
const DISRUPTIONS = {
  "a killed gateway": ({ world }) => killGateway(world),
  "a changed network": ({ relay }) => relay.changeNetwork(),
  "a reload": ({ page }) => page.reload(),
  async "a frozen tab"({ world, page }) {
    const tab = await page.context().newCDPSession(page);
    await tab.send("Debugger.enable");
    await Promise.all([new Promise((paused) => tab.once("Debugger.paused", paused)), tab.send("Debugger.pause")]);
    await until(async () => (await gatewayOf(world)).players === 0);
    await tab.detach();
  },
};

for (const transport of TRANSPORTS) {
  const relay = await Relay.start();
  play(
    `a player resumes over ${transport}, with the same avatar and no verb repeated`,
    { game: "yard", args: relay.args },
    async ({ world, join, context }) => {
      await relay.leadTo(world, context);
      const page = await join("ada", { transport, url: relay.url });
      await walk(page, "KeyA", 2);
      const { id } = await world.dee("inspect", "ada");
      const spawn = [16, 1, 20];
      let steps = 0;
      const count = async () => {
        await page.keyboard.press("k");
        await comesTrue(world, "ada", `me.counted >= ${++steps}`);
      };

      for (const [name, disrupt] of Object.entries(DISRUPTIONS)) {
        await context.test(`after ${name}`, async () => {
          relay.dropReplies();
          await count();
          await disrupt({ world, page, relay });
          // Only a new connection can bring this.
          await until(async () => {
            await world.lua(`dee.player("ada"):tell("back after ${name}")`);
            return (await page.getByText(`back after ${name}`).count()) > 0;
          });
          await joined(page);
          // Verbs run in order, so a repeat of the last would have run before this one.
          await count();
          await sees(page, `That makes ${steps}.`);
          assert.equal(await world.lua('dee.player("ada").counted'), steps);
          assert.equal((await world.dee("inspect", "ada")).id, id);
          assert.equal((await state(page)).transport, transport);
          assert.ok(metresBetween((await state(page)).position, spawn) > 1.5);
          await walk(page, "KeyA", 0.3);
        });
      }
    },
  );
}

const blocked = await Relay.start();
play(
  "the page uses a WebSocket while UDP is blocked, and follows a change of port when it is not",
  { game: "yard", args: blocked.args },
  async ({ world, join, open, context }) => {
    await blocked.leadTo(world, context);
    blocked.loss = 1;
    const page = await join("ada");
    await walk(page);
    assert.equal((await state(page)).transport, "websocket");
    await until(async () => blocked.packets > 0);
    await page.close();

    blocked.loss = 0;
    const again = await open({ name: "ada", transport: "webtransport" }, { beside: page });
    await joined(again);
    blocked.changePorts();
    await again.keyboard.press("k");
    await sees(again, "That makes 1.");
    await walk(again);
  },
);

const bundle = await mkdtemp(joinPath(tmpdir(), "dee-page-"));
after(() => rm(bundle, { recursive: true }));
await cp(process.env.DEE_DEV_PAGE ?? new URL("../../dist", import.meta.url), bundle, { recursive: true });

/** Makes the bundle look like another release's. */
async function restamp(stamp) {
  const path = (name) => joinPath(bundle, name);
  const before = (await readFile(path("stamp"), "utf8")).trim();
  const index = await readFile(path("index.html.gz")).then(gunzipSync, () => readFile(path("index.html")));
  await writeFile(path("index.html"), index.toString().replace(before, stamp));
  for (const name of ["index.html.gz", "index.html.br"]) await rm(path(name), { force: true });
  await writeFile(path("stamp"), stamp);
}

play(
  "the page reloads itself after an upgrade",
  { game: "yard", args: ["--dev-page", bundle] },
  async ({ world, join }) => {
    const page = await join("ada");
    const { id } = await world.dee("inspect", "ada");
    await restamp("upgraded");
    await killGateway(world);
    await page.locator('meta[name="build"][content="upgraded"]').waitFor({ state: "attached" });
    await joined(page);
    await walk(page);
    assert.equal((await world.dee("inspect", "ada")).id, id);
  },
);
