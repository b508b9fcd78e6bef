// What reaches the canvas and the speakers. Each test furnishes a world of its own, and reads real pixels or samples.

import assert from "node:assert/strict";
import { copyFile, mkdir, writeFile } from "node:fs/promises";
import { join as joinPath } from "node:path";
import { crc32, deflateSync } from "node:zlib";
import { drawn, onScreen, play, settled, stats, until, walk } from "./harness.mjs";

const OWN_YARD = { game: "yard", args: [] };
const SMALL = { viewport: { width: 400, height: 300 } };

const withQuality = (quality) => ({
  device: SMALL,
  prepare: (page) =>
    page.addInitScript((it) => localStorage.setItem("dee:/:settings", it), JSON.stringify({ quality })),
});

/** Saves a file in the world's assets, and waits until the game has been reloaded. */
async function saveAsset(world, name, save) {
  const before = await world.version();
  await mkdir(joinPath(world.game, "assets"), { recursive: true });
  await save(joinPath(world.game, "assets", name));
  await until(async () => (await world.version()) !== before);
}

/** Adds a type with this visual, and one entity of it at each place. */
async function furnish(world, type, visual, ...places) {
  await world.write(`rules/${type}.lua`, `dee.entity("${type}", { visual = ${visual} })`);
  await world.lua(places.map((at) => `dee.spawn("${type}", { at = { ${at} } })`).join("\n"));
}

/** The canvas's next picture, as four bytes a pixel from the top left, within a rectangle of CSS pixels. */
function pixels(page, rectangle) {
  return page.evaluate(async ([left, top, width, height]) => {
    // The page asked for this frame first, so it has drawn by now, and the picture has not yet been handed over.
    await new Promise(requestAnimationFrame);
    const canvas = document.querySelector("canvas");
    const copy = new OffscreenCanvas(width, height).getContext("2d");
    copy.drawImage(canvas, -left, -top, canvas.clientWidth, canvas.clientHeight);
    return [...copy.getImageData(0, 0, width, height).data];
  }, rectangle);
}

/** The red, green and blue that are drawn at a point of the world. */
async function colorAt(page, point) {
  const [x, y] = await onScreen(page, point);
  return (await pixels(page, [Math.round(x), Math.round(y), 1, 1])).slice(0, 3);
}

const shows = (page, point, color) =>
  until(async () => (await colorAt(page, point)).every((channel, index) => Math.abs(channel - color[index]) <= 3));

/** A PNG file of one pixel. */
function png(color) {
  const word = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (kind, data) => {
    const body = Buffer.concat([Buffer.from(kind), data]);
    return Buffer.concat([word(data.length), body, word(crc32(body))]);
  };
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.from([0, 0, 0, 1, 0, 0, 0, 1, 8, 2, 0, 0, 0])),
    chunk("IDAT", deflateSync(Buffer.from([0, ...color]))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

/** A glTF file of an upright, unlit triangle round its origin, whose texture is of one colour. */
function banner(color) {
  const vertices = Buffer.from(Float32Array.of(-1, -0.5, 0, 1, -0.5, 0, 0, 1, 0, ...Array(6).fill(0.5)).buffer);
  const floats = { bufferView: 0, componentType: 5126, count: 3 };
  return JSON.stringify({
    asset: { version: "2.0" },
    extensionsUsed: ["KHR_materials_unlit"],
    scenes: [{ nodes: [0] }],
    nodes: [{ mesh: 0 }],
    meshes: [{ primitives: [{ attributes: { POSITION: 0, TEXCOORD_0: 1 }, material: 0 }] }],
    materials: [{ pbrMetallicRoughness: { baseColorTexture: { index: 0 } }, extensions: { KHR_materials_unlit: {} } }],
    textures: [{ source: 0 }],
    images: [{ uri: `data:image/png;base64,${png(color).toString("base64")}` }],
    accessors: [
      { ...floats, type: "VEC3", min: [-1, -0.5, 0], max: [1, 1, 0] },
      { ...floats, type: "VEC2", byteOffset: 36 },
    ],
    bufferViews: [{ buffer: 0, byteLength: vertices.length }],
    buffers: [
      { byteLength: vertices.length, uri: `data:application/octet-stream;base64,${vertices.toString("base64")}` },
    ],
  });
}

play("a model is drawn, changes live, and outlasts a lost context", OWN_YARD, async ({ world, join }) => {
  const [place, red, blue] = [
    [13.5, 1, 19],
    [200, 40, 30],
    [20, 60, 220],
  ];
  await saveAsset(world, "banner.gltf", (path) => writeFile(path, banner(red)));
  await furnish(world, "banner", `{ model = "banner.gltf" }`, place);
  const page = await join("ada", withQuality("lowest"));
  await shows(page, place, red);
  const held = async () => {
    const { geometries, textures } = (await stats(page)).renderer;
    return geometries + textures;
  };
  const before = await held();

  await saveAsset(world, "banner.gltf", (path) => writeFile(path, banner(blue)));
  await shows(page, place, blue);
  await until(async () => (await held()) <= before);

  await page.evaluate(async () => {
    const canvas = document.querySelector("canvas");
    const control = canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
    for (const [event, cause] of [
      ["lost", "loseContext"],
      ["restored", "restoreContext"],
    ]) {
      await new Promise((resolve) => {
        canvas.addEventListener(`webglcontext${event}`, () => setTimeout(resolve));
        control[cause]();
      });
    }
  });
  await shows(page, place, blue);
});

play("a shadow falls, a light lights, and copies share their calls", OWN_YARD, async ({ world, join }) => {
  await world.write("game.toml", `${await world.read("game.toml")}sun = { direction = [0, -1, 0.01] }\n`);
  const page = await join("ada", withQuality("medium"));
  const [shaded, lit] = [
    [13, 0, 19],
    [19.5, 0, 21],
  ];
  const [[, sunlitGreen], [unlitRed]] = [await colorAt(page, shaded), await colorAt(page, lit)];

  await furnish(world, "roof", "{ shape = { box = { 2, 0.2, 2 } } }", [13, 3, 19]);
  await until(async () => (await colorAt(page, shaded))[1] < 0.8 * sunlitGreen);
  const before = (await stats(page)).renderer;

  await world.lua(`for x = 1, 20 do dee.spawn("roof", { at = { 6 + x, 0.1, 10 } }) end`);
  await until(async () => (await stats(page)).renderer.triangles > before.triangles + 20 * 12);
  assert.equal((await stats(page)).renderer.calls, before.calls);

  await furnish(world, "lamp", `{ shape = { ball = 0.05 }, light = { color = "#ff0000" } }`, [19.5, 1, 20.5]);
  await until(async () => (await colorAt(page, lit))[0] > unlitRed + 50);
  assert.equal((await stats(page)).renderer.programs, before.programs);
});

play("land, its paint, the sea and the night are drawn in few calls", OWN_YARD, async ({ world, join }) => {
  const settings = `${await world.read("game.toml")}day_length = 86400
[worlds.main.terrain]
heights = [0, 1]
materials = [{ name = "clay", color = "#c02020" }, { name = "moss", color = "#20c020" }]
`;
  await world.write("game.toml", settings);
  const page = await join("ada", withQuality("lowest"));
  const [ahead, sky] = [
    [19, 0.3, 14],
    [16, 800, -5000],
  ];
  const isMostly = (channel) =>
    until(async () =>
      (await colorAt(page, ahead)).every((it, index, all) => index === channel || all[channel] > it + 25),
    );
  await isMostly(0);
  assert.ok((await stats(page)).renderer.calls < 80);

  await world.lua(`dee.player("ada").world:sculpt({ at = { ${ahead} }, radius = 4, paint = "moss" })`);
  await isMostly(1);
  const [, , dryBlue] = await colorAt(page, ahead);
  await world.write("game.toml", `${settings}water = 1.2\nwater_color = "#0000ff"\n`);
  await until(async () => (await colorAt(page, ahead))[2] > dryBlue + 60);

  assert.ok((await colorAt(page, sky))[2] > 180);
  await world.lua(`dee.player("ada").world:set_hour(0)`);
  await until(async () => (await colorAt(page, sky))[2] < 130);
});

play("a walker's legs swing", OWN_YARD, async ({ world, join }) => {
  const model = new URL("../../../content/games/keep/assets/adventurer.glb", import.meta.url);
  await saveAsset(world, "adventurer.glb", (path) => copyFile(model, path));
  await world.write("game.toml", `${await world.read("game.toml")}ground_color = "#000000"\n`);
  const page = await join("ada", withQuality("lowest"));
  await world.lua(`dee.player("ada").look:set({ model = "adventurer.glb", color = "#ffffff", scale = 1.5 })`);
  await settled(page);
  const [x, y] = await onScreen(page, "walker");

  // The camera follows the walker from its side, so only its stride changes the width of what is not black.
  await walk(page, "KeyA", 2);
  await page.keyboard.down("KeyA");
  const [width, widths] = [120, []];
  await until(async () => {
    const legs = await pixels(page, [Math.round(x) - width / 2, Math.round(y) - 12, width, 12]);
    const columns = legs.flatMap((value, index) => (index % 4 < 3 && value > 20 ? [(index >> 2) % width] : []));
    if (columns.length > 0) widths.push(Math.max(...columns) - Math.min(...columns));
    const turns = widths.filter((it, at) => it > 1.3 * Math.min(widths[at - 1], widths[at + 1]) && it > 10);
    return turns.length >= 3;
  });
});

/** Makes `loudness()` give the peaks that the left and the right speaker are being sent. */
function listenToSpeakers() {
  const connect = AudioNode.prototype.connect;
  AudioNode.prototype.connect = function (target, ...rest) {
    if (target instanceof AudioDestinationNode) {
      const sides = connect.call(this, new ChannelSplitterNode(this.context));
      const meters = [0, 1].map((side) => connect.call(sides, new AnalyserNode(this.context), side));
      window.speakers = this.context;
      window.loudness = () =>
        meters.map((meter) => {
          const samples = new Float32Array(meter.fftSize);
          meter.getFloatTimeDomainData(samples);
          return Math.max(...samples);
        });
    }
    return connect.call(this, target, ...rest);
  };
}

play("a sound comes from its side after a gesture, and not from a hidden tab", OWN_YARD, async ({ world, join }) => {
  const sound = new URL("../../../content/games/keep/assets/fire.wav", import.meta.url);
  await saveAsset(world, "fire.wav", (path) => copyFile(sound, path));
  await furnish(world, "fire", `{ shape = { ball = 0.2 }, sound = "fire.wav" }`, [19, 1, 20]);
  const page = await join("ada", { device: SMALL, prepare: (tab) => tab.addInitScript(listenToSpeakers) });
  await drawn(page);
  assert.equal(await page.evaluate(() => window.speakers), undefined);

  const isHeardOnTheRight = async () => {
    const [left, right] = await page.evaluate(() => window.loudness());
    return right > 0.01 && right > 3 * left && left > 0;
  };
  await page.keyboard.press("KeyZ");
  await until(isHeardOnTheRight);

  // A headless browser's tabs are never hidden.
  const setHidden = (hidden) => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  };
  await page.evaluate(setHidden, true);
  await until(() => page.evaluate(() => window.speakers.state === "suspended"));
  await page.evaluate(setHidden, false);
  await until(() => page.evaluate(() => window.speakers.state === "running"));

  await world.write("rules/fire.lua", `dee.entity("fire", { visual = { shape = { ball = 0.2 } } })`);
  await until(() => page.evaluate(() => window.loudness().every((peak) => peak < 1e-4)));
});
