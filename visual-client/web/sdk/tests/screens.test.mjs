import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { join } from "dee-sdk";
import { startFullGateway } from "./full-gateway.mjs";
import { record, startWorld, until } from "./world.mjs";

let world;
before(async () => {
  world = await startWorld({ source: new URL("../../tests/arena", import.meta.url) });
});
after(() => world.stop());

async function visit(context, name, options) {
  const player = await join({ url: world.url, name, ...options });
  context.after(() => player.leave());
  return player;
}

const within = (widget) => [widget, ...widget.children.flatMap(within)];
const widgetsOf = (player, name) =>
  until(() => player.screens().find((it) => it.name === name)).then(({ root }) => within(root));
const next = (player, event) => new Promise((resolve) => player.on(event, resolve));
const read = (name, lua) => world.dee("eval", `local me = dee.player("${name}") return ${lua}`);

test("screens are read in the player's language, filled in, dragged on and closed", async (context) => {
  const ada = await visit(context, "ada", { locale: "ja-JP" });
  const changes = record(ada, "screens");
  await ada.call(ada.avatar, "register");
  assert.equal((await until(() => changes.at(-1)?.[0])).title, "登録");
  assert.deepEqual([ada.locale, ada.locales], ["ja", ["en", "ar", "ja", "ko", "zh"]]);
  const changed = next(ada, "locale");
  ada.setLocale("ko");
  assert.deepEqual([await changed, ada.translate("Arena")], ["ko", "투기장"]);

  const form = await widgetsOf(ada, "register");
  const [crest, slider, sign] = ["image", "slider", "button"].map((kind) => form.find((it) => it.kind === kind));
  assert.deepEqual([crest.style.color, slider.max, slider.value, sign.label], ["#00c0ff", 10, 2, "서명"]);
  assert.deepEqual(await ada.use(sign.call, { motto: "Onward", stake: 7, weapon: "Net" }), { ok: true });
  assert.equal(await read("ada", "me.motto .. me.stake"), "Onward7");

  await ada.call(ada.avatar, "inventory");
  const slots = (await widgetsOf(ada, "inventory_grid")).filter((it) => it.kind === "slot");
  const dragged = slots.find((it) => it.holds).holds;
  assert.deepEqual(await ada.use(slots.find((it) => it.label === "Head").onDrop, { dragged }), { ok: true });
  assert.equal(await read("ada", "me.worn.head.type"), "helmet");
  await ada.closeScreen("inventory_grid");
  await until(() => ada.screens().length === 0);
});

test("the camera follows the rules", async (context) => {
  const bea = await visit(context, "bea");
  assert.deepEqual(bea.camera, { mode: "orbit", distance: null, fov: null, locked: false });
  await read("bea", 'dee.camera(me):set({ mode = "top", fov = 40 })');
  await until(() => bea.camera.mode === "top");
  assert.equal(bea.camera.fov, 40);
});

test("a full gateway's queue is followed, and can be left", async (context) => {
  const { url, admit } = await startFullGateway(context, world.url, 7);
  await assert.rejects(join({ url, name: "hasty", onQueue: () => false }), { code: "left" });
  const places = [];
  const patient = visit(context, "patient", { url, onQueue: (place) => void places.push(place) });
  await until(() => places.length > 0);
  admit();
  assert.deepEqual([(await patient).state, places], ["connected", [7]]);
});
