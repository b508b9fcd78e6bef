// A real `dee run` on a copy of the test game. DEE names the binary.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";

const DEE = process.env.DEE ?? "../../target/release/dee";

export async function startWorld() {
  const folder = await mkdtemp(join(tmpdir(), "dee-console-"));
  const [game, data] = [join(folder, "game"), join(folder, "data")];
  await cp(new URL("game", import.meta.url), game, { recursive: true });
  const children = [];
  const start = (...args) => {
    children.unshift(spawn(DEE, [...args, "--data", data], { stdio: ["ignore", "pipe", "ignore"] }));
    return children[0];
  };
  const server = start("run", game, "--listen", "127.0.0.1:0", "--dynamic", "2", "--json");
  const [line] = await once(createInterface(server.stdout), "line");
  const { console: link, http } = JSON.parse(line);
  return {
    link,
    origin: `http://${http}`,
    start,
    dee: async (...args) => JSON.parse((await promisify(execFile)(DEE, [...args, "--json", "--data", data])).stdout),
    async stop() {
      for (const child of children.filter((it) => it.exitCode === null)) {
        child.kill();
        await once(child, "exit");
      }
      await rm(folder, { recursive: true });
    },
  };
}

/** Waits until a probe gives something true. The test's own time limit ends the wait. */
export async function until(probe) {
  for (;;) {
    const found = await probe().catch(() => undefined);
    if (found) return found;
    await setTimeout(100, undefined, { ref: false });
  }
}
