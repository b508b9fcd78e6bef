// Other players' words, the game's files, and edit mode.

import assert from "node:assert/strict";
import { cp, readFile, stat } from "node:fs/promises";
import { button, clickOn, comesTrue, dialog, entity, joined, play, sees, settled, stats, until } from "../harness.mjs";

const MARKUP = `<img src=x onerror=alert(1)></div><b>&amp;`;
const keepModel = (name) => new URL(`../../../../content/games/keep/assets/${name}.glb`, import.meta.url);

const cachedFiles = (page) =>
  page.evaluate(async () => {
    const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await result(indexedDB.open("dee-assets"));
    return result(database.transaction("contents").objectStore("contents").count()).finally(() => database.close());
  });

play(
  "players see each other's chat and emotes, and all text stays text",
  { game: "yard", args: [] },
  async ({ world, join }) => {
    const [page, other] = [await join("reader"), await join("writer", { transport: "websocket" })];
    await world.lua(`dee.player("writer").look:set({ label = [[${MARKUP}]] })`);
    await sees(page, MARKUP.slice(0, 20));
    await other.keyboard.press("Enter");
    await other.keyboard.insertText(MARKUP);
    await other.keyboard.press("Enter");
    await sees(page.getByRole("log"), `: ${MARKUP}`);

    const { triangles } = (await stats(page)).renderer;
    await other.keyboard.press("g");
    await button(other, "Greet").click();
    await until(async () => (await stats(page)).renderer.triangles > triangles + 10);

    await world.lua(`local markup = [[${MARKUP}]]
    dee.player("reader"):show({ title = markup, text = markup, rows = { { text = markup, detail = markup } } })`);
    await sees(dialog(page, MARKUP), MARKUP);
    assert.equal(await page.locator("#interface :is(img, b)").count(), 0);

    await world.lua(`dee.account(dee.player("reader")):kick([[${MARKUP}]])`);
    await sees(page.getByRole("alertdialog"), MARKUP);
    assert.equal(await page.locator("#message :is(img, b)").count(), 0);
    await button(page, "Join again").click();
    await joined(page);
  },
);

play(
  "a model changes live, and is not downloaded again on the next visit",
  { game: "yard", args: [] },
  async ({ world, join }) => {
    const page = await join("ada");
    const heightBecomes = (test) => until(async () => test((await entity(page, "bell")).height));
    const putModel = (name) => cp(keepModel(name), `${world.game}/assets/bell.glb`);
    await putModel("cottage");
    await until(() => world.write("rules/statue.lua", 'dee.entity("statue", { visual = { model = "bell.glb" } })'));
    await world.lua('dee.find("bell").look:set({ model = "bell.glb" })');
    await heightBecomes((metres) => metres > 3);
    await putModel("adventurer");
    await heightBecomes((metres) => metres > 1.5 && metres < 3);

    const { size } = await stat(keepModel("adventurer"));
    assert.ok((await stats(page)).receivedBytes > size);
    // A model is drawn before it has been written, and a reload would abandon that.
    await until(async () => (await cachedFiles(page)) === 2);
    await page.reload();
    await heightBecomes((metres) => metres > 1.5 && metres < 3);
    await settled(page);
    assert.ok((await stats(page)).receivedBytes < size);
  },
);

play(
  "a designer places an entity, undoes that, and downloads the world",
  { game: "yard", args: [] },
  async ({ world, join }) => {
    const page = await join("dee signer");
    await world.lua('dee.account(dee.player("dee signer")):set_role("designer")');
    await page.keyboard.press("F4");
    await button(page.getByRole("group", { name: "Types" }), /bell/i).click();
    await clickOn(page, [15, 0, 16]);
    await comesTrue(world, "dee signer", "dee.count('bell') == 2");

    const [download] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("Control+KeyS")]);
    assert.equal(download.suggestedFilename(), "main.lua");
    assert.equal((await readFile(await download.path(), "utf8")).match(/dee\.place\(.*"bell"/g).length, 2);

    await page.keyboard.press("Control+KeyZ");
    await comesTrue(world, "dee signer", "dee.count('bell') == 1");
  },
);
