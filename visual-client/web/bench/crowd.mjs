// The cost of a frame with 2,000 entities in view and 100 of them walking, and how memory changes meanwhile.

import { writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { inBrowser, inKeep, percentile, rounded, until } from "./setup.mjs";

const [ENTITIES, WALKERS] = [2000, 100];
/** The scenery is spread this far round the spawn point, and a bot that strays further is brought back. */
const RADIUS_M = 45;
const SCENERY = ["flowers", "bush", "rock", "stump", "flowers", "bones", "hay_bale", "pine"];
const SPAWNS_PER_CALL = 200;
const MAX_LOAD_MS = 300_000;
const [WARM_UP_S, SAMPLE_S] = [10, 10];

/** Lua that adds these pieces of scenery. The golden angle spreads them evenly. */
const plant = (first, last) => `(function()
  local kinds = { ${SCENERY.map((kind) => `"${kind}"`)} }
  for n = ${first}, ${last} do
    local metres, angle = ${RADIUS_M} * math.sqrt(0.02 + 0.98 * (n * 0.754877 % 1)), n * 2.399963
    dee.spawn(kinds[n % #kinds + 1], { at = { 2 + metres * math.cos(angle), 0, 34 + metres * math.sin(angle) }, yaw = n })
  end
end)()`;

const recall = (names) => `(function()
  for _, name in ipairs({ ${names.map((name) => `"${name}"`)} }) do dee.player(name).body:move_to({ world = "main" }) end
end)()`;

/** Runs in the page. */
const chooseQuality = (quality) => localStorage.setItem("dee:/:settings", JSON.stringify({ quality }));

/** Runs in the page. Every draw call is still made, but for no instances. */
function skipDrawing() {
  const { drawElementsInstanced } = WebGL2RenderingContext.prototype;
  WebGL2RenderingContext.prototype.drawElementsInstanced = function (mode, count, type, offset) {
    drawElementsInstanced.call(this, mode, count, type, offset, 0);
  };
}

const seenBots = (page) =>
  page.evaluate(() => {
    const [x, , z] = window.dee.state().position;
    const bots = window.dee.entities().filter(({ label }) => /^bot\d+$/.test(label));
    return bots.map(({ label, position }) => ({ label, x: position[0] - x, z: position[2] - z }));
  });

/** Waits until this many entities are in view, with their models. A software renderer's shaders can take minutes. */
async function waitForView(page, entities) {
  const isReady = (least) => window.dee.state().entities >= least && window.dee.sight().isLoaded;
  await page.waitForFunction(isReady, entities, { polling: 250, timeout: MAX_LOAD_MS });
}

/** Starts the bots, and adds scenery until enough is in view. */
async function fill(world, page) {
  await waitForView(page, 1);
  world.start("bots", "--count", String(WALKERS));
  await until(async () => (await world.dee("status")).players > WALKERS);
  await world.lua(recall(Array.from({ length: WALKERS }, (_, index) => `bot${index + 1}`)));
  await until(async () => (await seenBots(page)).length >= WALKERS);
  const missing = ENTITIES - (await page.evaluate(() => window.dee.state().entities));
  for (let first = 1; first <= missing; first += SPAWNS_PER_CALL) {
    await world.lua(plant(first, Math.min(first + SPAWNS_PER_CALL - 1, missing)));
  }
  await waitForView(page, ENTITIES * 0.99);
}

async function metrics(devtools) {
  const { metrics } = await devtools.send("Performance.getMetrics");
  return Object.fromEntries(metrics.map(({ name, value }) => [name, value]));
}

/** Without a GPU, drawing takes every core from the page. So the script's cost is its CPU time, which a trace has. */
async function timeFrames(page, devtools, seconds) {
  const browser = page.context().browser();
  await browser.startTracing(page, { categories: ["devtools.timeline"] });
  const before = await metrics(devtools);
  await sleep(seconds * 1000);
  const after = await metrics(devtools);
  const { traceEvents } = JSON.parse(await browser.stopTracing());
  const [from, to] = [before, after].map(({ Timestamp }) => Timestamp * 1e6);
  const frames = traceEvents.filter((it) => it.name === "FireAnimationFrame" && it.ts >= from && it.ts + it.dur <= to);
  return {
    frameCpuMs: frames.map(({ tdur }) => tdur / 1000),
    frameWallMs: frames.map(({ dur }) => dur / 1000),
    scriptCpuS: after.ScriptDuration - before.ScriptDuration,
    seconds: after.Timestamp - before.Timestamp,
  };
}

/** Watches for a while. Its own look at the page comes before and after, so is not counted. */
async function sample(world, page, devtools, seconds) {
  const botsBefore = new Map((await seenBots(page)).map((bot) => [bot.label, bot]));
  const timings = await timeFrames(page, devtools, seconds);
  const { entities, renderer, wasmBytes } = await page.evaluate(() => ({
    ...window.dee.state(),
    ...window.dee.stats(),
  }));
  const bots = await seenBots(page);
  const hasWalked = ({ label, x, z }) => Math.hypot(x - botsBefore.get(label)?.x, z - botsBefore.get(label)?.z) > 0.1;
  const strays = bots.filter(({ x, z }) => Math.hypot(x, z) > RADIUS_M).map(({ label }) => label);
  if (strays.length > 0) await world.lua(recall(strays));
  await devtools.send("HeapProfiler.collectGarbage");
  const { usedSize, backingStorageSize } = await devtools.send("Runtime.getHeapUsage");
  return {
    ...timings,
    entities,
    walking: bots.filter(hasWalked).length,
    ...renderer,
    wasmBytes,
    scriptBytes: usedSize + backingStorageSize,
  };
}

function summarize(samples) {
  const column = (name) => samples.flatMap((it) => it[name]);
  const sum = (name) => column(name).reduce((a, b) => a + b);
  const [frameMs, ends] = [column("frameCpuMs"), [samples[0], samples.at(-1)]];
  if (frameMs.length === 0) throw new Error("no frame was drawn; choose a lower quality");
  const mebibytes = (name) => ends.map((it) => rounded(it[name] / 2 ** 20)).join(" to ");
  return {
    fewestEntities: Math.min(...column("entities")),
    medianWalking: percentile(column("walking"), 0.5),
    framesPerS: rounded(frameMs.length / sum("seconds")),
    medianFrameCpuMs: rounded(percentile(frameMs, 0.5)),
    p99FrameCpuMs: rounded(percentile(frameMs, 0.99)),
    medianFrameWallMs: rounded(percentile(column("frameWallMs"), 0.5)),
    // This also has the ticks and packets between frames, so it grows as the frame rate falls.
    allScriptCpuMsPerFrame: rounded((sum("scriptCpuS") * 1000) / frameMs.length),
    mostDrawCalls: Math.max(...column("calls")),
    mostTriangles: Math.max(...column("triangles")),
    wasmMiB: mebibytes("wasmBytes"),
    scriptMiB: mebibytes("scriptBytes"),
    geometries: ends.map((it) => it.geometries).join(" to "),
    textures: ends.map((it) => it.textures).join(" to "),
  };
}

async function watch(world, page, { quality, seconds, profile, skipsDrawing }) {
  await page.addInitScript(chooseQuality, quality);
  if (skipsDrawing) await page.addInitScript(skipDrawing);
  await page.goto(`${world.web}?name=ada`);
  await until(() => page.evaluate(() => window.dee.state().joined));
  const inForce = await page.evaluate(() => window.dee.sight().quality);
  if (inForce !== quality) throw new Error(`the page has the quality "${inForce}", and not "${quality}"`);
  await fill(world, page);
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  await sample(world, page, devtools, WARM_UP_S);
  if (profile) await devtools.send("Profiler.enable").then(() => devtools.send("Profiler.start"));
  const samples = [];
  while (samples.length * SAMPLE_S < seconds) samples.push(await sample(world, page, devtools, SAMPLE_S));
  if (profile) await writeFile(profile, JSON.stringify((await devtools.send("Profiler.stop")).profile));
  return [{ quality, skipsDrawing, ...summarize(samples) }];
}

export function measureCrowd(options) {
  return inKeep([], (world) => inBrowser((page) => watch(world, page, options)));
}
