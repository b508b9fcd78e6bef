import assert from "node:assert/strict";
import { browse, button, card, DESKTOP, go, isInPlainSight, loses, PHONE, press, row, sees } from "../browser.mjs";
import { until } from "../world.mjs";

/** The text and buttons that are cut off at the window's side. Code and sheets scroll sideways, as they must. */
function cutOff(page) {
  return page.evaluate(() => {
    const parts = [...document.querySelectorAll("td, button, a, h2, input, dd")];
    const outside = parts.filter((it) => !it.closest(".sheet") && it.getBoundingClientRect().right > innerWidth);
    const overflows = document.documentElement.scrollWidth > innerWidth;
    return [...outside.map((it) => it.textContent), ...(overflows ? ["the page"] : [])];
  });
}

browse("on a phone every view fits the window, and a player's name is beside its buttons", async ({ world, open }) => {
  const name = "Maximiliana_of_the_Long_Name";
  await world.signUp(name);
  const page = await open("map", { viewport: PHONE });
  const cup = (await world.api("GET", "/api/entities?search=first")).items[0].id;
  const views = {
    map: "dynamic-1",
    [`inspector/${cup}`]: "plinth",
    balance: "pace",
    rules: "Diff",
    [`debug/${cup}`]: "Runner:keep_pace",
    cluster: "conceptual",
    players: "bot1",
  };
  for (const [route, text] of Object.entries(views)) {
    await go(page, route);
    await sees(page, text);
    await loses(page, "Loading…");
    assert.deepEqual(await cutOff(page), [], route);
  }
  await press(page, "All");
  await page.getByLabel("Name").fill(name);
  await loses(card(page, "Players"), "bot1");
  for (const part of [row(page, name).getByText(name), button(row(page, name), "Forget password")]) {
    await until(() => isInPlainSight(part));
  }
});

browse("on a phone the entity that is chosen comes into view", async ({ open }) => {
  const page = await open("inspector", { viewport: PHONE });
  await page.getByRole("link", { name: /^first/ }).click();
  await until(() => isInPlainSight(page.getByLabel("notes")));
});

browse("a diff opens on the screen", async ({ world, open }) => {
  await world.write("rules/diffed.lua", `-- ${"a long line ".repeat(30)}\n`);
  const version = await world.version();
  for (const viewport of [DESKTOP, PHONE]) {
    const page = await open("rules", { viewport });
    await press(page.getByRole("row", { name: `v${version} ` }), "Diff");
    await sees(page.locator(".diff .added"), "a long line");
    assert.equal(await isInPlainSight(page.locator(".diff")), true);
    assert.equal(await page.locator(".diff").evaluate((diff) => diff.scrollWidth <= diff.clientWidth), true);
  }
});
