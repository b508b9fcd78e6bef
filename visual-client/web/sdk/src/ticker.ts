/** The length of one of the replica's ticks. */
const TICK_MS = 1000 / 60;

/** Calls a function about sixty times a second, also in a hidden tab. */
export class Ticker {
  readonly #interval: ReturnType<typeof setInterval>;
  readonly #worker: Worker | undefined;
  readonly #stopped = new AbortController();
  /** One request at a time, so that nothing piles up for a tab that is frozen. */
  #awaitsWorker = false;

  constructor(tick: () => void) {
    this.#interval = setInterval(tick, TICK_MS);
    if (typeof document === "undefined") return;
    this.#worker = startWorker();
    this.#worker?.addEventListener("message", () => {
      this.#awaitsWorker = false;
      this.#askWorkerIfHidden();
      tick();
    });
    document.addEventListener("visibilitychange", () => this.#askWorkerIfHidden(), { signal: this.#stopped.signal });
    this.#askWorkerIfHidden();
  }

  stop(): void {
    clearInterval(this.#interval);
    this.#worker?.terminate();
    this.#stopped.abort();
  }

  #askWorkerIfHidden(): void {
    if (!document.hidden || this.#awaitsWorker) return;
    this.#awaitsWorker = true;
    this.#worker?.postMessage(TICK_MS);
  }
}

/** A page's policy may forbid workers. A hidden tab then ticks as often as the browser lets it. */
function startWorker(): Worker | undefined {
  try {
    return new Worker(new URL("./ticker-worker.js", import.meta.url), { type: "module" });
  } catch {
    return undefined;
  }
}
