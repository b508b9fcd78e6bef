import type { Core } from "../generated/sdk.js";
import { type AssetCache, defaultCache } from "./asset-cache.js";
import { type Credential, useCredential } from "./credential.js";
import { Heartbeat } from "./heartbeat.js";
import { toHex } from "./hex.js";
import { Ticker } from "./ticker.js";
import { DialRefusal, dial } from "./transport/dial.js";
import type { ServerInfo } from "./transport/server-info.js";
import { type Closure, describe, type Transport, type TransportName } from "./transport/transport.js";

export type { Credential, TransportName };

/** How long to wait for the server to confirm a quit. Without that, the avatar stays for the grace period. */
const QUIT_TIMEOUT_MS = 1000;

export type ConnectionState = "connecting" | "connected" | "reconnecting" | "ended";

export interface ConnectionOptions {
  /** The world's link, as `dee run` prints it. */
  url: string | URL;
  name: string;
  /** A guest by default. */
  credential?: Credential;
  /** The language to read the game in, as a tag such as `pt-BR`. By default it is the game's own. */
  locale?: string | undefined;
  /** The only transport to use. By default it is WebTransport where that works, and otherwise a WebSocket. */
  transport?: TransportName;
  /** Where assets are kept between visits. By default that is IndexedDB in a browser, and nowhere under Node. */
  cache?: AssetCache;
  /** The stamp of the page's build, for a page that the gateway itself serves. */
  build?: string;
  /** The server has another protocol or build than this client. The connection has ended. */
  onOutdated?(): void;
  /** `state`, `transport`, `isUnanswered` or `queuePlace` has changed. */
  onChange?(): void;
  /** Called about sixty times a second, also in a hidden tab, until the connection ends. */
  onTick?(): void;
}

export interface ConnectionStats {
  roundTripMs: number;
  /** The game's own bytes, over every connection so far. */
  sentBytes: number;
  receivedBytes: number;
  /** The share of recent snapshots that were lost, from 0 to 1. */
  loss: number;
  /** How often the server has corrected the predicted avatar. */
  corrections: number;
  largestCorrectionM: number;
}

class Outdated extends DialRefusal {}

/** Keeps a core connected and ticking. The core decides when to dial and what to send, and this does it. */
export class Connection {
  readonly core: Core;
  readonly #options: ConnectionOptions;
  readonly #page: URL;
  readonly #cache: AssetCache | undefined;
  readonly #ticker: Ticker;
  /** Aborted once the connection has ended. */
  readonly #life = new AbortController();
  #dial: AbortController | undefined;
  #open: { transport: Transport; heartbeat: Heartbeat } | undefined;
  #isFreed = false;
  #endReason: string | undefined;
  #lastError: string | undefined;
  #reported = "";

  /** Starts dialling. It throws if the link, the name or the credential is malformed. */
  constructor(CoreClass: new (name: string) => Core, options: ConnectionOptions) {
    this.#page = checkOptions(options);
    this.#options = options;
    this.#cache = options.cache ?? defaultCache();
    this.core = new CoreClass(options.name);
    useCredential(this.core, options.credential ?? { kind: "guest" }, this.#page);
    if (options.locale !== undefined) this.core.setLocale(options.locale);
    this.#ticker = new Ticker(() => this.#tick());
    this.#watchNetwork();
    this.#dialIfDue();
  }

  get state(): ConnectionState {
    return this.#life.signal.aborted ? "ended" : this.core.state();
  }

  /** Why the connection has ended, if it has. It is empty after `leave` or `close`. */
  get endReason(): string | undefined {
    return this.#endReason;
  }

  /** The transport that is open now. */
  get transport(): TransportName | undefined {
    return this.#open?.transport.name;
  }

  /** Whether the last dial failed. Another follows by itself. */
  get isUnanswered(): boolean {
    return this.state !== "ended" && this.core.isUnanswered();
  }

  /** The player's place, from 1, while a full gateway keeps it waiting. */
  get queuePlace(): number | undefined {
    return this.state === "ended" ? undefined : this.core.queuePlace();
  }

  /** Why the last dial failed, or the last transport was lost. */
  get lastError(): string | undefined {
    return this.#lastError;
  }

  stats(): ConnectionStats {
    const [roundTripMs = 0, sentBytes = 0, receivedBytes = 0, loss = 0, corrections = 0, largestCorrectionM = 0] = this
      .#isFreed
      ? []
      : this.core.stats();
    return { roundTripMs, sentBytes, receivedBytes, loss, corrections, largestCorrectionM };
  }

  /** Advances the core and sends what it has ready, without waiting for the next tick. */
  flush(): void {
    if (this.#life.signal.aborted) return;
    const nowMs = performance.now();
    if (!this.core.tick(nowMs)) {
      this.#lastError = `no server answers at ${this.#page.origin}`;
      this.#hangUp();
    }
    this.#send(nowMs);
    this.#serveCache();
    this.#report();
  }

  /** Takes the avatar out of the world at once, and waits a moment for the server to confirm that. */
  async leave(): Promise<void> {
    if (this.#life.signal.aborted) return;
    await new Promise((resolve) => {
      const timer = setTimeout(() => this.#close({ refused: true, reason: "" }), QUIT_TIMEOUT_MS);
      this.#life.signal.addEventListener("abort", () => resolve(clearTimeout(timer)));
      this.core.quit();
      this.flush();
    });
  }

  /** Hangs up, and frees the core. Unless it has left, the avatar stays for the world's grace period. */
  close(): void {
    if (this.#isFreed) return;
    this.#stop("");
    this.#isFreed = true;
    this.core.free();
  }

  #tick(): void {
    if (this.#life.signal.aborted) return;
    this.#dialIfDue();
    this.#checkPulse();
    this.flush();
    if (!this.#life.signal.aborted) this.#options.onTick?.();
  }

  #dialIfDue(): void {
    if (!this.core.pollDial(performance.now())) return;
    this.#dial = new AbortController();
    const { signal } = this.#dial;
    dial({ page: this.#page, only: this.#options.transport, check: (info) => this.#checkVersion(info), signal }).then(
      (transport) => (signal.aborted ? transport.close() : this.#adopt(transport)),
      (error) => {
        if (signal.aborted) return;
        this.#close({ refused: error instanceof DialRefusal, reason: describe(error) });
        if (error instanceof Outdated) this.#options.onOutdated?.();
      },
    );
  }

  #checkVersion({ protocol, build }: ServerInfo): void {
    const ours = this.core.protocol();
    if (protocol !== ours) {
      throw new Outdated(`the server speaks protocol version ${protocol}, and this client version ${ours}`);
    }
    if (build !== (this.#options.build ?? build)) throw new Outdated("the server has a new version of this page");
  }

  #adopt(transport: Transport): void {
    const heartbeat = new Heartbeat(performance.now(), transport.queuesDatagrams);
    const received = (staysOpen: boolean) => {
      heartbeat.heard();
      if (!staysOpen) this.#hangUp();
      this.#report();
    };
    this.#dial = undefined;
    this.#open = { transport, heartbeat };
    this.core.opened(performance.now());
    transport.listen({
      stream: (bytes) => received(this.core.receiveStream(performance.now(), bytes)),
      datagram: (bytes) => received(this.core.receiveDatagram(performance.now(), bytes)),
      pong: (number) => {
        heartbeat.answered(number, performance.now());
        this.core.setRoundTrip(heartbeat.roundTripMs ?? 0);
      },
      closed: (closure) => this.#close(closure),
    });
    this.flush();
  }

  #checkPulse(): void {
    if (!this.#open) return;
    const { transport, heartbeat } = this.#open;
    const ping = heartbeat.tick(performance.now());
    if (heartbeat.isSilent) this.#close({ refused: false, reason: "the server has gone silent" });
    else if (ping !== undefined) transport.ping(ping);
  }

  /** A socket on a network that has gone gives no error, so it is probed whenever that may have happened. */
  #watchNetwork(): void {
    if (typeof document === "undefined") return;
    const [doubt, options] = [() => this.#open?.heartbeat.doubt(), { signal: this.#life.signal }];
    addEventListener("online", doubt, options);
    addEventListener("offline", doubt, options);
    document.addEventListener("visibilitychange", () => document.hidden || doubt(), options);
    if ("connection" in navigator && navigator.connection instanceof EventTarget) {
      navigator.connection.addEventListener("change", doubt, options);
    }
  }

  #send(nowMs: number): void {
    if (!this.#open) return;
    const { transport, heartbeat } = this.#open;
    const bytes = this.core.pollStream();
    if (bytes) transport.sendStream(bytes);
    // The system's own buffer would take minutes of inputs before the socket said that it was full.
    if (heartbeat.isStalled(nowMs)) return;
    const datagram = this.core.pollDatagram();
    if (datagram) transport.sendDatagram(datagram);
  }

  /** A cache that fails costs only a download, so its errors are not reported. */
  #serveCache(): void {
    for (let hash = this.core.pollLookup(); hash; hash = this.core.pollLookup()) void this.#lookUp(hash);
    for (let download = this.core.pollDownload(); download; download = this.core.pollDownload()) {
      const [hash, bytes] = [toHex(download.hash()), download.intoBytes()];
      this.#cache?.write(hash, bytes).catch(() => {});
    }
  }

  async #lookUp(hash: Uint8Array): Promise<void> {
    const found = await this.#cache?.read(toHex(hash)).catch(() => undefined);
    if (!this.#isFreed) this.core.lookedUp(hash, found);
  }

  #close({ refused, reason }: Closure): void {
    this.#hangUp();
    this.#lastError = reason;
    if (refused) this.core.refused(performance.now(), reason);
    else this.core.lost(performance.now(), reason);
    this.#report();
  }

  #hangUp(): void {
    this.#dial?.abort();
    this.#open?.transport.close();
    this.#dial = this.#open = undefined;
  }

  #report(): void {
    if (this.#life.signal.aborted) return;
    const endReason = this.core.endReason();
    if (endReason !== undefined) this.#stop(endReason);
    const now = `${this.state} ${this.transport} ${this.isUnanswered} ${this.queuePlace}`;
    if (now === this.#reported) return;
    this.#reported = now;
    this.#options.onChange?.();
  }

  #stop(reason: string): void {
    this.#endReason ??= reason;
    this.#hangUp();
    this.#ticker.stop();
    this.#life.abort();
  }
}

/** Returns the world's link. Callers in plain JavaScript have no compiler to check these for them. */
function checkOptions({ url, name, locale, transport }: ConnectionOptions): URL {
  if (typeof name !== "string") throw new TypeError("a player's name must be a string");
  if (locale !== undefined && typeof locale !== "string") throw new TypeError("a locale must be a string");
  if (transport !== undefined && transport !== "webtransport" && transport !== "websocket") {
    throw new TypeError(`the transport is "webtransport" or "websocket", and not ${JSON.stringify(transport)}`);
  }
  if (!/^https?:\/\/./i.test(String(url))) {
    throw new TypeError(`a world's link starts with http:// or https://, and "${url}" does not`);
  }
  return new URL(url);
}
