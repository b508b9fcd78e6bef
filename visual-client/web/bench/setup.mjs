// A world of `keep`, and a browser to measure in it.

import { chromium } from "playwright-core";
import { startWorld, until } from "../../../world-manager/api/console/tests/world.mjs";

export { until };

/** The browser takes this name for this machine, but not for a secure context. So it is like one on a home network. */
export const LAN_HOST = "dee.test";

/** Runs a copy of `keep` for as long as `measure` takes. `options` are those of `dee run`. */
export async function inKeep(options, measure) {
  const world = await startWorld(new URL("../../../content/games/keep", import.meta.url), options);
  try {
    const { web, play } = await until(() => world.dee("status").then((status) => status.web && status));
    const ports = { tcp: Number(new URL(web).port), udp: Number(play.split(":").at(-1)) };
    return await measure({ ...world, web, ports });
  } finally {
    await world.stop();
  }
}

/** Gives `measure` a tab in a browser that has only just started, and so has nothing in any cache. */
export async function inBrowser(measure) {
  const args = ["--enable-unsafe-swiftshader", `--host-resolver-rules=MAP ${LAN_HOST} 127.0.0.1`];
  const browser = await chromium.launch({ executablePath: "/usr/bin/chromium", args });
  try {
    const page = await browser.newPage({ viewport: { width: 640, height: 360 } });
    const thrown = new Promise((_, reject) => page.on("pageerror", reject));
    return await Promise.race([measure(page), thrown]);
  } finally {
    await browser.close();
  }
}

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
}

export const rounded = (value, digits = 1) => Number(value.toFixed(digits));
