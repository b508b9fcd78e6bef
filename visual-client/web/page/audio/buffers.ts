import type { SoundData } from "../generated/player.js";
import { bytesIn } from "../spans.js";

/** Every browser can decode to a rate between these. */
const RATES = { least: 8000, most: 96_000 };
/** Decoders may give a little more than a file's header claims. */
const SLACK_S = 0.5;

/** The decoded sounds, by id. */
export class SoundBuffers {
  readonly #warn: (text: string) => void;
  /** A buffer is undefined until it has been decoded, and for ever if it cannot be. */
  readonly #buffers = new Map<number, AudioBuffer | undefined>();

  constructor(warn: (text: string) => void) {
    this.#warn = warn;
  }

  get(id: number): AudioBuffer | undefined {
    return this.#buffers.get(id);
  }

  add(sound: SoundData, memory: ArrayBuffer): void {
    this.#buffers.set(sound.id, undefined);
    decode(sound, bytesIn(memory, sound.file).slice().buffer).then(
      (buffer) => this.#buffers.has(sound.id) && this.#buffers.set(sound.id, buffer),
      (error) => this.#warn(`the sound ${sound.name} is not played: ${error}`),
    );
  }

  remove(id: number): void {
    this.#buffers.delete(id);
  }
}

/** An offline context needs no gesture, and keeps the file's own rate, which is what its memory was counted by. */
async function decode(sound: SoundData, file: ArrayBuffer): Promise<AudioBuffer> {
  if (sound.framesPerS < RATES.least / 8) throw new Error(`it has only ${sound.framesPerS} samples a second`);
  const rate = Math.min(Math.max(sound.framesPerS, RATES.least), RATES.most);
  const buffer = await new OfflineAudioContext(1, 1, rate).decodeAudioData(file);
  if (buffer.duration > sound.frames / sound.framesPerS + SLACK_S) throw new Error("it is longer than its header says");
  return buffer;
}
