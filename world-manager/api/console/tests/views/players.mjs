import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { browse, button, card, changesSentBy, confirm, go, loses, press, refreshes, row, sees } from "../browser.mjs";
import { until } from "../world.mjs";

const account = (world, name) => world.api("GET", `/api/accounts/${name}`);
const act = (world, name, action) => world.api("POST", `/api/accounts/${name}/actions`, action);

/** Makes an account and brings its avatar into the world. */
async function join(world, name) {
  const token = await world.signUp(name);
  const me = await world.api("GET", "/api/me", undefined, token);
  return { say: (text) => world.api("POST", me.forms.find((form) => form.name === "say").href, { text }, token) };
}

async function listing(open, tab, search) {
  const page = await open("players");
  await press(page, tab);
  await Promise.all([page.waitForResponse(new RegExp(`search=${search}`)), page.getByLabel("Name").fill(search)]);
  await loses(card(page, "Players"), "bot1");
  return page;
}

browse("chat, a ban's reason and a label are only ever text", async ({ world, open }) => {
  const [markup, line] = ["<script>alert(1)</script>", "=<img src=x onerror=alert(2)>"];
  const page = await open("players");
  await (await join(world, "o'brien")).say(line);
  await sees(page, line);
  await press(row(card(page, "Players"), "o'brien"), "Ban");
  await confirm(page, { reason: markup });
  await sees(page, "Ban: o'brien: done");
  await world.lua(`dee.player("o'brien").look:set({ label = "${markup}" })`);
  await go(page, "cluster");
  await sees(card(page, "Audit log"), markup);
  await go(page, "inspector");
  await page.getByRole("searchbox").fill("script");
  await sees(card(page, "Entities"), markup);
});

browse("a double click on Unban unbans one player", async ({ world, open }) => {
  for (const name of ["outlaw ann", "outlaw bob", "outlaw cy"]) {
    await world.signUp(name);
    await act(world, name, { action: "ban", reason: "rude" });
  }
  const page = await listing(open, "Banned", "outlaw");
  const sent = changesSentBy(page);
  // The second click comes once the next row's button has taken the first's place and is ready.
  await button(row(page, "outlaw ann"), "Unban").click();
  await row(page, "outlaw ann").waitFor({ state: "detached" });
  await until(() => button(row(page, "outlaw bob"), "Unban").isEnabled());
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await refreshes(page, "/api/accounts");
  assert.deepEqual(sent, ["POST /api/accounts/outlaw%20ann/actions"]);

  // Nor does a press count that comes just as someone else's action moves a row under the pointer.
  await card(page, "Players").evaluate((players) => {
    new MutationObserver((_, observer) => {
      if (players.textContent.includes("outlaw bob")) return;
      observer.disconnect();
      players.querySelector("tbody button").click();
    }).observe(players, { childList: true, subtree: true });
  });
  await act(world, "outlaw bob", { action: "unban" });
  await row(page, "outlaw bob").waitFor({ state: "detached" });
  await refreshes(page, "/api/accounts");
  assert.equal((await account(world, "outlaw cy")).banned, true);
});

browse("Ban stays open when its row goes, and refuses a ban of 0 s", async ({ world, open }) => {
  await join(world, "fleeting");
  const page = await listing(open, "Online", "fleeting");
  await press(row(page, "fleeting"), "Ban");
  await page.getByLabel("reason").fill("cheating");
  await act(world, "fleeting", { action: "kick", reason: "" });
  await sees(page, "Nobody.");
  assert.equal(await page.getByLabel("reason").inputValue(), "cheating");

  await confirm(page, { seconds: "0" });
  await sees(page.getByRole("dialog"), "seconds must be at least 1.");
  for (const action of ["ban", "mute"]) {
    await assert.rejects(act(world, "fleeting", { action, seconds: 0, reason: "" }), /422.*at least 1 s/);
  }
  await confirm(page, { seconds: "600" });
  await sees(page, "Ban: fleeting: done");
  assert.equal((await account(world, "fleeting")).banned, true);
});

browse("Set role starts at the present role", async ({ world, open }) => {
  await world.signUp("artist", "designer");
  const page = await listing(open, "All", "artist");
  await press(row(page, "artist"), "Set role");
  assert.equal(await page.getByLabel("role", { exact: true }).locator(":checked").textContent(), "designer");
  await confirm(page);
  await sees(page, "Set role: artist: done");
  assert.equal((await account(world, "artist")).role, "designer");
});

browse("a report is closed, and can be opened again", async ({ world, open }) => {
  await join(world, "witness");
  await world.lua("dee.account(dee.player('bot1')):report(dee.player('witness'), 'runs in circles')");
  const page = await open("players");
  const reports = card(page, "Reports");
  await press(row(reports, "runs in circles"), "Close");
  await loses(reports, "runs in circles");
  await press(reports, "Closed");
  await sees(row(reports, "runs in circles"), "closed by owner");
  await press(row(reports, "runs in circles"), "Reopen");
  await loses(reports, "runs in circles");
  await press(reports, "Open");
  await sees(reports, "runs in circles");
});

browse(
  "a search of the chat finds a line from many pages back, by its words or its speaker",
  async ({ world, open }) => {
    await (await join(world, "whisperer")).say("The Gold is under the oak");
    await world.lua("for n = 1, 40 do dee.account(dee.player('bot1')):log_chat('say', 'chatter ' .. n) end");
    const chat = card(await open("players"), "Chat");
    for (const text of ["gold IS", "whisperer"]) {
      await chat.getByLabel("Search the chat").fill("");
      await sees(chat, "chatter 40");
      await chat.getByLabel("Search the chat").fill(text);
      await sees(chat, "The Gold is under the oak");
      assert.equal(await chat.locator("tbody tr").count(), 1);
    }
  },
);

browse("an operator makes a reset link, and exports and erases an account", async ({ world, open }) => {
  await join(world, "leaver");
  await world.lua("dee.team(dee.player('leaver'), 'red')");
  const page = await listing(open, "Personal data", "leaver");
  await press(row(page, "leaver"), "Reset password");
  const code = (await page.getByLabel("Link", { exact: true }).inputValue()).split("#reset=")[1];
  assert.equal((await world.api("POST", "/api/password-resets", { code, password: "a new one" })).name, "leaver");
  await press(page.getByRole("dialog"), "Close");

  const [download] = await Promise.all([page.waitForEvent("download"), press(row(page, "leaver"), "Export")]);
  assert.equal(JSON.parse(await readFile(await download.path())).avatar.team, "red");

  await press(row(page, "leaver"), "Erase");
  await page.getByRole("dialog").getByLabel("name").fill("leaver");
  await confirm(page);
  await sees(page, "Nobody.");
  await assert.rejects(account(world, "leaver"), /404/);
});
