// The cursor's shape, and locking it for first person.

import type { CursorName, Player } from "../generated/player.js";

export class CursorControl {
  readonly #canvas: HTMLCanvasElement;
  #wanted: CursorName = "default";

  constructor(canvas: HTMLCanvasElement, player: Player) {
    this.#canvas = canvas;
    document.addEventListener("pointerlockchange", () => player.setCursorLocked(this.#isLocked()));
    // A browser locks only soon after a gesture, and unlocks at Escape, so a click asks again.
    canvas.addEventListener("mousedown", () => this.#follow());
  }

  set(wanted: CursorName): void {
    if (wanted === this.#wanted) return;
    this.#wanted = wanted;
    this.#canvas.style.cursor = wanted === "locked" ? "default" : wanted;
    this.#follow();
  }

  #isLocked(): boolean {
    return document.pointerLockElement === this.#canvas;
  }

  #follow(): void {
    if (this.#wanted !== "locked") {
      if (this.#isLocked()) document.exitPointerLock();
    } else if (!this.#isLocked()) {
      // Phones lack the method, and older browsers return nothing. After a refusal, dragging still turns the camera.
      this.#canvas.requestPointerLock?.()?.catch(() => {});
    }
  }
}
