// The three games, with a keyboard and a mouse.

import assert from "node:assert/strict";
import {
  button,
  clickOn,
  comesTrue,
  dialog,
  entity,
  play,
  sees,
  settled,
  state,
  stats,
  TRANSPORTS,
  until,
  walk,
} from "../harness.mjs";
import { startHunt } from "./hunt.mjs";

for (const transport of TRANSPORTS) {
  const name = `ada ${transport}`;

  play(
    `a knight does the tutorial, chats, waves and dresses over ${transport}`,
    { game: "keep" },
    async ({ world, join }) => {
      const page = await join(name, { transport });
      assert.equal((await state(page)).transport, transport);
      assert.ok((await state(page)).entities > 0);
      await sees(page.getByRole("log"), "Welcome to the Keep.");

      await clickOn(page, "Old Wren");
      await button(dialog(page, "Old Wren"), "Talk").click();
      await button(page, "What should I do?").click();
      await sees(dialog(page), "Open that chest");
      await page.keyboard.press("1");
      await dialog(page).waitFor({ state: "detached" });

      await world.lua(`dee.player("${name}").body:move_to({ at = { 4.7, 1, 36 } })`);
      await until(async () => (await state(page)).position[2] > 35);
      await settled(page);
      await page.keyboard.press("e");
      await button(dialog(page), "Open").click();
      await comesTrue(world, name, "me:count_of('sword') == 1");
      await page.keyboard.press("i");
      await button(dialog(page), "Equip").click();
      await comesTrue(world, name, "me.strength == 25");
      await button(dialog(page), "Close").click();

      // The letters come at once, and some of them are hotkeys.
      await page.keyboard.press("Enter");
      await page.keyboard.type("Hail, friends of Wren!\n");
      await sees(page.getByRole("log"), `${name}: Hail, friends of Wren!`);
      assert.equal(await dialog(page).count(), 0);

      await page.keyboard.press("g");
      await button(dialog(page), "Wave").click();
      await dialog(page).waitFor({ state: "detached" });

      await page.keyboard.press("Escape");
      await button(page, "Your avatar").click();
      await button(page, "Straw").click();
      await page.getByRole("button", { name: "Straw", pressed: true }).waitFor();
      await button(page, "Done").click();

      await walk(page, "KeyS");
      await until(async () => (await stats(page)).renderer.triangles > 1000);
    },
  );

  play(
    `a host buys furniture and puts it in the garden over ${transport}`,
    { game: "house" },
    async ({ world, join }) => {
      const page = await join(name, { transport });
      const plants = await world.lua("dee.count('plant')");
      await page.keyboard.press("b");
      await button(dialog(page, "Build"), "Buy plant").click();
      await clickOn(page, transport === "websocket" ? [28.5, 0, 28.5] : [31.5, 0, 26.5]);
      await comesTrue(world, name, `dee.count('plant') == ${plants + 1} and me.coins < 600`);
      await page.keyboard.press("Escape");
      await dialog(page).waitFor({ state: "detached" });

      const directed = await world.lua(`dee.player('${name}').directing`);
      await page.keyboard.press("Tab");
      await comesTrue(world, name, `me.directing ~= '${directed}'`);
      await walk(page);
    },
  );

  play(
    `a hunter joins a hunt, plants a carrot and shoots over ${transport}`,
    { game: "bunny-hunt" },
    async ({ world, join }) => {
      const page = await join(name, { transport });
      await entity(page, "arch");
      await walk(page);
      await startHunt(world, page, name);
      await clickOn(page, "Target");
      await comesTrue(world, name, "me.points > 0");
      await page.keyboard.press("q");
      await comesTrue(world, name, "me.carrots == 2");
    },
  );
}
