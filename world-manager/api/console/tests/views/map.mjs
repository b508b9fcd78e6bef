import assert from "node:assert/strict";
import { browse, confirm, press, sees } from "../browser.mjs";
import { until } from "../world.mjs";

browse("a zone that is clicked on the map is moved, starting from the node that has it", async ({ world, open }) => {
  const holder = async () => (await world.api("GET", "/api/zones")).items.find((it) => it.name === "main:0:0").node;
  await world.api("PUT", "/api/zones/main:0:0/node", { node: "dynamic-2" });
  const page = await open("map");
  await sees(page, /^main:/);
  const { x, y, width, height } = await page.getByLabel("Map of main").boundingBox();
  await page.mouse.click(x + width / 2 + 100, y + height / 2 + 100);
  await sees(page, "Zone main:0:0");
  await press(page, "Move to");
  const node = page.getByLabel("node", { exact: true });
  assert.equal(await node.locator(":checked").textContent(), "dynamic-2");
  await node.selectOption("dynamic-1");
  await confirm(page);
  await sees(page, "Move to: main:0:0: done");
  assert.equal(await holder(), "dynamic-1");
});

browse("a body that is clicked on the map leads to its entity", async ({ world, open }) => {
  const page = await open("map");
  const { spawn, zone_size } = await world.api("GET", "/api/worlds/main");
  const { x, y, width, height } = await page.getByLabel("Map of main").boundingBox();
  const pixels = (metres) => (metres * 160) / zone_size;
  await world.lua("dee.spawn('cone', { name = 'far cone', at = { -100, 0.3, -90 } })");
  await until(async () => {
    await page.mouse.click(x + width / 2 + pixels(-100 - spawn[0]), y + height / 2 + pixels(-90 - spawn[2]));
    return page.getByRole("link", { name: "far cone" }).isVisible();
  });
});
