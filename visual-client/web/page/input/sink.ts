import type { Player } from "../generated/player.js";

/** Where input goes. */
export interface InputSink {
  readonly player: Player;
  /**
   * Applies what has been reported without waiting for an animation frame. A field that a key or a tap opens then
   * has the focus before the next letter comes, and within the gesture, which a phone requires to show its keyboard.
   */
  update(): void;
}
