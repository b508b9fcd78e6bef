// Plays the player's mixes with Web Audio. Which sounds play, and how loud on each side, is decided in Rust.

import type { Player, VoiceData } from "../generated/player.js";
import { SoundBuffers } from "./buffers.js";
import { Voice } from "./voice.js";

/** The loudest sum of voices that is squeezed into the output's range. Anything louder is cut off. */
const HEADROOM = 4;
/** It is odd, so that silence has a point of its own. */
const CURVE_POINTS = 2049;

export class Sound {
  readonly #buffers: SoundBuffers;
  #voices = new Map<number, Voice>();
  #output: { context: AudioContext; merger: ChannelMergerNode } | undefined;

  /** `warn` is told of each sound that cannot be decoded. */
  constructor(warn: (text: string) => void) {
    this.#buffers = new SoundBuffers(warn);
    document.addEventListener("visibilitychange", () => (document.hidden ? this.#suspend() : this.#wake()));
  }

  /** A browser allows sound only after a gesture, so this is to be called on each. */
  resume(): void {
    if (!this.#output && typeof AudioContext !== "undefined") {
      const context = new AudioContext();
      this.#output = { context, merger: limitedInputTo(context) };
    }
    this.#wake();
  }

  /** It must follow every drawing of the player, since a mix has only the changes to the sounds. */
  play(player: Player): void {
    const { added, removed, voices } = player.mix();
    for (const sound of added) this.#buffers.add(sound, player.memory().buffer);
    for (const id of removed) this.#buffers.remove(id);
    if (this.#output?.context.state === "running" && !document.hidden) this.#follow(voices, this.#output.merger);
  }

  #follow(wanted: VoiceData[], output: ChannelMergerNode): void {
    const unwanted = this.#voices;
    this.#voices = new Map();
    for (const data of wanted) {
      const [playing, buffer] = [unwanted.get(data.key), this.#buffers.get(data.sound)];
      if (!buffer || this.#voices.has(data.key)) continue;
      const voice = playing?.sound === data.sound ? playing : new Voice(data, buffer, output);
      if (voice === playing) unwanted.delete(data.key);
      voice.glideTo(data.gains);
      this.#voices.set(data.key, voice);
    }
    for (const voice of unwanted.values()) voice.fadeOut();
  }

  /** A browser that refuses leaves the game silent until the next gesture. */
  #wake(): void {
    if (this.#output?.context.state !== "running" && !document.hidden) this.#output?.context.resume().catch(() => {});
  }

  #suspend(): void {
    for (const voice of this.#voices.values()) voice.disconnect();
    this.#voices.clear();
    this.#output?.context.suspend().catch(() => {});
  }
}

/** Takes the left and the right to the speakers. Many loud sounds together are squeezed rather than cut off. */
function limitedInputTo(context: AudioContext): ChannelMergerNode {
  const curve = Float32Array.from({ length: CURVE_POINTS }, (_, index) =>
    Math.tanh(HEADROOM * ((2 * index) / (CURVE_POINTS - 1) - 1)),
  );
  const merger = context.createChannelMerger(2);
  merger
    .connect(new GainNode(context, { gain: 1 / HEADROOM }))
    .connect(new WaveShaperNode(context, { curve }))
    .connect(context.destination);
  return merger;
}
