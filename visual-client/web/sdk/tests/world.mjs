// A real `dee run` on a copy of a game, and a relay in front of it. DEE names the binary.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const DEE = process.env.DEE ?? fileURLToPath(new URL("../../../../target/release/dee", import.meta.url));
/** How long anything is waited for. It is only reached by a test that fails. */
const TIMEOUT_MS = 60_000;

export const run = promisify(execFile);

export async function startWorld({ source = new URL("game", import.meta.url), args = [], prepare } = {}) {
  const folder = await mkdtemp(join(tmpdir(), "dee-sdk-"));
  const [game, data] = [join(folder, "game"), join(folder, "data")];
  await cp(source, game, { recursive: true });
  await prepare?.(game);
  const server = spawn(DEE, ["run", game, "--data", data, "--listen", "127.0.0.1:0", "--json", ...args]);
  let log = "";
  server.stderr.on("data", (text) => {
    log += text;
  });
  const ended = once(server, "close");
  const failed = ended.then(() => Promise.reject(new Error(`dee run has ended:\n${log}`)));
  await Promise.race([once(createInterface(server.stdout), "line"), failed]);
  const dee = async (...args) => JSON.parse((await run(DEE, [...args, "--json", "--data", data])).stdout);
  return {
    url: await until(async () => (await dee("status")).web),
    dee,
    async killGateway() {
      process.kill((await dee("status")).nodes.find((node) => node.role === "gateway").pid, "SIGKILL");
    },
    async stop() {
      server.kill();
      await ended;
      await rm(folder, { recursive: true });
    },
  };
}

/** Passes TCP on to a world, so that a test can spoil the path. */
export async function startRelay(url) {
  const { hostname, port } = new URL(url);
  const paths = new Set();
  const server = createServer((near) => {
    const far = connect(Number(port), hostname);
    const path = { near, far };
    paths.add(path);
    for (const socket of [near, far]) socket.on("error", () => {});
    near.on("close", () => paths.delete(path) && far.destroy());
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    for (const { near } of paths) near.destroy();
  };
  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    cut,
    /** The open connections deliver nothing more to their clients, not even their end. */
    deafen() {
      for (const { near, far } of paths) far.unpipe(near).resume();
    },
    stop() {
      server.close();
      cut();
    },
  };
}

/** Waits until a probe gives something true. */
export async function until(probe) {
  const deadline = Date.now() + TIMEOUT_MS;
  while (Date.now() < deadline) {
    const found = await probe();
    if (found) return found;
    await setTimeout(20);
  }
  throw new Error(`this never held: ${probe}`);
}

/** Every event of that name from now on. */
export function record(player, name) {
  const events = [];
  player.on(name, (event) => events.push(event));
  return events;
}
