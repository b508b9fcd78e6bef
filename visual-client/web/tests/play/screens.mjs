// A game's own screens, theme and languages, by mouse, touch and keyboard.

import assert from "node:assert/strict";
import { copyFile, readFile, writeFile } from "node:fs/promises";
import { basename, join as joinPath } from "node:path";
import {
  awkwardButtons,
  button,
  comesTrue,
  DESKTOP,
  dialog,
  drawn,
  fingersOf,
  joined,
  middleOf,
  PHONE,
  picture,
  play,
  sees,
  until,
} from "../harness.mjs";

const ARENA = { game: "arena" };
/** They are Debian's, and are not in the repository. */
const FONTS = ["kacst-one/KacstOne.ttf", "droid/DroidSansFallbackFull.ttf", "nanum/NanumSquareR.ttf"];

const motto = (page) => page.getByRole("textbox");
const stake = (page) => page.getByRole("slider");
const hasSigned = (world, name, words, amount, weapon) =>
  comesTrue(world, name, `me.motto == "${words}" and me.stake == ${amount} and me.weapon == "${weapon}"`);

/** The red, green, blue and alpha at a share of the way across and down a view's picture. */
const pixelOf = (view, across, down) =>
  view
    .locator("canvas")
    .first()
    .evaluate(
      (canvas, [x, y]) =>
        canvas
          .getContext("2d")
          .getImageData(x * canvas.width, y * canvas.height, 1, 1)
          .data.join(),
      [across, down],
    );

async function rightEndOf(locator) {
  const box = await locator.boundingBox();
  return [box.x + box.width - 2, box.y + box.height / 2];
}

/** Presses Tab until this has the focus. */
async function tabTo(page, locator) {
  await locator.waitFor();
  await until(async () => {
    if (await locator.evaluate((it) => it === document.activeElement)) return true;
    await page.keyboard.press("Tab");
  });
}

play("a mouse drags an item, fills a form, fights a battle and switches language", ARENA, async ({ world, join }) => {
  const page = await join("mouse");
  await button(page, /Inventory/).click();
  const [helmet, head] = [button(dialog(page, "Inventory"), /^helmet/i), button(page, "Head")];
  await helmet.hover();
  await sees(page.getByRole("tooltip"), /helmet/i);
  await page.mouse.down();
  await page.mouse.move(...(await middleOf(head)), { steps: 3 });
  await drawn(page);
  await picture(page, "drag");
  await page.mouse.up();
  await comesTrue(world, "mouse", "me.worn.head ~= nil");
  await button(page, "Close").click();

  await button(page, /Register/).click();
  await motto(page).fill("Fortune favours");
  await stake(page).hover();
  await page.mouse.down();
  await page.mouse.move(...(await rightEndOf(stake(page))));
  await page.mouse.up();
  await button(page, "Net").click();
  // The frame's corner is drawn whole, and the white crest is tinted but stays clear around its shape.
  await until(async () => /^255,1[56]\d,0,25/.test(await pixelOf(dialog(page, "Register"), 0.01, 0.01)));
  await until(async () => (await pixelOf(page.getByRole("img", { name: /crest/i }), 0.5, 0.5)) === "0,192,255,255");
  assert.match(await pixelOf(page.getByRole("img", { name: /crest/i }), 0, 0), /,0$/);
  await picture(page, "form");
  await button(page, "Sign").click();
  await hasSigned(world, "mouse", "Fortune favours", 10, "Net");

  await button(page, /Fight/).click();
  await sees(page, "Round 1");
  await picture(page, "battle");
  await button(dialog(page, "Your move"), "Attack").click();
  await comesTrue(world, "mouse", "me.wins == 1");

  await button(page, /^Menu/).click();
  await button(page, "Settings").click();
  await button(page, "日本語").click();
  await dialog(page, "設定").waitFor();
  await picture(page, "settings");
  await comesTrue(world, "mouse", "dee.account(me).locale == 'ja'");
  await page.reload();
  await button(page, /登録/).waitFor();
  assert.equal(await page.locator("html").getAttribute("lang"), "ja");
});

play("fingers drag an item, fill a form, fight a battle and switch language", ARENA, async ({ world, join }) => {
  const page = await join("finger", { device: PHONE });
  const fingers = await fingersOf(page);
  const drag = async (from, to) => {
    await fingers.land(from);
    await fingers.slide([(from[0] + to[0]) / 2, (from[1] + to[1]) / 2]);
    await fingers.slide(to);
    await fingers.lift();
  };
  await button(page, /Inventory/).tap();
  await drag(await middleOf(button(dialog(page, "Inventory"), /^helmet/i)), await middleOf(button(page, "Head")));
  await comesTrue(world, "finger", "me.worn.head ~= nil");
  await picture(page, "phone-inventory");
  await button(page, "Close").tap();

  await button(page, /Register/).tap();
  await motto(page).tap();
  await page.keyboard.insertText("By a thumb");
  await drag(await middleOf(stake(page)), await rightEndOf(stake(page)));
  await button(page, "Net").tap();
  assert.deepEqual(await awkwardButtons(page), []);
  await picture(page, "phone-form");
  await button(page, "Sign").tap();
  await hasSigned(world, "finger", "By a thumb", 10, "Net");

  await button(page, /Fight/).tap();
  await sees(page, "Round 1");
  await picture(page, "phone-battle");
  await button(dialog(page, "Your move"), "Attack").tap();
  await comesTrue(world, "finger", "me.wins == 1");

  await button(page, /^Menu/).tap();
  await button(page, "Settings").tap();
  await button(page, "한국어").tap();
  await dialog(page, "설정").waitFor();
});

play("keys drag an item, fill a form, fight a battle and switch language", ARENA, async ({ world, join }) => {
  const page = await join("keys");
  const choose = async (locator) => {
    await tabTo(page, locator);
    await page.keyboard.press("Enter");
  };
  await button(page, /Inventory/).waitFor();
  await page.keyboard.press("i");
  await choose(button(dialog(page, "Inventory"), /^helmet/i));
  await choose(button(page, "Head"));
  await comesTrue(world, "keys", "me.worn.head ~= nil");
  await page.keyboard.press("Escape");
  await dialog(page, "Inventory").waitFor({ state: "detached" });

  await page.keyboard.press("r");
  await tabTo(page, motto(page));
  await page.keyboard.type("wasd 123");
  await tabTo(page, stake(page));
  for (const key of ["ArrowRight", "ArrowRight", "ArrowLeft"]) await page.keyboard.press(key);
  await choose(button(page, "Net"));
  await choose(button(page, "Sign"));
  await hasSigned(world, "keys", "wasd 123", 3, "Net");
  await dialog(page, "Register").waitFor({ state: "detached" });

  await page.keyboard.press("f");
  await choose(button(dialog(page, "Your move"), "Attack"));
  await comesTrue(world, "keys", "me.wins == 1");

  await page.keyboard.press("Escape");
  await choose(button(page, "Settings"));
  await choose(button(page, "中文"));
  await dialog(page, "设置").waitFor();
});

/** The fonts that the browser has drawn an element's text with, each with whether it is the game's. */
async function fontsOf(page, locator) {
  const session = await page.context().newCDPSession(page);
  for (const domain of ["DOM", "CSS"]) await session.send(`${domain}.enable`);
  const { root } = await session.send("DOM.getDocument");
  const selector = `[data-view="${await locator.getAttribute("data-view")}"]`;
  const { nodeId } = await session.send("DOM.querySelector", { nodeId: root.nodeId, selector });
  const { fonts } = await session.send("CSS.getPlatformFontsForNode", { nodeId });
  await session.detach();
  return fonts
    .filter((font) => font.isCustomFont)
    .map((font) => font.familyName)
    .join();
}

play(
  "the title screen and a form are drawn in the game's fonts, and take composed text",
  { ...ARENA, args: [] },
  async ({ world, open }) => {
    const [version, settings] = [await world.version(), joinPath(world.game, "game.toml")];
    for (const font of FONTS)
      await copyFile(`/usr/share/fonts/truetype/${font}`, joinPath(world.game, "assets", basename(font)));
    await writeFile(
      settings,
      `${await readFile(settings)}fonts = ${JSON.stringify(FONTS.map((font) => basename(font)))}\n`,
    );
    await world.dee("reload");
    await until(async () => (await world.version()) > version);

    const page = await open({}, { device: { ...DESKTOP, locale: "ja-JP" } });
    const drawsWith = (text, font) => until(async () => font.test(await fontsOf(page, page.getByText(text).first())));
    await drawsWith("闘技場", /^Droid Sans Fallback/);
    await until(async () => (await pixelOf(page.locator("#interface"), 0.02, 0.02)) === "0,96,128,255");
    await picture(page, "title");
    await button(page, "한국어").click();
    await drawsWith("투기장", /^NanumSquare/);
    await button(page, "العربية").click();
    await drawsWith("الحلبة", /^KacstOne/);
    await page.getByRole("textbox").fill("ليلى");
    await page.keyboard.press("Enter");
    await joined(page);

    await button(page, /التسجيل/).click();
    const [crest, welcome] = [page.getByRole("img", { name: /crest/i }), page.getByText(/^مرحبًا/)];
    assert.ok((await middleOf(crest))[0] > (await middleOf(welcome))[0], "a row runs from the right");
    await motto(page).click();
    const session = await page.context().newCDPSession(page);
    for (const [composing, committed] of [
      ["にほん", "日本"],
      ["ㅎ", "한"],
      ["zhong", "中"],
    ]) {
      await session.send("Input.imeSetComposition", { text: composing, selectionStart: 1, selectionEnd: 1 });
      await drawn(page);
      await session.send("Input.insertText", { text: committed });
    }
    await page.keyboard.insertText(" سلام");
    await picture(page, "arabic");
    await button(page, "وقّع").click();
    await hasSigned(world, "ليلى", "日本한中 سلام", 2, "Sword");
  },
);
