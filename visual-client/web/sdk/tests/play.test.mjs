import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { cp, readFile } from "node:fs/promises";
import { after, before, test } from "node:test";
import { join } from "dee-sdk";
import { record, startWorld, until } from "./world.mjs";

const SOUND = new URL("../../../../content/games/keep/assets/bell.wav", import.meta.url);
const PASSWORD = "correct horse";

let world;
before(async () => {
  world = await startWorld({ prepare: (game) => cp(SOUND, `${game}/assets/bell.wav`) });
});
after(() => world.stop());

async function visit(context, name, options) {
  const player = await join({ url: world.url, name, ...options });
  context.after(() => player.leave());
  return player;
}

const counterOf = (player) => until(() => player.entities("Counter")[0]);

test("a guest joins, and misses nothing that came before its listeners", async (context) => {
  const ada = await visit(context, "ada");
  const [notices, entered] = [record(ada, "notice"), record(ada, "enter")];
  assert.deepEqual([ada.state, ada.transport, ada.world.game], ["connected", "websocket", "Yard"]);
  assert.deepEqual(ada.entity(ada.avatar).fields, { tally: 0, diary: "dear diary" });
  await until(() => notices.includes("Welcome to the yard."));
  const { id: _, ...counter } = await until(() => entered.find((entity) => entity.type === "counter"));
  assert.deepEqual(
    { ...counter, yaw: Math.abs(counter.yaw) },
    {
      type: "counter",
      label: "Oak counter",
      fields: { kept: {} },
      position: [2, 0.5, 0],
      yaw: 0,
      size: [1, 1, 2],
      body: "fixed",
      color: "#a06030",
      model: null,
    },
  );
  await until(() => ada.stats().roundTripMs > 0 && ada.stats().sentBytes > 0 && ada.stats().receivedBytes > 0);
});

test("players see each other walk, jump, change, speak and leave", async (context) => {
  const [bea, cy] = [await visit(context, "bea"), await visit(context, "cy")];
  const [changes, chat, signals, left] = ["change", "chat", "signal", "leave"].map((name) => record(cy, name));
  const seen = () => cy.entity(bea.avatar);
  assert.deepEqual((await until(seen)).fields, { tally: 0 });

  bea.move(-1, 0);
  await until(() => seen().position[0] < -4);
  bea.move(0, 0);
  await until(() => Math.abs(seen().position[0] - bea.entity(bea.avatar).position[0]) < 0.05);
  await until(() => {
    bea.jump();
    return seen().position[1] > 1.3;
  });

  assert.deepEqual(await bea.call(bea.avatar, "count"), { ok: true });
  await until(() => changes.some((entity) => entity.id === bea.avatar && entity.fields.tally === 1));
  await bea.call(bea.avatar, "say", { text: "<b>héllo</b>" });
  assert.deepEqual(await until(() => chat[0]), { channel: null, from: "bea", text: "<b>héllo</b>" });
  assert.deepEqual([bea.emote("sulk"), bea.emote("wave"), bea.fire([0, 1, 0])], [false, true, false]);
  await until(() => signals.some((it) => it.kind === "emote" && it.name === "wave" && it.source === bea.avatar));
  await bea.call(bea.avatar, "arm");
  await until(() => bea.fire([0, 1, 0]));
  await until(() => signals.some((it) => it.kind === "shot" && it.name === "pebble"));

  const ends = record(bea, "end");
  await bea.leave();
  assert.deepEqual([bea.state, ends[0].code], ["ended", "left"]);
  await assert.rejects(bea.call(bea.avatar, "count"), { code: "left" });
  await until(() => left.includes(bea.avatar));
});

test("verbs take typed arguments, and refusals give their reasons", async (context) => {
  const dot = await visit(context, "dot");
  const counter = await counterOf(dot);
  const notes = { list: [1, 2.5, "three"], nested: { yes: true }, friend: { id: dot.avatar } };
  assert.deepEqual(await dot.call(counter, "keep", { spot: [1, 2, 3], who: dot.avatar, notes }), { ok: true });
  await until(() => dot.entity(counter).fields.kept.across);
  assert.deepEqual(dot.entity(counter).fields.kept, { across: 1, spot: [1, 2, 3], who: { id: dot.avatar }, notes });

  assert.deepEqual(await dot.call(counter, "rob"), { ok: false, reason: "It is locked." });
  assert.equal((await dot.menu(counter)).find((entry) => entry.verb === "rob").refusal, "It is locked.");
  const [count] = dot.verbs(counter).find((verb) => verb.name === "buy").args;
  assert.deepEqual([count.name, count.kind, count.max, count.default], ["count", "integer", 5, null]);
  assert.match((await dot.call(counter, "buy", { count: 9 })).reason, /count/);

  await dot.call(dot.avatar, "rest");
  assert.deepEqual(await dot.cancel(), { ok: true });
});

test("a malformed call fails alone, and play goes on", async (context) => {
  const eve = await visit(context, "eve");
  const counter = await counterOf(eve);
  const deep = Array.from({ length: 100 }).reduce((inner) => [inner], 0);
  await assert.rejects(eve.call(counter, "keep", { notes: deep }), /`notes` is nested more than/);
  await assert.rejects(eve.call(undefined, "count"), /expected an entity or its id/);
  await assert.rejects(eve.call(counter, 7), /expected a string/);
  assert.throws(() => eve.move(Number.NaN, 0), /cannot move/);
  assert.match((await eve.call(eve.avatar, "say", { text: "a".repeat(20_000) })).reason, /over the limit/);
  assert.deepEqual(await eve.call(eve.avatar, "count"), { ok: true });
});

test("dialogues are answered, and panels' buttons are pressed", async (context) => {
  const fay = await visit(context, "fay");
  const [counter, dialogs, notices, held] = [
    await counterOf(fay),
    ...["dialog", "notice", "held"].map((it) => record(fay, it)),
  ];
  await fay.call(counter, "talk");
  assert.deepEqual(await until(() => dialogs[0]), { title: "Counter", text: "Tea?", choices: ["Yes", "No"] });
  assert.deepEqual(await fay.choose("Yes"), { ok: true });
  await until(() => notices.includes("You said Yes to counter.") && !fay.dialog);

  await fay.call(counter, "browse");
  const { rows } = await until(() => fay.panel);
  assert.deepEqual(await fay.press(rows[0].buttons[0]), { ok: true });
  const [cup] = await until(() => held.find((all) => all.length === 2));
  assert.deepEqual([cup.type, cup.holder, cup.fields], ["cup", fay.avatar, { full: true }]);
  fay.closePanel();
  assert.equal(fay.panel, undefined);
});

test("an asset is downloaded once, and a spoilt or failing cache costs only a download", async (context) => {
  const bytes = new Uint8Array(await readFile(SOUND));
  const [stored, hash] = [new Map(), createHash("sha256").update(bytes).digest("hex")];
  let writes = 0;
  const cache = { read: async (key) => stored.get(key), write: async (key, it) => stored.set(key, it) && writes++ };
  const gus = await visit(context, "gus", { cache });
  assert.deepEqual(await Promise.all([gus.asset("bell.wav"), gus.asset("bell.wav")]), [bytes, bytes]);
  assert.deepEqual([await gus.asset("bell.wav"), stored.get(hash), writes], [bytes, bytes, 1]);

  stored.get(hash)[100] ^= 1;
  assert.deepEqual([await gus.asset("bell.wav"), stored.get(hash), writes], [bytes, bytes, 2]);
  cache.read = cache.write = () => Promise.reject(new Error("the disk is full"));
  assert.deepEqual(await gus.asset("bell.wav"), bytes);
  await assert.rejects(gus.asset("gong.wav"), { code: "asset", message: /no asset named "gong.wav"/ });
});

test("a guest's name is its own, and signing up keeps its avatar", async (context) => {
  const guest = await visit(context, "hal");
  await guest.leave();
  const as = (credential) => visit(context, "hal", { credential });
  await assert.rejects(as({ kind: "guest", guestToken: "0".repeat(64) }), { code: "refused" });

  const member = await as({ kind: "signUp", password: PASSWORD });
  const [tokens, ends] = [record(member, "token"), record(member, "end")];
  const { token, expires } = await until(() => tokens[0]);
  assert.ok(expires > new Date());
  await assert.rejects(as({ kind: "password", password: "wrong horse" }), { code: "refused" });
  const others = [await as({ kind: "token", token }), await as({ kind: "password", password: PASSWORD })];
  assert.deepEqual(
    [member, ...others].map((it) => it.avatar),
    Array(3).fill(guest.avatar),
  );
  assert.equal((await until(() => ends[0])).code, "refused");
});
