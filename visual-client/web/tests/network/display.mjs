// An X display for the programs that need a real window, and the means to type into it.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { until } from "../harness.mjs";

const PRESS_INTERVAL_MS = 3000;

export async function stop(child) {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill();
  await once(child, "exit");
}

export async function startDisplay() {
  const options = ["-displayfd", "1", "-screen", "0", "640x480x24", "-nolisten", "tcp", "-noreset"];
  const server = spawn("Xvfb", options, { stdio: ["ignore", "pipe", "ignore"] });
  await once(server, "spawn");
  const [number] = await once(createInterface(server.stdout), "line");
  const env = { ...process.env, DISPLAY: `:${number}`, WAYLAND_DISPLAY: undefined };
  const xdotool = (...args) => promisify(execFile)("xdotool", args, { env });
  const focus = (title) => xdotool("search", "--onlyvisible", "--name", `^${title}`, "windowfocus");
  return {
    env,
    xdotool,
    /** Waits for a window whose title begins so, and gives it the keyboard. */
    shows: (title) => until(() => focus(title)),
    /** Presses a key now and then, until there is such a window. */
    pressesUntil(key, title) {
      let pressedAt = 0;
      return until(() =>
        focus(title).catch(async () => {
          if (Date.now() < pressedAt + PRESS_INTERVAL_MS) return;
          await xdotool("key", key);
          pressedAt = Date.now();
        }),
      );
    },
    stop: () => stop(server),
  };
}
