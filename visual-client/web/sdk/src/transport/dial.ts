import { type Attempt, race } from "./race.js";
import { fetchServerInfo, type ServerInfo } from "./server-info.js";
import type { Transport, TransportName } from "./transport.js";
import { openWebSocket } from "./websocket.js";
import { hasWebTransport, openWebTransport } from "./webtransport.js";

/** WebTransport opens in about three round trips, and fetching `client.json` takes at least one. */
const HEAD_START_FETCHES = 3;
const MIN_HEAD_START_MS = 300;
const MAX_HEAD_START_MS = 700;

/** A reason not to connect that dialling again would not change. */
export class DialRefusal extends Error {}

export interface Dial {
  page: URL;
  /** The only transport to use. */
  only: TransportName | undefined;
  /** Throws to give up before connecting. */
  check(info: ServerInfo): void;
  signal: AbortSignal;
}

/** Opens WebTransport if it can do so promptly, and otherwise a WebSocket. */
export async function dial({ page, only, check, signal }: Dial): Promise<Transport> {
  const beganMs = performance.now();
  const info = await fetchServerInfo(page, signal);
  const headStartMs = HEAD_START_FETCHES * (performance.now() - beganMs);
  check(info);

  const attempts: Attempt[] = [];
  const address = info.webtransport;
  if (only !== "websocket" && address && hasWebTransport()) {
    attempts.push((signal) => openWebTransport(page, address, signal));
  } else if (only === "webtransport") {
    throw new DialRefusal(
      address
        ? "WebTransport is not available here: it needs a browser that has it, and a page on HTTPS or localhost"
        : "this server does not offer WebTransport",
    );
  }
  if (only !== "webtransport") attempts.push((signal) => openWebSocket(page, signal));
  return race(attempts, Math.min(Math.max(headStartMs, MIN_HEAD_START_MS), MAX_HEAD_START_MS), signal);
}
