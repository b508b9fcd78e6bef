// A browser player and a player in the real `dee-client`, both on a poor network.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { DEE } from "../../../../world-manager/api/console/tests/world.mjs";
import { button, comesTrue, dialog, entity, joined, play, sees, stats, until } from "../harness.mjs";
import { startDisplay, stop } from "./display.mjs";
import { Relay } from "./relay.mjs";

const MAX_CORRECTION_M = 0.01;
/** The zones on each side of the valley's road, where x is 0. */
const NODES = { east: ["main:0:1", "dynamic-1"], west: ["main:-1:1", "dynamic-2"] };

/** Moving a player would count as a correction, so each starts where it is needed. */
async function spawnAt(world, position) {
  const text = await world.read("game.toml");
  await world.write("game.toml", text.replace(/^spawn = .*/m, `spawn = [${position}]`));
}

async function startNativeClient(world, relay, context) {
  const display = await startDisplay();
  const options = ["--name", "bo", "--data", world.data, "--", "--size", "480x360", "--quality", "lowest"];
  const env = { ...display.env, HOME: world.data, RUST_LOG: "dee_connection=debug" };
  const client = spawn(DEE, ["play", relay.udpAddress, ...options], { env, stdio: ["ignore", "ignore", "pipe"] });
  const native = { ...display, log: "" };
  client.stderr.on("data", (text) => {
    native.log += text;
  });
  context.after(async () => {
    await stop(client);
    await display.stop();
  });
  await display.shows("The Keep");
  return native;
}

/** Holds a key until the player's body is on the node of that side, and clear of the border. */
async function cross(world, name, side, { down, up }) {
  const body = async () => (await world.dee("inspect", name)).body;
  const [, node] = NODES[side];
  assert.notEqual((await body()).node, node);
  const key = side === "west" ? "a" : "d";
  await down(key);
  await until(async () => {
    const now = await body();
    return now.node === node && Math.abs(now.position[0]) > 2;
  });
  await up(key);
  await until(async () => (await body()).asleep);
  return (await body()).position;
}

const relay = await Relay.start();
play(
  "a browser player and a native one trade and cross a border, at a round trip of 150 ms and 5% loss",
  { game: "keep", args: [...relay.args, "--dynamic", "2"] },
  async ({ world, join, context }) => {
    await relay.leadTo(world, context);
    Object.assign(relay, { delayMs: 75, loss: 0.05 });
    for (const [zone, node] of Object.values(NODES)) await world.dee("move-zone", zone, node);
    await spawnAt(world, [3, 1, 52]);
    const native = await startNativeClient(world, relay, context);
    await spawnAt(world, [4.2, 1, 53.2]);
    const page = await join("ada", { transport: "webtransport", url: relay.url });

    // The native client names its window for the open menu, which here is that of the nearest thing that it sees.
    await native.pressesUntil("e", "ada");
    await native.xdotool("key", "Escape");
    await native.shows("The Keep");

    await entity(page, "bo");
    await page.keyboard.press("e");
    await button(dialog(page, "bo"), "Trade").click();
    await native.pressesUntil("1", "Trade with ada");
    const table = dialog(page, "Trade with bo");
    await button(table, "Change").click();
    await page.keyboard.type("3\n");
    await sees(table, "3 coins");
    await button(table, "Agree").click();
    await sees(table, "You have agreed.");
    await native.xdotool("key", "Down", "Down", "Left");
    // An agreement is refused until the client has been shown the latest offer.
    await native.pressesUntil("Return", "The Keep");
    await comesTrue(world, "ada", 'me.coins == 7 and dee.player("bo").coins == 13');
    await sees(page, "The trade is done.");

    const nativeKeys = { down: (key) => native.xdotool("keydown", key), up: (key) => native.xdotool("keyup", key) };
    const pageKeys = { down: (key) => page.keyboard.down(key), up: (key) => page.keyboard.up(key) };
    const [x] = await cross(world, "bo", "west", nativeKeys);
    await until(async () => Math.abs((await entity(page, "bo")).position[0] - x) < 0.05);

    const checkPage = async () => {
      const { roundTripMs, corrections, largestCorrectionM } = await stats(page);
      context.diagnostic(`the page: ${roundTripMs.toFixed()} ms, ${corrections} corrections`);
      assert.ok(roundTripMs >= 145, `${roundTripMs} ms`);
      assert.ok(largestCorrectionM <= MAX_CORRECTION_M, `${largestCorrectionM} m`);
    };
    await cross(world, "ada", "west", pageKeys);
    await checkPage();

    // The client logs its corrections as its connection ends.
    await until(async () => {
      await world.lua('dee.account(dee.player("bo")):kick("closing time")');
      return native.log.includes("corrections");
    });
    const [line, largestM] = /\d+ corrections, of at most (\S+) m/.exec(native.log);
    context.diagnostic(`dee-client: ${line}`);
    assert.ok(Number(largestM) <= MAX_CORRECTION_M, line);

    // TCP hides losses from the page, so only the delay applies.
    await page.goto(`${relay.url}?name=ada&transport=websocket`);
    await joined(page);
    await cross(world, "ada", "east", pageKeys);
    await checkPage();
  },
);
