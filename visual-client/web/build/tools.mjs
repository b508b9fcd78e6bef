// Runs the programs of the wasm toolchain.

import { spawnSync } from "node:child_process";

export const TARGET = "wasm32-unknown-unknown";
const MAX_OUTPUT_BYTES = 64 << 20;

/** Returns what the program printed. Its errors go to the terminal. */
export function run(program, args) {
  const options = { stdio: ["ignore", "pipe", "inherit"], encoding: "utf8", maxBuffer: MAX_OUTPUT_BYTES };
  const { status, error, stdout } = spawnSync(program, args, options);
  if (error?.code === "ENOENT") throw new Error(`${program} is not on PATH; scripts/bundle installs it`);
  if (error || status !== 0) throw new Error(`${program} failed`, { cause: error });
  return stdout;
}

export function cargoMetadata() {
  return JSON.parse(run("cargo", ["metadata", "--quiet", "--format-version", "1", "--filter-platform", TARGET]));
}
