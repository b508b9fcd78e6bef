// What the page says when the game cannot be played.

import assert from "node:assert/strict";
import { button, drawn, joined, play, sees, stats, TRANSPORTS, until, walk } from "../harness.mjs";

const YARD = { game: "yard" };
const message = (page, name) => page.getByRole("alertdialog", { name });
const withScript = (script) => ({ prepare: (page) => page.addInitScript(script) });

play("a browser that lacks what the game needs is told so", YARD, async ({ open }) => {
  const withoutWebGl = await open(
    {},
    withScript(() => (HTMLCanvasElement.prototype.getContext = () => null)),
  );
  await sees(message(withoutWebGl, "This browser cannot draw the game"), "WebGL 2");

  const withoutWasm = await open(
    {},
    withScript(() => delete window.WebAssembly),
  );
  await sees(message(withoutWasm, "This browser cannot run the game"), "WebAssembly");

  const withoutScripts = await open({}, { device: { javaScriptEnabled: false } });
  assert.match(await withoutScripts.locator("#loading").innerText(), /needs JavaScript/);

  const cutOff = await open({ name: "cut" }, { prepare: (page) => page.route(/\.wasm$/, (route) => route.abort()) });
  await message(cutOff, "The game could not be loaded").waitFor();
  await cutOff.unrouteAll();
  await button(cutOff, "Reload").click();
  await joined(cutOff);
});

play("a browser that forbids storage still plays", YARD, async ({ join }) => {
  const forbid = () => {
    for (const name of ["localStorage", "sessionStorage", "indexedDB"]) {
      Object.defineProperty(window, name, {
        get() {
          throw new DOMException("Access is denied", "SecurityError");
        },
      });
    }
  };
  await walk(await join("private", withScript(forbid)), "KeyA");
});

play("a lost context is reported, and the picture returns with it", YARD, async ({ join }) => {
  const page = await join("gail");
  await drawn(page);
  const loser = await page.evaluateHandle(() => world.getContext("webgl2").getExtension("WEBGL_lose_context"));
  await loser.evaluate((it) => it.loseContext());
  await message(page, "The picture has been lost").waitFor();
  await loser.evaluate((it) => it.restoreContext());
  await message(page).waitFor({ state: "detached" });
  await walk(page, "KeyA");
  await drawn(page);
  assert.ok((await stats(page)).renderer.triangles > 0);
});

play("an unreachable server is reported, and joined once it answers", YARD, async ({ open }) => {
  const page = await open({ name: "una" }, { prepare: (page) => page.route("**/client.json", (it) => it.abort()) });
  await message(page, "The world cannot be reached").waitFor();
  await button(message(page), "Cancel").click();
  await button(page, "Play as a guest").click();
  await message(page, "The world cannot be reached").waitFor();
  await page.unrouteAll();
  await joined(page);
  assert.equal(await message(page).count(), 0);
});

play("a full world says so", { ...YARD, args: ["--connections-per-address", "2"] }, async ({ world, open }) => {
  world.start("bots", "--count", "2");
  await until(() => world.lua("dee.count('walker') == 2"));
  for (const transport of TRANSPORTS) {
    await sees(await open({ name: "late", transport }), /as many connections as this server allows/);
  }
});

play("the page reloads for a new build, and never in a loop", YARD, async ({ open }) => {
  let [loads, staleAnswers] = [0, 1];
  const prepare = (page) => {
    page.on("request", (request) => (loads += Number(request.isNavigationRequest())));
    return page.route("**/client.json", async (route) => {
      const json = await (await route.fetch()).json();
      await route.fulfill({ json: staleAnswers-- > 0 ? { ...json, build: "another" } : json });
    });
  };
  const page = await open({ name: "olde" }, { prepare });
  await joined(page);
  assert.equal(loads, 2);

  staleAnswers = Number.POSITIVE_INFINITY;
  await page.reload();
  await message(page, "The game has been updated").waitFor();
  assert.equal(loads, 4);
});
