import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { join } from "dee-sdk";
import { startWorld, until } from "./world.mjs";

let world;
before(async () => {
  world = await startWorld({ source: new URL("../../tests/shore", import.meta.url) });
});
after(() => world.stop());

async function visit(context, name) {
  const player = await join({ url: world.url, name });
  context.after(() => player.leave());
  return [player, () => player.entity(player.avatar)];
}

test("the land, the hour and the weather can be read", async (context) => {
  const [ada] = await visit(context, "ada");
  const field = await until(() => ada.land(0, 0));
  assert.deepEqual([field.height.toFixed(1), field.normal[1], ada.world.seaLevel], ["2.0", 1, 0]);
  assert.equal(ada.land(0, -50).height, -6);
  const { hour, weather } = ada.situation();
  assert.deepEqual([Math.floor(hour), weather.rain], [14, 0.2]);
});

test("modes are held, and a held verb is aimed and timed", async (context) => {
  const [bea, me] = await visit(context, "bea");
  assert.deepEqual([bea.setMode("soar", true), bea.setMode("burrow", true)], [true, false]);
  bea.move(0, 0, 1);
  await until(() => me().position[1] > 6 && me().fields.doing.soar);
  assert.deepEqual(bea.posture(bea.avatar).modes, ["soar"]);
  bea.move(0, 0);
  bea.setMode("soar", false);
  await until(() => me().position[1] < 3);

  bea.aim([5, 0, 0]);
  bea.charge(bea.avatar, "shoot");
  await setTimeout(400);
  assert.deepEqual(await bea.call(bea.avatar, "shoot"), { ok: true });
  await until(() => me().fields.held > 0.1 && me().fields.eastward === 1);
  assert.throws(() => bea.aim([1, Number.NaN, 0]), TypeError);
});

test("a cart is steered and driven to a place", async (context) => {
  const [cy, me] = await visit(context, "cyd");
  const cart = await until(() => cy.entities("cart")[0]);
  assert.deepEqual([cart.body, await cy.call(cart, "board")], ["vehicle", { ok: true }]);
  await until(() => cy.situation().steering === cart.id && cy.posture(cy.avatar).seat === "driver");
  cy.steer({ throttle: 1 });
  await until(() => me().position[0] < -8);
  assert.equal(await cy.headFor([-25, 2, 15]), true);
  assert.ok(Math.hypot(me().position[0] + 25, me().position[2] - 15) < 4);
});

test("a walker heads into the sea, and dives", async (context) => {
  const [dot, me] = await visit(context, "dot");
  dot.setMode("sprint", true);
  assert.equal(await dot.headFor([0, 0, -22]), true);
  assert.equal(dot.situation().swimming, true);
  dot.move(0, 0, -1);
  await until(() => me().position[1] < -1.2);
});
