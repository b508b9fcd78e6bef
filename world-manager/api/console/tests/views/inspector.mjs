import assert from "node:assert/strict";
import { browse, button, changesSentBy, confirm, enter, loses, press, sees } from "../browser.mjs";
import { until } from "../world.mjs";

const SEARCH = "Name, label, type, class or #id";

async function inspecting({ world, open }, name, fields = {}) {
  const { id } = await world.api("POST", "/api/entities", { type: "cup", name, place: { at: [20, 1, 20] }, fields });
  const detail = async () => (await world.api("GET", `/api/entities/${id}`)).detail;
  return { id, detail, page: await open(`inspector/${id}`) };
}

browse("a search finds an entity by its class, its parent class and its label", async ({ world, open }) => {
  await world.lua("dee.find('first').look:set({ label = 'Grail of Ages' })");
  for (const view of ["inspector", "debug"]) {
    const page = await open(view);
    for (const text of ["trophy", "Prize", "silver chal", "grail of"]) {
      await page.getByLabel(SEARCH).fill("no such thing");
      await sees(page, "Nothing matches.");
      await page.getByLabel(SEARCH).fill(text);
      await page.getByRole("link", { name: "first Grail of Ages cup" }).waitFor();
      assert.equal(await page.getByRole("link", { name: "referee" }).count(), 0);
    }
  }
});

browse("editing one axis of a vector leaves the others exactly as they are", async (test) => {
  const { page, detail } = await inspecting(test, "exact", { plinth: [1.23456789, 2, -0.000123456] });
  const input = page.getByLabel("plinth");
  await enter(input, (await input.inputValue()).replace(" 2,", " 7,"));
  await until(async () => (await detail()).fields.plinth[1] === 7);
  assert.deepEqual((await detail()).fields.plinth, [1.23456789, 7, -0.000123456]);

  await input.fill("1.23456789, 8, -0.000123456");
  await test.world.lua("dee.find('exact').plinth = dee.vector(4, 7, 0); dee.find('exact').shine = 77");
  await until(async () => (await page.getByLabel("shine").inputValue()) === "77");
  await input.press("Enter");
  await until(async () => (await detail()).fields.plinth[1] === 8);
  assert.deepEqual((await detail()).fields.plinth, [4, 8, 0]);
});

browse("editing one key of a table leaves a vector in it a vector", async (test) => {
  const { page, detail } = await inspecting(test, "noted");
  await test.world.lua("dee.find('noted').notes = { count = 1, where = dee.vector(1, 2, 3), weight = 2.0 }");
  const input = page.getByLabel("notes");
  await until(async () => (await input.inputValue()).includes("where"));
  await enter(input, (await input.inputValue()).replace('"count":1', '"count":5'));
  await until(async () => (await detail()).fields.notes.count === 5);
  const kept = await test.world.lua("local n = dee.find('noted').notes; return n.where.y, math.type(n.weight)");
  assert.deepEqual(kept, [2, "float"]);
});

browse("a bad value is refused in plain words, stays to be mended, and is not sent", async (test) => {
  const { page } = await inspecting(test, "fussy");
  const sent = changesSentBy(page);
  const mistakes = [
    ["shine", "1.5", "shine needs a whole number, not “1.5”."],
    ["shine", "", "shine needs a whole number; it cannot be empty."],
    ["plinth", "1, 2", "plinth needs three numbers, such as 0, 1.5, -2, not “1, 2”."],
    ["notes", "{oops", "notes needs a table in JSON"],
  ];
  for (const [field, text, reason] of mistakes) {
    await enter(page.getByLabel(field), text);
    await sees(page, reason);
    assert.equal(await page.getByLabel(field).inputValue(), text);
  }
  await page.getByLabel("notes").press("Escape");
  await loses(page, "notes needs");
  await press(page, "Move");
  await confirm(page, { at: "over there" });
  await sees(page.getByRole("dialog"), "at needs three numbers");
  await confirm(page, { at: "1, 2, 3", yaw: "left" });
  await sees(page.getByRole("dialog"), "yaw needs a number, such as 1.5, not “left”.");
  assert.deepEqual(sent, []);
});

browse("a Move with nothing typed is refused, and the entity stays where it is", async (test) => {
  const { page, id, detail } = await inspecting(test, "rooted");
  await press(page, "Move");
  await confirm(page);
  await sees(page.getByRole("dialog"), "Say where it is to go");
  await assert.rejects(test.world.api("POST", `/api/entities/${id}/moves`, {}), /422.*say where/);
  assert.deepEqual((await detail()).entity.position, [20, 1, 20]);
  await confirm(page, { at: "22, 1, 20" });
  await until(async () => (await detail()).entity.position[0] === 22);
});

browse("a page that a shrinking list has left empty gives way to the one before", async ({ world, open }) => {
  await world.lua("for n = 10, 61 do dee.spawn('judge', { name = 'extra ' .. n }) end");
  const page = await open("inspector");
  await page.getByLabel(SEARCH).fill("extra ");
  await loses(page, "referee");
  await press(page, "Next");
  await sees(page, "extra 61");
  await world.lua("for n = 20, 61 do dee.find('extra ' .. n):destroy() end");
  await sees(page, "extra 10");
  assert.equal(await button(page, "Previous").count(), 0);
});
