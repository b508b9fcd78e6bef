// The keyboard alone, the mouse, a gamepad, and the settings.

import assert from "node:assert/strict";
import {
  button,
  comesTrue,
  dialog,
  drawn,
  joined,
  metresBetween,
  moves,
  play,
  settled,
  sight,
  state,
  until,
  walk,
} from "../harness.mjs";

const YARD = { game: "yard" };
const hasFocus = (locator) => until(() => locator.evaluate((it) => it === document.activeElement));

async function comesToRest(page) {
  await until(async () => {
    const { position } = await state(page);
    await page.waitForTimeout(200);
    return metresBetween(position, (await state(page)).position) === 0;
  });
}

play("the state can be read before the game has loaded, and a key held by then walks", YARD, async ({ open }) => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const prepare = (page) => page.route(/\.wasm$/, (route) => held.then(() => route.continue()));
  const page = await open({ name: "early", transport: "websocket" }, { prepare });
  await page.getByRole("status").getByText("Loading…").waitFor();
  assert.deepEqual(await state(page), {
    joined: false,
    transport: "websocket",
    position: null,
    entities: 0,
    frames: 0,
  });
  await page.keyboard.down("KeyS");
  release();
  await joined(page);
  await until(async () => (await state(page)).position[2] > 22);

  await page.evaluate(() => dispatchEvent(new Event("blur")));
  await comesToRest(page);
});

play("the menu and the settings work by keyboard alone, and the settings are kept", YARD, async ({ join }) => {
  const page = await join("kay");
  await page.keyboard.press("Escape");
  await hasFocus(dialog(page, "Menu"));
  for (const name of ["Back to the game", "Your avatar", "Settings"]) {
    await page.keyboard.press("ArrowDown");
    await hasFocus(button(page, name));
  }
  await page.keyboard.press("Enter");
  await hasFocus(dialog(page, "Settings"));
  await page.getByRole("heading", { name: "Settings" }).waitFor();
  for (const name of ["Close", "Auto", "Lowest", "Low", "Medium", "High", "Less"]) {
    await page.keyboard.press("Tab");
    await hasFocus(button(dialog(page), name === "Low" ? /^Low$/ : name));
  }
  await page.keyboard.press("Space");
  const volume = page.getByRole("meter", { name: "Volume" });
  assert.equal(await volume.getAttribute("aria-valuenow"), "70");

  await page.keyboard.press("Escape");
  await button(page, "Controls").click();
  await button(page.getByRole("group", { name: /back/i }), /S/).click();
  await page.keyboard.press("KeyJ");

  await page.reload();
  await joined(page);
  await walk(page, "KeyJ");
  await page.keyboard.press("Escape");
  await button(page, "Settings").click();
  assert.equal(await volume.getAttribute("aria-valuenow"), "70");

  await page.evaluate(() => localStorage.setItem("dee:/:settings", '{ "volume": "loud" }'));
  await page.reload();
  await joined(page);
  await walk(page, "KeyS");
});

play("the mouse turns and zooms the camera, and is locked in first person", YARD, async ({ join }) => {
  const page = await join("mo");
  await settled(page);
  const before = await sight(page);
  await page.mouse.move(400, 150);
  await page.mouse.wheel(0, 500);
  await until(async () => (await sight(page)).eye[2] > before.eye[2] + 1);
  await page.mouse.down();
  await page.mouse.move(250, 150, { steps: 3 });
  await page.mouse.up();
  await until(async () => Math.abs((await sight(page)).eye[0] - before.eye[0]) > 1);
  assert.equal(await dialog(page).count(), 0);

  const isLocked = () => page.evaluate(() => document.pointerLockElement !== null);
  await page.keyboard.press("KeyV");
  await until(isLocked);
  await page.keyboard.press("KeyE");
  await until(async () => !(await isLocked()));
});

play("a gamepad walks, and uses a verb from the pie menu", YARD, async ({ world, join }) => {
  // A browser cannot be given a gamepad, so this stands in for what it would report of one.
  const plugIn = () => {
    const pad = {
      index: 0,
      timestamp: 0,
      axes: [0, 0, 0, 0],
      buttons: Array.from({ length: 17 }, () => ({ value: 0 })),
    };
    navigator.getGamepads = () => [pad, null];
  };
  const page = await join("pat", { prepare: (page) => page.addInitScript(plugIn) });
  const set = async (axes, pressed) => {
    await page.evaluate(
      ([axes, pressed]) => {
        const [pad] = navigator.getGamepads();
        const buttons = pad.buttons.map((_, index) => ({ value: Number(index === pressed) }));
        Object.assign(pad, { axes, buttons, timestamp: performance.now() });
      },
      [axes, pressed],
    );
    await drawn(page);
  };
  const [SOUTH, WEST, AT_REST] = [0, 2, [0, 0, 0, 0]];
  const press = (index) => set(AT_REST, index).then(() => set(AT_REST));

  await settled(page);
  await press(WEST);
  await button(dialog(page, "Bell"), "Ring").waitFor();
  await press(SOUTH);
  await hasFocus(button(page, "Ring"));
  await press(SOUTH);
  await comesTrue(world, "pat", "me.rung == 1");

  const { position } = await state(page);
  await moves(page, () => set([0, -1, 0, 0]));
  assert.ok((await state(page)).position[2] < position[2]);
  await page.evaluate(() => {
    const [gamepad] = navigator.getGamepads();
    navigator.getGamepads = () => [];
    dispatchEvent(Object.assign(new Event("gamepaddisconnected"), { gamepad }));
  });
  await comesToRest(page);
});
