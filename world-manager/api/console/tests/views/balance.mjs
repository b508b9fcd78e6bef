import assert from "node:assert/strict";
import { copyFile, readFile } from "node:fs/promises";
import { browse, enter, press, row, sees } from "../browser.mjs";
import { until } from "../world.mjs";

async function sheets(open) {
  const page = await open("balance");
  await press(page, "Sheets");
  return page;
}

browse("a tuned value changes what a bot does, and can be exported", async ({ world, open }) => {
  const page = await open("balance");
  const { avatar } = await world.api("GET", "/api/accounts/bot1");
  const speed = async () => Math.hypot(...(await world.api("GET", `/api/entities/${avatar}`)).body.velocity);
  await until(async () => Math.abs((await speed()) - 4) < 0.1);
  await page.getByLabel("Runner.pace slider").fill("1.5");
  await until(async () => Math.abs((await speed()) - 1.5) < 0.1);
  await page.getByRole("img", { name: "Runner.pace over time" }).locator(".version").last().waitFor();

  await press(page, "Export");
  const saved = page.waitForEvent("download");
  await press(row(page, "rules/runner.lua"), "Download");
  assert.match(await readFile(await (await saved).path(), "utf8"), /pace = \{ default = 1\.5,/);
});

browse("a number's cell refuses a word and an empty box by its name", async ({ world, open }) => {
  const [page, version] = [await sheets(open), await world.version()];
  const cell = page.getByLabel("races.mile.metres");
  await enter(cell, "1o");
  await sees(page, "races.mile.metres needs a number, such as 1.5, not “1o”.");
  assert.equal(await cell.inputValue(), "1o");
  await enter(cell, "");
  await sees(page, "races.mile.metres needs a number, such as 1.5; it cannot be empty.");
  for (const value of ["1o", "", null, true]) {
    const sent = world.api("PATCH", "/api/sheets/races", { row: "mile", column: "metres", value });
    await assert.rejects(sent, /422.*races\.mile\.metres/);
  }
  assert.equal(await world.version(), version);

  await enter(cell, "1600");
  await sees(page, "races.mile.metres is now 1,600.");
  assert.equal(await world.lua("dee.data.races.mile.metres"), 1600);
});

browse("a cell in a column that has blanks is made blank only when that is asked for", async ({ world, open }) => {
  await world.write("data/lanes.csv", "name,width\ninner,1\nmiddle,2\nouter,\n");
  const page = await sheets(open);
  await enter(page.getByLabel("lanes.inner.width"), "");
  await sees(page, "lanes.inner.width needs a number");
  await press(page, "Leave it blank");
  await sees(page, "lanes.inner.width is now blank.");
  assert.equal(await world.lua("dee.data.lanes.inner.width == nil"), true);
});

browse("a cell that a tune overrides names the tune, as does the edit that ends it", async ({ world, open }) => {
  await world.api("PUT", "/api/classes/Prize/fields/worth/default", { value: 50 });
  const page = await sheets(open);
  await enter(page.getByLabel("races.sprint.prize"), "5");
  await sees(page.locator(".sheet"), /The tune of Prize\.worth to 50 overrides/);
  assert.equal(await world.lua("dee.find('first').worth"), 50);
  await enter(page.getByLabel("races.sprint.prize"), "6");
  await sees(page.locator(".sheet"), /The tune of Prize\.worth to 50 ends/);
  assert.equal(await world.lua("dee.find('first').worth"), 6);
});

browse("a default refuses a word, nothing, and a number out of its range", async ({ world, open }) => {
  const [page, version] = [await open("balance"), await world.version()];
  const reasons = { "1o": "not “1o”", "": "it cannot be empty", 11: "Runner.pace must be at most 10." };
  for (const [text, reason] of Object.entries(reasons)) {
    await enter(page.getByLabel("Runner.pace", { exact: true }), text);
    await sees(page, reason);
  }
  await page.getByLabel("Runner.pace", { exact: true }).fill("fast");
  await press(page, "Sheets");
  await sees(page.locator(".notice"), "Runner.pace needs a number");
  assert.equal(await world.version(), version);
});

browse("a workbook's sheet is shown, and says that it cannot be edited here", async ({ world, open }) => {
  const workbook = new URL("../../../../../conceptual/compiler/tests/compiler/fixtures/wares.xlsx", import.meta.url);
  await copyFile(workbook, `${world.game}/data/wares.xlsx`);
  const sheet = (await sheets(open)).locator(".sheet", { hasText: "wares" });
  await sees(sheet, "The console cannot edit data/wares.xlsx.");
  await sees(row(sheet, "horse"), "1250");
  assert.equal(await sheet.locator("input").count(), 0);
});
