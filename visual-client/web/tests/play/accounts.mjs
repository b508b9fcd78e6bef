// Getting in and out, and what a reload keeps.

import assert from "node:assert/strict";
import { button, comesTrue, dialog, entity, joined, PASSWORD, play, sees, state } from "../harness.mjs";

const YARD = { game: "yard" };
const field = (page, name) => page.getByLabel(name, { exact: true });
const alert = (page) => page.getByRole("alert");
const everythingStored = (page) => page.evaluate(() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }]));

async function signIn(page, name, password) {
  await button(page, "Sign in").click();
  await field(page, "Name").fill(name);
  await field(page, "Password").fill(password);
  await page.keyboard.press("Enter");
}

play("a guest types a name, and a reload resumes that avatar without the form", YARD, async ({ open }) => {
  const page = await open();
  await field(page, "Name").waitFor();
  await page.keyboard.type("Żaneta\n");
  await joined(page);
  const { id } = await entity(page, "Żaneta");
  await page.reload();
  await joined(page);
  assert.equal((await entity(page, "Żaneta")).id, id);
  assert.match(await page.title(), /Yard/);
});

play("a player signs up, stays signed in, signs out, and signs in again", YARD, async ({ world, open }) => {
  const page = await open();
  await button(page, "Sign up").click();
  await field(page, "Name").fill("sam");
  await field(page, "Password").fill(PASSWORD);
  await field(page, "Password again").fill(PASSWORD);
  assert.equal(await field(page, "Password").getAttribute("type"), "password");
  await page.keyboard.press("Enter");
  await button(dialog(page, "Your avatar"), "Done").click();

  await page.reload();
  await joined(page);
  assert.match(await everythingStored(page), /"token/);
  assert.ok(!(await everythingStored(page)).includes(PASSWORD));

  await button(page, /^Menu/).click();
  await button(page, "Leave this world").click();
  await field(page, "Name").waitFor();
  await comesTrue(world, "sam", "not dee.account(me).online");
  assert.doesNotMatch(await everythingStored(page), /sam/);

  await signIn(page, "sam", "not the password");
  await sees(alert(page), /password/);
  assert.equal(await field(page, "Password").inputValue(), "");
  await signIn(page, "sam", PASSWORD);
  await joined(page);
});

play("a link that cannot be used says why, and offers the form", YARD, async ({ world, open }) => {
  await world.signUp("owned");
  const page = await open({ name: "x".repeat(200) });
  await sees(alert(page), /A name has 1 to \d+ characters/);
  await page.goto(`${world.web}?name=ada&transport=pigeon`);
  await sees(alert(page), /"webtransport" or "websocket", and not "pigeon"/);
  await page.goto(`${world.web}?name=owned`);
  await sees(alert(page), /password/);
  assert.equal((await state(page)).joined, false);

  await page.evaluate(() => localStorage.setItem("dee:/:accounts", '[{ "name": "owned", "token": "expired" }]'));
  await page.reload();
  await button(page.getByRole("alertdialog", { name: "You could not be let in" }), "Sign in").click();
  await field(page, "Password").waitFor();
  await page.keyboard.type(`${PASSWORD}\n`);
  await joined(page);
});

play("a second tab takes the account over, and the first can take it back", YARD, async ({ join }) => {
  const first = await join("twin");
  const second = await join("twin", { beside: first, transport: "websocket" });
  await sees(first.getByRole("alertdialog"), "This account has been signed in from somewhere else.");
  assert.equal((await state(first)).joined, false);
  await button(first, "Join again").click();
  await joined(first);
  await sees(second.getByRole("alertdialog"), "You have been disconnected");
});
