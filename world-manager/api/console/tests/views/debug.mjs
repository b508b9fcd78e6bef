import assert from "node:assert/strict";
import { browse, card, enter, isInPlainSight, press, refreshes, row, sees } from "../browser.mjs";
import { until } from "../world.mjs";

async function tracing({ world, open }, name) {
  const { id } = await world.api("POST", "/api/entities", { type: "cup", name });
  const page = await open(`debug/${id}`);
  await press(page, "Trace");
  await sees(page, "Stop tracing");
  return { id, page, list: card(page, "Recent transactions") };
}

browse("a trace has every transaction that its entity takes part in", async (test) => {
  const { world } = test;
  await world.lua("for n = 1, 30 do dee.spawn('cup', { at = { n, 1, -20 } }) end");
  const { id, page, list } = await tracing(test, "last in line");
  await world.lua("dee.find('referee'):after(0, 'polish')");
  await row(list, "Judge:polish").waitFor();
  await world.api("PATCH", `/api/entities/${id}/fields`, { shine: 10 });
  await row(list, "an edit from the console").waitFor();
  await world.lua("dee.find('last in line').look:set({ label = 'Spoon' })");
  await row(list, "eval").waitFor();
  await world.lua("for n = 1, 80 do dee.find('last in line'):after(n / 1000, 'glint') end");
  await until(async () => (await list.getByText("Trophy:glint").count()) === 80);

  await row(list, "Judge:polish").getByRole("link", { name: "Step through" }).click();
  await sees(page.locator(".stepper"), 'set shine of cup "last in line" to 1');
});

browse("the stepper stays while it is in use, after the server has dropped its recording", async (test) => {
  const { world } = test;
  const { page, list } = await tracing(test, "busy");
  await world.lua("dee.find('busy'):after(0, 'glint')");
  await row(list, "Trophy:glint").getByRole("link", { name: "Step through" }).click();
  await press(page, "Step");
  await page.locator(".stepper dl > div", { hasText: /^shine0/ }).waitFor();
  assert.equal(await isInPlainSight(page.getByText("Step 2 of")), true);

  const recording = `/api/transactions/${page.url().split("/").at(-1)}`;
  await until(async () => {
    await world.lua("for n = 1, 200 do dee.find('busy'):after(0, 'glint') end");
    return (await world.send("GET", recording)).status === 404;
  });
  await enter(page.getByLabel("Lua", { exact: true }), "6 * 7");
  await sees(page.locator(".transcript"), "42");
  await press(page, "Stop tracing");
  await refreshes(page, "/api");
  await sees(page, "Step 2 of");
  await press(page, "Back");
  await sees(page, "Step 1 of");
});
