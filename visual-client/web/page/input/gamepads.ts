// The Gamepad API has no events for buttons and sticks, so they are read in each frame.

import type { Player } from "../generated/player.js";

export class Gamepads {
  readonly #player: Player;
  /** By each pad's index. */
  readonly #lastChanges = new Map<number, number>();

  constructor(player: Player) {
    this.#player = player;
    addEventListener("gamepaddisconnected", ({ gamepad }) => {
      this.#lastChanges.delete(gamepad.index);
      player.disconnectPad(gamepad.index);
    });
  }

  poll(): void {
    for (const pad of connectedPads()) {
      if (!pad || pad.timestamp === this.#lastChanges.get(pad.index)) continue;
      this.#lastChanges.set(pad.index, pad.timestamp);
      const buttons = Float32Array.from(pad.buttons, (button) => button.value);
      this.#player.setPad(pad.index, buttons, Float32Array.from(pad.axes));
    }
  }
}

/** The API is missing on plain HTTP in some browsers, and forbidden in some frames. */
function connectedPads(): (Gamepad | null)[] {
  try {
    return navigator.getGamepads();
  } catch {
    return [];
  }
}
