// The Keep, seen from above. Run `node keep.js LINK NAME`, or open `index.html?url=LINK&name=NAME`.

import { join } from "dee-sdk";

const [WIDTH_M, DEPTH_M, PIXELS_PER_M] = [32, 20, 20];
const WAYS = { w: [0, -1], a: [-1, 0], s: [0, 1], d: [1, 0] };
const COLORS = { grass: "#8fbf6a", self: "#ffffff", character: "#f6c33c", fixed: "#77706a", other: "#a9713d" };

const canvas = globalThis.document?.querySelector("canvas");
const query = new URLSearchParams(globalThis.location?.search);
const [url, name] = canvas ? [query.get("url"), query.get("name")] : process.argv.slice(2);
const print = canvas ? (text) => document.querySelector("pre").replaceChildren(text) : console.log;
const player = await join({ url, name: name ?? `guest${Date.now() % 1e6}` }).catch((error) => {
  print(`Cannot join: ${error.message}`);
  throw error;
});

const log = [];
const note = (line) => line && log.push(line) > 3 && log.shift();
player.on("notice", note);
player.on("chat", ({ from, text }) => note(`${from}: ${text}`));
player.on("end", (error) => (canvas ? note(error.message) : process.exit()));

const held = new Set();
function hold(key, isDown) {
  held[isDown ? "add" : "delete"](key);
  const ways = [...held].map((it) => WAYS[it] ?? [0, 0]);
  player.move(...ways.reduce(([x, z], [dx, dz]) => [x + dx, z + dz], [0, 0]));
}

const simpleVerbs = (id) => player.verbs(id).filter((verb) => verb.args.every((arg) => arg.default !== null));

/** A digit answers a dialogue, E uses what is nearest, and the game's own keys use the avatar's verbs. */
async function press(key) {
  const choice = player.dialog?.choices[key - 1];
  const own = simpleVerbs(player.avatar).find((verb) => verb.key === key.toUpperCase());
  if (choice) return note((await player.choose(choice)).reason);
  if (own) return note((await player.call(player.avatar, own.name)).reason);
  if (key !== "e") return;
  const usable = around().filter((it) => it.id !== player.avatar && simpleVerbs(it).length > 0);
  for (const target of usable.sort((a, b) => Math.hypot(a.x, a.z) - Math.hypot(b.x, b.z)).slice(0, 5)) {
    const names = simpleVerbs(target).map((verb) => verb.name);
    const entry = (await player.menu(target)).find((it) => !it.refusal && names.includes(it.verb));
    if (entry) return note((await player.call(target, entry.verb)).reason);
  }
  note("There is nothing to use here.");
}

/** The solid things in view, largest first, each with its offset from the avatar and its colour. */
function around() {
  const [x, , z] = player.entity(player.avatar)?.position ?? [0, 0, 0];
  const solid = player.entities().filter((it) => it.body && it.body !== "sensor");
  const colorOf = (it) => COLORS[it.id === player.avatar ? "self" : it.body] ?? COLORS.other;
  const things = solid.map((it) => ({ ...it, x: it.position[0] - x, z: it.position[2] - z, color: colorOf(it) }));
  return things.sort((a, b) => b.size[0] * b.size[2] - a.size[0] * a.size[2]);
}

function status() {
  const { position: [x, , z] = [0, 0, 0], label = "", fields = {} } = player.entity(player.avatar) ?? {};
  const { text, choices = [] } = player.dialog ?? {};
  const head = `${label} at ${x.toFixed(0)}, ${z.toFixed(0)} · ${Math.round(fields.health)} health · ${fields.coins} coins`;
  const lines = text ? [text, ...choices.map((it, index) => `${index + 1}. ${it}`)] : log;
  return [player.state === "connected" ? head : player.state, "W A S D walk · E uses · Q swings", ...lines].join("\n");
}

function drawOnCanvas(pen) {
  pen.reset();
  pen.fillStyle = COLORS.grass;
  pen.fillRect(0, 0, canvas.width, canvas.height);
  for (const { id, x, z, yaw, size, color, body, label } of around()) {
    pen.setTransform(1, 0, 0, 1, (x + WIDTH_M / 2) * PIXELS_PER_M, (z + DEPTH_M / 2) * PIXELS_PER_M);
    Object.assign(pen, { fillStyle: "#10200c", textAlign: "center", font: "12px system-ui" });
    if (body === "character" || player.verbs(id).length > 0) pen.fillText(label, 0, -6 - size[2] * 10);
    pen.fillStyle = color;
    pen.rotate(-yaw);
    pen.scale(size[0] * PIXELS_PER_M, size[2] * PIXELS_PER_M);
    pen.fillRect(-0.5, -0.5, 1, 1);
  }
  print(status());
  requestAnimationFrame(() => drawOnCanvas(pen));
}

function drawInTerminal() {
  const things = around().reverse();
  const cell = (x, z) => {
    const found = things.find(({ yaw, size, ...at }) => {
      const [dx, dz, sin, cos] = [x - at.x, z - at.z, Math.sin(yaw), Math.cos(yaw)];
      return (
        Math.abs(dx * cos - dz * sin) <= Math.max(size[0], 1) / 2 &&
        Math.abs(dx * sin + dz * cos) <= Math.max(size[2], 1) / 2
      );
    });
    const rgb = (found?.color ?? COLORS.grass).match(/\w\w/g).map((hex) => Number.parseInt(hex, 16));
    return `\x1b[48;2;${rgb.join(";")}m  \x1b[m`;
  };
  const span = (length) => Array.from({ length }, (_, index) => index - length / 2);
  const rows = span(DEPTH_M).map((z) => span(WIDTH_M).reduce((row, x) => row + cell(x, z), ""));
  // Others' text must not be able to send the terminal commands.
  print(`\x1b[H${rows.join("\n")}\n\x1b[J${status().replace(/[^\P{Cc}\n]/gu, "")}`);
}

if (canvas) {
  addEventListener("keydown", ({ key, repeat }) => repeat || hold(key, true) || press(key));
  addEventListener("keyup", ({ key }) => hold(key, false));
  drawOnCanvas(canvas.getContext("2d"));
} else {
  // A terminal does not say when a key is let go, so each press walks for a moment.
  let timer;
  process.stdin.setRawMode?.(true);
  process.stdin.setEncoding("utf8").on("data", (keys) => {
    if (keys.includes("\x03")) return player.leave();
    clearTimeout(timer);
    held.clear();
    hold(keys[0], true);
    timer = setTimeout(hold, 300, keys[0], false);
    press(keys[0]);
  });
  console.clear();
  setInterval(drawInTerminal, 100);
}
