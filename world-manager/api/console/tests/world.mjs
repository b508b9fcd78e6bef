// A real `dee run` on a copy of a game, for these tests and the browser client's. DEE names the binary.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const DEE = process.env.DEE ?? fileURLToPath(new URL("../../../../target/release/dee", import.meta.url));
export const PASSWORD = "correct horse";
/** How long anything is waited for. It is only reached by a test that fails. */
export const TIMEOUT_MS = 60_000;

async function whileStopped(pid, meanwhile, signalAfter) {
  process.kill(pid, "SIGSTOP");
  try {
    await meanwhile();
  } finally {
    process.kill(pid, signalAfter);
  }
}

/** `options` are those of `dee run`. */
export async function startWorld(source = new URL("game", import.meta.url), options = ["--dynamic", "2"]) {
  const folder = await mkdtemp(join(tmpdir(), "dee-console-"));
  const [game, data] = [join(folder, "game"), join(folder, "data")];
  await cp(source, game, { recursive: true });
  const children = [];
  const start = (...args) => {
    children.unshift(spawn(DEE, [...args, "--data", data], { stdio: ["ignore", "pipe", "pipe"] }));
    return children[0];
  };
  const listen = options.includes("--listen") ? [] : ["--listen", "127.0.0.1:0"];
  const server = start("run", game, ...listen, ...options, "--json");
  let log = "";
  server.stderr.on("data", (text) => {
    log += text;
  });
  const ended = once(server, "close").then(() => Promise.reject(new Error(`dee run has ended:\n${log}`)));
  const [line] = await Promise.race([once(createInterface(server.stdout), "line"), ended]);
  const { console: link, http } = JSON.parse(line);
  const [origin, owner] = [`http://${http}`, new URL(link).hash.replace("#token=", "")];

  const send = (method, path, body, token = owner) => {
    const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
    return fetch(origin + path, { method, headers, body: JSON.stringify(body) });
  };
  const api = async (...request) => {
    const reply = await send(...request);
    const text = await reply.text();
    if (!reply.ok) throw new Error(`${request[0]} ${request[1]}: ${reply.status} ${text}`);
    return text && JSON.parse(text);
  };
  const version = async () => (await api("GET", "/api")).content_version;
  /** Keeps `dee run` from replacing what dies meanwhile. */
  const withoutSupervisor = (meanwhile) => whileStopped(server.pid, meanwhile, "SIGCONT");
  return {
    link,
    origin,
    game,
    data,
    withoutSupervisor,
    /** Freezes one of its processes for a while, and then has that replaced. */
    withFrozen: (pid, meanwhile) => withoutSupervisor(() => whileStopped(pid, meanwhile, "SIGKILL")),
    start: (...args) => start(...args).stderr.resume(),
    send,
    api,
    version,
    dee: async (...args) => JSON.parse((await promisify(execFile)(DEE, [...args, "--json", "--data", data])).stdout),
    lua: async (lua) => (await api("POST", "/api/evaluations", { lua })).value,
    read: async (path) => (await api("GET", "/api/files")).items.find((file) => file.path === path)?.text,
    write: async (path, text) => api("PATCH", "/api/files", { base: await version(), write: [{ path, text }] }),
    /** Makes an account, and gives its token. */
    async signUp(name, role) {
      const { token } = await api("POST", "/api/accounts", { name, password: PASSWORD }, null);
      if (role) await api("PUT", `/api/accounts/${encodeURIComponent(name)}/role`, { role });
      return token;
    },
    async stop() {
      for (const child of children.filter((it) => it.exitCode === null && it.signalCode === null)) {
        child.kill();
        await once(child, "exit");
      }
      await rm(folder, { recursive: true });
    },
  };
}

/** Waits until a probe gives something true. */
export async function until(probe) {
  const deadline = Date.now() + TIMEOUT_MS;
  let cause;
  while (Date.now() < deadline) {
    const found = await probe().catch((error) => {
      cause = error;
    });
    if (found) return found;
    await setTimeout(100);
  }
  throw new Error(`this never held: ${probe}`, { cause });
}
