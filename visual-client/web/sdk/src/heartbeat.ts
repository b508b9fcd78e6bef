const PING_INTERVAL_MS = 1000;
/** Where pings can be lost, a longer silence than this makes them quicker. */
const USUAL_SILENCE_MS = 1250;
const QUICK_PING_INTERVAL_MS = 100;
/** TCP can pause for seconds after a loss, and the system itself reports a gateway that has been killed. */
const MAX_RELIABLE_SILENCE_MS = 10_000;
/** Over UDP, silence is the only sign of a gateway that has been killed. */
const MAX_UNRELIABLE_SILENCE_MS = 3000;
/** How long a connection has to answer once there is a reason to doubt it. */
const PROBE_MS = 2000;
/** The most silence that one tick adds. A page that was busy or asleep has yet to read what arrived meanwhile. */
const MAX_STEP_MS = 250;
/** A longer gap between ticks means that the tab or the device has slept. */
const SLEEP_MS = 5000;
/** A ping that is this much later than the round trip shows that the path is blocked. */
const STALL_MS = 500;
/** A ping is one byte. */
const PING_NUMBERS = 256;
/** The weight of a new measurement in the round trip. */
const SMOOTHING = 0.25;

/** Decides when to ping one connection, and learns its round trip and whether it is alive. It has no clock. */
export class Heartbeat {
  readonly #isReliable: boolean;
  readonly #maxSilenceMs: number;
  #lastTickMs: number;
  #silenceMs = 0;
  #lastPingMs = Number.NEGATIVE_INFINITY;
  #number = 0;
  /** When each unanswered ping was sent, oldest first. */
  readonly #sentMs = new Map<number, number>();
  #roundTripMs: number | undefined;

  constructor(nowMs: number, isReliable: boolean) {
    this.#isReliable = isReliable;
    this.#maxSilenceMs = isReliable ? MAX_RELIABLE_SILENCE_MS : MAX_UNRELIABLE_SILENCE_MS;
    this.#lastTickMs = nowMs;
  }

  get roundTripMs(): number | undefined {
    return this.#roundTripMs;
  }

  get isSilent(): boolean {
    return this.#silenceMs >= this.#maxSilenceMs;
  }

  /** Whether what is sent now would only wait behind what was sent before. That happens only on a reliable path. */
  isStalled(nowMs: number): boolean {
    const [oldestMs = nowMs] = this.#sentMs.values();
    return this.#isReliable && nowMs - oldestMs > 2 * (this.#roundTripMs ?? PING_INTERVAL_MS) + STALL_MS;
  }

  /** Returns the number of a ping to send, if one is due. */
  tick(nowMs: number): number | undefined {
    const stepMs = nowMs - this.#lastTickMs;
    this.#lastTickMs = nowMs;
    this.#silenceMs += Math.min(stepMs, MAX_STEP_MS);
    if (stepMs > SLEEP_MS) this.doubt();
    const isQuick = !this.#isReliable && this.#silenceMs > USUAL_SILENCE_MS;
    if (nowMs - this.#lastPingMs < (isQuick ? QUICK_PING_INTERVAL_MS : PING_INTERVAL_MS)) return undefined;
    this.#lastPingMs = nowMs;
    this.#number = (this.#number + 1) % PING_NUMBERS;
    this.#sentMs.delete(this.#number);
    this.#sentMs.set(this.#number, nowMs);
    return this.#number;
  }

  /** Pings at once, and allows little time for an answer. */
  doubt(): void {
    this.#silenceMs = Math.max(this.#silenceMs, this.#maxSilenceMs - PROBE_MS);
    this.#lastPingMs = Number.NEGATIVE_INFINITY;
  }

  heard(): void {
    this.#silenceMs = 0;
  }

  /** Earlier pings that have no answer are taken as lost. */
  answered(number: number, nowMs: number): void {
    this.heard();
    const sentMs = this.#sentMs.get(number);
    if (sentMs === undefined) return;
    for (const [other, otherMs] of this.#sentMs) {
      if (otherMs <= sentMs) this.#sentMs.delete(other);
    }
    const [measuredMs, beforeMs = measuredMs] = [nowMs - sentMs, this.#roundTripMs];
    // A busy page reads an answer late, and never early, so a quicker one is believed at once.
    this.#roundTripMs = Math.min(measuredMs, beforeMs + SMOOTHING * (measuredMs - beforeMs));
  }
}
