// The three games on a phone, with fingers alone.

import assert from "node:assert/strict";
import {
  awkwardButtons,
  button,
  comesTrue,
  dialog,
  fingersOf,
  metresBetween,
  middleOf,
  moves,
  PHONE,
  play,
  sees,
  settled,
  sight,
  tapOn,
  until,
} from "../harness.mjs";
import { startHunt } from "./hunt.mjs";

const { width, height } = PHONE.viewport;
const NOTCH = 40;
/** Within reach of the left thumb, and above the hotkeys. */
const THUMB = [70, height * 0.65];

const cameraDistance = ({ eye, position }) => metresBetween(eye, position);

play("a knight taps, chats, walks, looks and zooms on a phone", { game: "keep" }, async ({ world, join }) => {
  const page = await join("pia", { device: PHONE });
  const fingers = await fingersOf(page);
  await tapOn(page, "Old Wren");
  await button(dialog(page, "Old Wren"), "Talk").tap();
  await button(page, "Farewell.").waitFor();
  assert.deepEqual(await awkwardButtons(page), []);
  await button(page, "Farewell.").tap();

  await button(page, "Swing").tap();
  await comesTrue(world, "pia", "me.struck_at > 0");

  // A phone shows its keyboard only for a field that gets the focus within the tap.
  await page.evaluate(() => addEventListener("click", () => (window.focusedInTap = document.activeElement.tagName)));
  await button(page, "Chat").tap();
  assert.equal(await page.evaluate(() => window.focusedInTap), "INPUT");
  await page.setViewportSize({ width, height: height / 2 });
  await page.keyboard.insertText("Sent from my phone");
  await until(async () => (await awkwardButtons(page)).length === 0);
  await button(page, "Send").tap();
  await page.setViewportSize({ width, height });
  await sees(page.getByRole("log"), "pia: Sent from my phone");
  await dialog(page).waitFor({ state: "detached" });

  await settled(page);
  const far = cameraDistance(await sight(page));
  await fingers.land([160, 300], [200, 300]);
  await fingers.slide([130, 300], [230, 300]);
  await fingers.lift();
  await until(async () => cameraDistance(await sight(page)) < far * 0.7);

  const { eye } = await sight(page);
  await fingers.land([300, 300]);
  await fingers.slide([280, 300]);
  await fingers.slide([150, 300]);
  await fingers.lift();
  await until(async () => Math.abs((await sight(page)).eye[0] - eye[0]) > 1);

  // A second finger presses a button while the thumb is on the stick.
  const pushed = [THUMB[0], THUMB[1] + 50];
  await fingers.land(THUMB);
  await moves(page, () => fingers.slide(pushed));
  const emotes = await middleOf(button(page, "Emotes"));
  await fingers.land(pushed, emotes);
  await fingers.liftSecond(emotes);
  await fingers.lift();
  await button(dialog(page), "Wave").tap();
  await dialog(page).waitFor({ state: "detached" });

  assert.deepEqual(await awkwardButtons(page), []);
  await page.setViewportSize({ width: height, height: width });
  const session = await page.context().newCDPSession(page);
  await session.send("Emulation.setSafeAreaInsetsOverride", { insets: { left: NOTCH, right: NOTCH, bottom: 20 } });
  await settled(page);
  assert.deepEqual(await awkwardButtons(page), []);
  assert.ok((await button(page, /^pia/).boundingBox()).x >= NOTCH);
});

play("a host builds on a phone", { game: "house" }, async ({ world, join }) => {
  const page = await join("pia", { device: PHONE });
  await button(page, "Build").tap();
  await button(dialog(page, "Build"), "Buy plant").tap();
  await tapOn(page, [29.5, 0, 26.5]);
  await comesTrue(world, "pia", "me.coins < 600");
});

play("a hunter shoots by tapping on a phone", { game: "bunny-hunt" }, async ({ world, join }) => {
  const page = await join("pia", { device: PHONE, transport: "websocket" });
  await startHunt(world, page, "pia");
  await button(page, "Fire").waitFor();
  await tapOn(page, "Target");
  await comesTrue(world, "pia", "me.points > 0");
});
