// The time from opening a link to the first predicted step, through a slow link.

import { Relay } from "./relay.mjs";
import { inBrowser, inKeep, LAN_HOST, percentile, rounded } from "./setup.mjs";

const RATES_MBIT_PER_S = [10, 1];
/** A secure context gets WebTransport and brotli. Plain HTTP gets WebSocket and gzip. */
const HOSTS = ["127.0.0.1", LAN_HOST];
const MAX_VISIT_MS = 120_000;

/** Runs in the page, whose clock starts as the link is opened. */
function recordMilestones() {
  window.milestones = {};
  let first;
  setInterval(() => {
    const { joined, position, frames } = window.dee?.state() ?? {};
    if (!joined) return;
    first ??= position;
    const hasStepped = Math.hypot(position[0] - first[0], position[2] - first[2]) > 0.001;
    const reached = {
      joined,
      step: hasStepped,
      picture: frames > 0,
      models: frames > 1 && window.dee.sight().isLoaded,
    };
    for (const name in reached) if (reached[name]) window.milestones[name] ??= performance.now();
  }, 10);
}

async function visit(page, url) {
  await page.addInitScript(recordMilestones);
  await page.goto(url, { waitUntil: "commit" });
  const wait = (holds) => page.waitForFunction(holds, null, { polling: 20, timeout: MAX_VISIT_MS });
  // The player is already holding the key when the world appears.
  await wait(() => window.dee);
  await page.keyboard.down("KeyW");
  await wait(() => window.milestones.step);
  await page.keyboard.up("KeyW");
  await wait(() => window.milestones.models);
  return page.evaluate(() => ({ ...window.milestones, transport: window.dee.state().transport }));
}

function summarize(visits) {
  const seconds = (name, share) => {
    const milliseconds = visits.map((it) => it[name]);
    return rounded(percentile(milliseconds, share) / 1000, 2);
  };
  return {
    transport: [...new Set(visits.map((it) => it.transport))].join(", "),
    joinedS: seconds("joined", 0.5),
    firstStepS: seconds("step", 0.5),
    slowestFirstStepS: seconds("step", 1),
    firstPictureS: seconds("picture", 0.5),
    allModelsS: seconds("models", 0.5),
  };
}

export async function measureJoin({ runs, roundTripMs }) {
  const relay = await Relay.listen();
  const options = ["--allow-host", LAN_HOST, "--advertise-webtransport", `127.0.0.1:${relay.ports.udp}`];
  const measure = async ({ ports }) => {
    const rows = [];
    for (const mbitPerS of RATES_MBIT_PER_S) {
      for (const host of HOSTS) {
        const visits = [];
        for (let run = 0; run < runs; run++) {
          relay.reset({ ports, bitsPerS: mbitPerS * 1e6, roundTripMs });
          const url = `http://${host}:${relay.ports.tcp}/?name=guest${rows.length * runs + run}`;
          visits.push(await inBrowser((page) => visit(page, url)));
        }
        rows.push({ mbitPerS, ...summarize(visits) });
      }
    }
    return rows;
  };
  return inKeep(options, measure).finally(() => relay.close());
}
