// What a player is pressing, as one input for the core.

import * as wasm from "../generated/sdk.js";

/** How long a jump's key is held: long enough for a tick to take it. */
const JUMP_MS = 50;
/** A drive ends this near its goal, besides the size of what is driven. */
const ARRIVAL_M = 0.3;
/** A driver slows down within this of the goal. */
const BRAKING_M = 12;
const SLOWEST = 0.25;
/** It gives up after getting no nearer for this long, which is enough to turn round. */
const STUCK_MS = 8000;

/** Each is from -1 to 1, and 0 if it is left out. */
export interface Steering {
  /** Forward, or else braking and then back. */
  throttle?: number;
  /** To the left. */
  turn?: number;
  /** Upward. */
  lift?: number;
}

interface Journey {
  /** Undefined once it has gone out of view. */
  goal(): wasm.Vector | undefined;
  end(hasArrived: boolean): void;
  nearestM: number;
  nearestAtMs: number;
}

export class Controls {
  readonly modes = new Set<string>();
  /** A direction. */
  aim: wasm.Vector | undefined;
  #walk = { x: 0, z: 0 };
  #steering = { throttle: 0, turn: 0, lift: 0 };
  #jumpEndsMs = 0;
  #journey: Journey | undefined;

  move(x: number, z: number, lift: number): void {
    this.stop();
    this.#walk = { x, z };
    this.#steering.lift = lift;
  }

  steer(steering: Required<Steering>): void {
    this.stop();
    this.#steering = steering;
  }

  jump(): void {
    this.#jumpEndsMs = performance.now() + JUMP_MS;
  }

  headFor(goal: Journey["goal"]): Promise<boolean> {
    this.stop();
    return new Promise((end) => {
      this.#journey = { goal, end, nearestM: Infinity, nearestAtMs: performance.now() };
    });
  }

  /** Lets go of all but the modes and the aim. */
  stop(hasArrived = false): void {
    this.#journey?.end(hasArrived);
    this.#journey = undefined;
    this.#walk = { x: 0, z: 0 };
    this.#steering = { throttle: 0, turn: 0, lift: 0 };
  }

  /** Call it at every tick too, since the modes' meaning changes when the avatar mounts. */
  apply(core: wasm.Core): void {
    const nowMs = performance.now();
    if (this.#journey) this.#travel(core, this.#journey, nowMs);
    const [{ x, z }, { throttle, turn, lift }] = [this.#walk, this.#steering];
    const axes = Float64Array.of(x, z, throttle, turn, lift, ...(this.aim ?? []));
    wasm.setInput(core, nowMs, axes, nowMs < this.#jumpEndsMs, [...this.modes]);
  }

  /** A vehicle that is given a direction to walk in steers itself along that. */
  #travel(core: wasm.Core, journey: Journey, nowMs: number): void {
    const { steering } = wasm.situation(core, nowMs);
    const [goal, mover] = [journey.goal(), wasm.entity(core, nowMs, steering ?? wasm.avatar(core) ?? 0)];
    if (!goal || !mover || nowMs > journey.nearestAtMs + STUCK_MS) {
      this.stop();
      return;
    }
    const [x, z] = [goal[0] - mover.position[0], goal[2] - mover.position[2]];
    const [metres, isVehicle] = [Math.hypot(x, z), mover.body === "vehicle"];
    if (metres < ARRIVAL_M + Math.max(mover.size[0], mover.size[2])) {
      this.stop(true);
      return;
    }
    if (metres < journey.nearestM - ARRIVAL_M) [journey.nearestM, journey.nearestAtMs] = [metres, nowMs];
    const pace = isVehicle ? Math.max(Math.min(metres / BRAKING_M, 1), SLOWEST) : 1;
    this.#walk = { x: (x / metres) * pace, z: (z / metres) * pace };
  }
}
