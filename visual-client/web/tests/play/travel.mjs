// Every way of getting about, by keyboard and by touch.

import assert from "node:assert/strict";
import {
  awkwardButtons,
  button,
  comesTrue,
  fingersOf,
  middleOf,
  moves,
  PHONE,
  play,
  sees,
  state,
  until,
  walk,
} from "../harness.mjs";

/** Within reach of the left thumb, and above the hotkeys. */
const THUMB = [70, PHONE.viewport.height * 0.65];
const BESIDE_CART = [-3, 3, 2];
const BESIDE_BOAT = [1, 0, -24];

const height = async (page) => (await state(page)).position[1];
const bring = (world, name, place) => world.lua(`dee.player("${name}").body:move_to({ at = { ${place} } })`);

play("a rambler sprints, shoots, drives, swims and sails by keyboard", { game: "shore", args: [] }, async (test) => {
  const [page, world] = [await test.join("kit"), test.world];
  await walk(page, "KeyS");
  await page.keyboard.down("Shift");
  await comesTrue(world, "kit", "me.doing.sprint");
  await page.keyboard.up("Shift");
  await comesTrue(world, "kit", "not me.doing.sprint");

  await page.mouse.move(600, 200);
  await page.mouse.down();
  await sees(page, /Shoot\s+0\.[3-9]|Shoot\s+[1-9]/);
  await page.mouse.up();
  await comesTrue(world, "kit", "me.held > 0.1 and me.eastward > 0.3");

  await bring(world, "kit", BESIDE_CART);
  await button(page, "Board").waitFor();
  await page.keyboard.press("KeyF");
  await sees(page, "steer");
  await walk(page, "KeyW", 5);
  assert.ok((await state(page)).position[0] < -7, "the cart faces west");
  await page.keyboard.press("KeyF");
  await comesTrue(world, "kit", 'me.seat == ""');

  await bring(world, "kit", BESIDE_BOAT);
  await sees(page, "dive");
  await page.keyboard.down("KeyC");
  await until(async () => (await height(page)) < -1.5);
  await page.keyboard.up("KeyC");
  await until(async () => (await height(page)) > -0.6);
  await button(page, "Board").click();
  await sees(page, "sail");
  await walk(page, "KeyW", 5);
  assert.ok((await state(page)).position[2] < -28);
});

play("a rambler sprints, shoots, drives, swims and sails by touch", { game: "shore", args: [] }, async (test) => {
  const [page, world] = [await test.join("pia", { device: PHONE }), test.world];
  const fingers = await fingersOf(page);
  const push = async (down, metres) => {
    await fingers.land(THUMB);
    await moves(page, () => fingers.slide([THUMB[0], THUMB[1] + down]), metres);
    await fingers.lift();
  };
  await button(page, "Sprint").tap();
  await comesTrue(world, "pia", "me.doing.sprint");
  await push(50, 2);

  await fingers.land(await middleOf(button(page, "Shoot")));
  await sees(page, /Shoot\s+0\.[3-9]|Shoot\s+[1-9]/);
  await fingers.lift();
  await comesTrue(world, "pia", "me.held > 0.1");

  await bring(world, "pia", BESIDE_CART);
  await button(page, "Board").tap();
  await button(page, "Jump").waitFor({ state: "detached" });
  await push(-50, 5);
  assert.ok((await state(page)).position[0] < -7, "the cart faces west");
  await button(page, "Board").tap();
  await comesTrue(world, "pia", 'me.seat == ""');

  await bring(world, "pia", BESIDE_BOAT);
  await button(page, "Dive").waitFor();
  assert.deepEqual(await awkwardButtons(page), []);
  await fingers.land(await middleOf(button(page, "Dive")));
  await until(async () => (await height(page)) < -1.5);
  await fingers.lift();
  await until(async () => (await height(page)) > -0.6);
  await button(page, "Board").tap();
  await button(page, "Dive").waitFor({ state: "detached" });
  await comesTrue(world, "pia", 'me.seat == "boat"');
  await push(-50, 5);
  assert.ok((await state(page)).position[2] < -28);
});
