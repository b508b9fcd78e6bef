// Signing in with a real OpenID Connect provider, linking one, and changing or resetting a password.

import assert from "node:assert/strict";
import { CLIENT, startProvider } from "../../../../world-manager/api/console/tests/provider.mjs";
import { startFullGateway } from "../../sdk/tests/full-gateway.mjs";
import { button, comesTrue, dialog, entity, joined, PASSWORD, picture, play, sees, state } from "../harness.mjs";

process.env.STUDIO_SECRET = CLIENT.secret;

const field = (page, name) => page.getByLabel(name, { exact: true });

async function addProvider(world, context) {
  const provider = await startProvider();
  context.after(() => provider.stop());
  provider.open([`${world.web}sign-in/studio/callback`]);
  const keys = `issuer = "${provider.issuer}"\nclient_id = "${CLIENT.id}"\nsecret_env = "STUDIO_SECRET"\nlabel = "Studio"`;
  await world.write("game.toml", `${await world.read("game.toml")}\n[sign_in.studio]\n${keys}\n`);
  return provider;
}

/** Goes through the provider's own pages. */
async function signInAs(page, login) {
  await page.locator("[name=login]").fill(login);
  await page.locator("[name=password]").fill("any");
  await button(page, "Sign-in").click();
  await button(page, "Continue").click();
}

async function openAccount(page) {
  await button(page, /^Menu/).click();
  await button(page, "Account").click();
}

play(
  "a provider signs a new player in, and is linked to a guest",
  { game: "yard", args: [] },
  async ({ world, open, join, context }) => {
    const options = { mayVisit: (await addProvider(world, context)).issuer };
    await world.signUp("taken");
    const page = await open({}, options);
    await button(page, "Sign in with Studio").click();
    await signInAs(page, "alice");
    await dialog(page, "Choose your name").waitFor();
    for (const name of ["taken", "Alice"]) {
      await field(page, "Name").fill(name);
      await page.keyboard.press("Enter");
      if (name === "taken") await page.getByRole("alert").waitFor();
    }
    await entity(page, "Alice");
    assert.equal(new URL(page.url()).hash, "");
    await page.reload();
    await entity(page, "Alice");
    await page.close();

    const guest = await join("bo", options);
    await openAccount(guest);
    await button(guest, "Link Studio").click();
    await signInAs(guest, "robert");
    await button(guest.getByRole("alertdialog", { name: "Your accounts are linked" }), "Continue").click();
    await joined(guest);
    await guest.close();

    const elsewhere = await open({}, options);
    await elsewhere.goto(`${world.web}?again#state=${"a".repeat(32)}&ticket=planted&name=mallory&new=1`);
    await button(elsewhere, "Sign in with Studio").click();
    await signInAs(elsewhere, "robert");
    await entity(elsewhere, "bo");
  },
);

play("a guest is given a password, changes it, and has it reset", { game: "yard" }, async ({ world, open, join }) => {
  const page = await join("cy");
  const opens = async (password) => (await world.send("POST", "/api/sessions", { name: "cy", password }, null)).ok;
  const change = async (old, password) => {
    await button(page, "Change password").click();
    await field(page, "Current password, if you have one").fill(old);
    for (const name of ["New password", "New password again"]) await field(page, name).fill(password);
    await page.keyboard.press("Enter");
  };
  await openAccount(page);
  await change("", PASSWORD);
  await sees(page, "Your password has been changed.");
  await comesTrue(world, "cy", "not dee.account(me).guest");
  await change(PASSWORD, "battery staple");
  await sees(page, "Your password has been changed.");
  assert.deepEqual([await opens(PASSWORD), await opens("battery staple")], [false, true]);
  await page.reload();
  await joined(page);
  await page.close();

  const reset = await open();
  await reset.goto((await world.dee("account", "reset", "cy")).link);
  await field(reset, "New password").fill("short");
  await reset.keyboard.press("Enter");
  await reset.locator(".detail").waitFor();
  await picture(reset, "reset");
  await field(reset, "New password").fill("a third password");
  await button(reset, "Save").click();
  await entity(reset, "cy");
  assert.ok(await opens("a third password"));
});

play(
  "a full gateway gives the player's place, and then lets them in",
  { game: "arena" },
  async ({ world, open, context }) => {
    const { url, admit } = await startFullGateway(context, world.web, 7);
    const page = await open({ name: "patient", transport: "websocket" }, { url });
    await sees(page, "You are number 7 in the queue");
    await sees(page, "Three bouts to glory");
    await page.locator("#loading").waitFor({ state: "hidden" });
    assert.equal((await state(page)).joined, false);
    admit();
    await joined(page);
  },
);
