// The parts that need no server, on made-up time.

import assert from "node:assert/strict";
import { test } from "node:test";
import { guestToken } from "../lib/credential.js";
import { Heartbeat } from "../lib/heartbeat.js";
import { race } from "../lib/transport/race.js";

/** Ticks until the connection is given up, and returns when that was and how many pings went out. */
function untilSilent(heartbeat, fromMs) {
  let [nowMs, pings] = [fromMs, 0];
  while (!heartbeat.isSilent) {
    nowMs += 10;
    if (heartbeat.tick(nowMs) !== undefined) pings++;
  }
  return [nowMs - fromMs, pings];
}

test("silence ends a connection, sooner where pings can be lost and after a sleep", () => {
  assert.deepEqual(untilSilent(new Heartbeat(0, true), 0), [10_000, 10]);
  assert.deepEqual(untilSilent(new Heartbeat(0, false), 0), [3000, 20]);

  const slept = new Heartbeat(0, true);
  slept.tick(3_600_000);
  assert.equal(slept.isSilent, false);
  assert.equal(untilSilent(slept, 3_600_000)[0], 2000);
});

test("inputs are held back from a reliable path while a ping is overdue", () => {
  for (const isReliable of [true, false]) {
    const heartbeat = new Heartbeat(0, isReliable);
    heartbeat.answered(heartbeat.tick(0), 100);
    assert.equal(heartbeat.roundTripMs, 100);
    const late = heartbeat.tick(1000);
    assert.deepEqual([heartbeat.isStalled(1600), heartbeat.isStalled(1800)], [false, isReliable]);
    heartbeat.answered(late, 1900);
    assert.equal(heartbeat.isStalled(1900), false);
  }
});

test("a fallback begins when the first choice fails or is slow, and the loser is closed", async (context) => {
  context.mock.timers.enable({ apis: ["setTimeout"] });
  const start = () => {
    const begun = [];
    const attempt = (signal) => new Promise((open, fail) => begun.push({ signal, open, fail }));
    return [begun, race([attempt, attempt], 300, new AbortController().signal)];
  };

  let [begun, winner] = start();
  begun[0].open("first");
  assert.equal(await winner, "first");
  context.mock.timers.tick(300);
  assert.equal(begun.length, 1);

  [begun, winner] = start();
  context.mock.timers.tick(300);
  begun[1].open("second");
  assert.deepEqual([await winner, begun[0].signal.aborted], ["second", true]);
  await new Promise((close) => begun[0].open({ close }));

  [begun, winner] = start();
  begun[0].fail(new Error("no UDP"));
  await null;
  begun[1].fail(new Error("no TCP"));
  await assert.rejects(winner, { message: "no UDP; no TCP" });
});

test("each server has its own guest token, which lasts for the page where storage throws", (context) => {
  const stored = new Map();
  const storage = { getItem: (key) => stored.get(key), setItem: (key, value) => stored.set(key, value) };
  Object.defineProperty(globalThis, "localStorage", { value: storage, configurable: true });
  context.after(() => delete globalThis.localStorage);
  const tokenFor = (url) => guestToken(new URL(url));

  const token = tokenFor("https://one.example/?name=ada");
  assert.deepEqual([...stored.values()], [token]);
  assert.equal(tokenFor("https://one.example/"), token);
  assert.notEqual(tokenFor("https://one.example/other/"), token);
  assert.notEqual(tokenFor("https://two.example/"), token);

  storage.setItem = () => assert.fail("storage is full");
  assert.equal(tokenFor("https://three.example/"), tokenFor("https://three.example/"));
});
