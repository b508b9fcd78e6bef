// Builds the page into dist, and the SDK's WebAssembly into sdk/generated. Both are committed, so that installing DEE
// needs neither Node nor a wasm toolchain. cargo, wasm-bindgen and wasm-opt come from PATH: see scripts/bundle.

import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { checkLocks } from "./build/locks.mjs";
import { buildPage, writePage } from "./build/page.mjs";
import { sourceStamp } from "./build/stamp.mjs";
import { buildWasm, PLAYER, SDK } from "./build/wasm.mjs";

const USAGE = `Usage: node build.mjs [OPTIONS]
  --check       Fails if dist is stale, and builds nothing. It needs no Rust.
  --dev         Builds quickly: no optimisation, little compression, and only the page.
  --no-wasm     With --dev, keeps the WebAssembly of the last build.
  --only NAME   Builds only "page" or only "sdk".
  --out FOLDER  Writes the page there, and not to dist. --dev needs it.`;

async function main({ check, dev, only = dev ? "page" : undefined, out, "no-wasm": keepsWasm, help }) {
  if (help) return console.log(USAGE);
  if (![undefined, "page", "sdk"].includes(only) || (keepsWasm && !dev)) throw new Error(USAGE);
  if ((dev || only) && only !== "sdk" && !out) throw new Error("A partial build must not replace dist: pass --out.");
  const folder = out && resolve(out);
  process.chdir(import.meta.dirname);

  if (check) {
    await checkLocks();
    if ((await readFile("dist/stamp", "utf8").catch(() => "")) !== (await sourceStamp())) {
      throw new Error("visual-client/web/dist is stale; run scripts/bundle");
    }
    return;
  }
  if (!dev) await checkLocks();
  const stamp = await sourceStamp();
  if (only !== "page") await buildWasm(SDK, { dev });
  if (only === "sdk") return;
  if (!keepsWasm) await buildWasm(PLAYER, { dev });
  await writePage(folder ?? "dist", await buildPage(stamp, { dev }), stamp, { dev });
}

const [flag, text] = [{ type: "boolean" }, { type: "string" }];
try {
  await main(
    parseArgs({ options: { check: flag, dev: flag, help: flag, "no-wasm": flag, only: text, out: text } }).values,
  );
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
