import assert from "node:assert/strict";
import { browse, button, changesSentBy, confirm, go, loses, press, refreshes, row, sees } from "../browser.mjs";
import { until } from "../world.mjs";

/** A tab that edits a new file, so that no test depends on another's. */
async function editing({ world, open }, name) {
  const path = `rules/${name}.lua`;
  await world.write(path, "-- start\n");
  return { path, page: await open(`rules/${encodeURIComponent(path)}`) };
}

const editor = (page, path) => page.getByLabel(path, { exact: true });

async function append(page, path, text) {
  await editor(page, path).click();
  await page.keyboard.press("Control+End");
  await page.keyboard.insertText(text);
}

/** Keeps the replies to Apply from the page until `release` is called. */
async function holdReplies(page) {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  await page.route("**/api/files", async (route) => {
    const response = await route.fetch();
    await released;
    await route.fulfill({ response });
  });
  return release;
}

async function seesConflict(page, path, theirs, mine) {
  await sees(page, `Conflict: someone else has changed ${path}`);
  await sees(page.getByLabel("Their text"), theirs);
  await sees(editor(page, path), mine);
}

browse("a broken rule is shown at its line, and a mended one is applied and rolled back", async (test) => {
  const { world } = test;
  const { page, path } = await editing(test, "greeting");
  const version = await world.version();
  await append(page, path, "function greet() return 'hi' ned");
  await press(page, "Apply");
  await sees(page, "It does not load, so nothing has changed.");
  await page.locator(".cm-lintRange-error").first().waitFor();
  assert.equal(await world.version(), version);

  await editor(page, path).press("Control+End");
  for (const _ of "ned") await page.keyboard.press("Backspace");
  await page.keyboard.insertText("end");
  await press(page, "Dry run");
  await sees(page, "It would load");
  await press(page, "Apply");
  await sees(page, `Version ${version + 1} is live.`);
  assert.match(await world.read(path), /'hi' end/);

  await press(page.getByRole("row", { name: `v${version} ` }), "Roll back to this");
  await confirm(page);
  await sees(page, `v${version + 2} live`);
  assert.equal(await world.read(path), "-- start\n");
});

browse("typing faster than the page is drawn loses nothing", async (test) => {
  const { page, path } = await editing(test, "typing");
  const comment = "-- the quick brown fox jumps over the lazy dog";
  await append(page, path, "");
  await page.keyboard.type(comment);
  assert.equal(await page.locator(".cm-line").last().textContent(), comment);
});

browse("Discard, Ctrl+Z and Apply show a conflict, and do not overwrite the first person's edit", async (test) => {
  const { page, path } = await editing(test, "shared");
  await append(page, path, "-- second");
  const first = await test.open(`rules/${encodeURIComponent(path)}`);
  await append(first, path, "-- first");
  await press(first, "Apply");
  await sees(first, /Version \d+ is live\./);

  await press(page, "Apply");
  await sees(page, `Nothing is applied while ${path} has a conflict.`);
  await seesConflict(page, path, "-- first", "-- second");
  await press(page, "Discard");
  await sees(editor(page, path), "-- first");
  await editor(page, path).press("Control+z");
  await press(page, "Apply");
  await sees(page, `Nothing is applied while ${path} has a conflict.`);
  await seesConflict(page, path, "-- first", "-- second");
  assert.equal(await test.world.read(path), "-- start\n-- first");

  await append(page, path, " and first");
  await press(page, "Keep mine");
  await press(page, "Apply");
  await sees(page, /Version \d+ is live\./);
  assert.equal(await test.world.read(path), "-- start\n-- second and first");
});

browse("Ctrl+Z does not take back an edit that has come from someone else", async (test) => {
  const { page, path } = await editing(test, "watched");
  await append(page, path, "-- mine");
  await press(page, "Apply");
  await sees(page, /Version \d+ is live\./);
  await test.world.write(path, "-- theirs\n");
  await sees(editor(page, path), "-- theirs");
  await editor(page, path).press("Control+z");
  await append(page, path, "-- more");
  await press(page, "Apply");
  await until(async () => (await test.world.read(path)).includes("-- more"));
  assert.equal(await test.world.read(path), "-- theirs\n-- more");
});

browse("what is typed while Apply is on its way is kept, and is no conflict", async (test) => {
  const { page, path } = await editing(test, "slow");
  const release = await holdReplies(page);
  await append(page, path, "-- sent");
  await press(page, "Apply");
  await until(async () => (await test.world.read(path)).includes("-- sent"));
  await append(page, path, " and typed later");
  release();
  await sees(page, /Version \d+ is live\./);
  await refreshes(page, "/api/files");
  await sees(editor(page, path), "-- sent and typed later");
  await press(page, "Apply");
  await until(async () => (await test.world.read(path)) === "-- start\n-- sent and typed later");
});

browse("an Apply whose reply is lost is no conflict with oneself", async (test) => {
  const { page, path } = await editing(test, "unanswered");
  await page.route("**/api/files", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await append(page, path, "-- sent");
  await press(page, "Apply");
  await sees(page, "may or may not have happened");
  await append(page, path, " twice");
  await press(page, "Apply");
  await sees(page, /Version \d+ is live\./);
  assert.equal(await test.world.read(path), "-- start\n-- sent twice");
});

browse("a new file with the name of a draft keeps the draft", async ({ open }) => {
  const [page, path] = [await open("rules"), "rules/draft.lua"];
  await press(page, "New file");
  await confirm(page, { path });
  await append(page, path, "-- an hour's work");
  await press(page, "New file");
  await confirm(page, { path });
  await sees(page, `There is already a file ${path}`);
  assert.equal(await editor(page, path).textContent(), "-- an hour's work");
});

browse("pressing Apply twice makes one version and no conflict", async (test) => {
  const { page, path } = await editing(test, "twice");
  const [version, sent] = [await test.world.version(), changesSentBy(page)];
  await append(page, path, "-- once");
  await button(page, "Apply").dblclick();
  await sees(page, `Version ${version + 1} is live.`);
  await append(page, path, " more");
  await until(() => button(page, "Apply").isEnabled());
  await button(page, "Apply").evaluate((apply) => [apply.click(), apply.click()]);
  await sees(page, `Version ${version + 2} is live.`);
  await refreshes(page, "/api/files");
  assert.deepEqual(sent, ["PATCH /api/files", "PATCH /api/files"]);
  assert.equal(await page.locator(".verdict.bad, .conflict").count(), 0);
});

browse("a file is renamed and then deleted", async (test) => {
  const { world } = test;
  const { page, path } = await editing(test, "old_name");
  await append(page, path, "-- edited");
  await press(page, "Rename");
  await confirm(page, { path: "rules/runner.lua" });
  await sees(page, "There is already a file rules/runner.lua.");
  await confirm(page, { path: "rules/new_name.lua" });
  await press(page, "Apply 2 files");
  await sees(page, /Version \d+ is live\./);
  assert.deepEqual(
    [await world.read(path), await world.read("rules/new_name.lua")],
    [undefined, "-- start\n-- edited"],
  );

  await press(page, "Delete");
  await confirm(page);
  await sees(page, "Apply deletes this file.");
  await press(page, "Apply");
  await until(async () => (await world.read("rules/new_name.lua")) === undefined);
  await sees(row(page, `v${await world.version()}`), "rules/new_name.lua");
});

browse("discarding a rename keeps the file, and a draft outlasts a visit to another view", async (test) => {
  const { page, path } = await editing(test, "kept");
  await press(page, "Rename");
  await confirm(page, { path: "rules/moved.lua" });
  await go(page, "players");
  await sees(page, "Reports");
  await go(page, "rules/rules%2Fmoved.lua");
  await sees(page, `Apply renames ${path} to this.`);
  await press(page, "Discard");
  await loses(page, "Apply renames");
  assert.equal(await button(page, "Apply").isDisabled(), true);
});
