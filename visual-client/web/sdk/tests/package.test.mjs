// The package as a user gets it: packed, installed in an empty project, type-checked and run.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";
import { run, startWorld, until } from "./world.mjs";

const SDK = fileURLToPath(new URL("..", import.meta.url));
const MODULES = join(SDK, "../node_modules");

let project;
let world;
before(async () => {
  project = await mkdtemp(join(tmpdir(), "dee-sdk-user-"));
  await writeFile(join(project, "package.json"), '{ "type": "module" }');
  // Its one dependency is packed too, so that the test needs no registry.
  const { stdout } = await run("npm", ["pack", "--silent", "--ignore-scripts", SDK, join(MODULES, "ws")], {
    cwd: project,
  });
  await run("npm", ["install", "--offline", "--no-audit", ...stdout.trim().split("\n")], { cwd: project });
  world = await startWorld({ source: join(SDK, "../../../content/games/keep") });
});
after(() => Promise.all([world?.stop(), rm(project, { recursive: true })]));

test("the guide's program type-checks strictly and runs, and a misuse does not check", async () => {
  const guide = await readFile(join(SDK, "../../../docs/sdk.md"), "utf8");
  const program = guide.match(/```js\n(.*?)```/s)[1].replace("http://127.0.0.1:8080/", world.url);
  const misuse =
    "// @ts-expect-error\nplayer.on('chat', (line) => line.txt);\n// @ts-expect-error\nplayer.entity('door');";
  await writeFile(join(project, "main.ts"), `${program}\n${misuse}`);
  await run(join(MODULES, ".bin/tsc"), ["--strict", "--noEmit", "--module", "nodenext", "main.ts"], { cwd: project });

  await writeFile(join(project, "main.js"), program);
  const { stdout } = await run(process.execPath, ["main.js"], { cwd: project });
  assert.match(stdout, /Welcome to the Keep/);
  assert.match(stdout, /\{ ok: true \}/);
});

test("the example plays the keep in a terminal", async (context) => {
  const example = spawn(process.execPath, ["node_modules/dee-sdk/example/keep.js", world.url, "bea"], { cwd: project });
  context.after(() => example.kill());
  let screen = "";
  example.stdout.on("data", (text) => {
    screen += text;
  });
  example.stderr.pipe(process.stderr);
  await until(() => screen.includes("Welcome to the Keep"));
  const zOfBea = () => Number(screen.match(/bea at \S+, (\S+)(?!.*bea at)/s)?.[1]);
  const startZ = await until(zOfBea);
  example.stdin.write("e");
  await until(() => /1\. /.test(screen));
  await until(() => example.stdin.write("s") && zOfBea() > startZ + 1);
  example.stdin.write("\x03");
  assert.deepEqual(await once(example, "exit"), [0, null]);
});
