import assert from "node:assert/strict";
import { browse, press, sees } from "../browser.mjs";
import { PASSWORD } from "../world.mjs";

browse("signing in takes the right password, and shows only what the role allows", async ({ world, open }) => {
  await world.signUp("mo", "moderator");
  const page = await open("", { token: null });
  await page.getByLabel("Name").fill("mo");
  for (const password of ["wrong horse", PASSWORD]) {
    await page.getByLabel("Password").fill(password);
    await press(page, "Sign in");
    if (password !== PASSWORD) await page.locator(".problem").waitFor();
  }
  await sees(page, "bot1");
  assert.deepEqual(await page.locator("nav a").allTextContents(), ["Players"]);
});

browse("signing out ends a named token too", async ({ world, open }) => {
  const { token } = await world.api("POST", "/api/tokens", { name: "lent", role: "moderator" });
  const page = await open("players", { token });
  await press(page, "Sign out");
  await sees(page, "You have signed out.");
  assert.equal((await world.send("GET", "/api", undefined, token)).status, 401);
});

browse(
  "a sign-out while the world is down says so, and ends the session once the world is back",
  async ({ world, open }) => {
    const token = await world.signUp("leaver", "moderator");
    const page = await open("players", { token });
    await sees(page, "Reports");
    const { pid } = await world.api("GET", "/api/nodes/manager");
    await world.withoutSupervisor(async () => {
      process.kill(pid, "SIGKILL");
      await press(page, "Sign out");
      await sees(page, "Could not sign out");
      assert.equal(await page.getByText("Reports").count(), 0);
    });
    await sees(page, "You have signed out.");
    assert.equal((await world.send("GET", "/api", undefined, token)).status, 401);
  },
  { disrupts: true },
);
