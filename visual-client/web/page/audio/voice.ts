import type { VoiceData } from "../generated/player.js";

/** The time constant with which a gain follows its target. A sudden change would click. */
const GLIDE_S = 0.008;
/** By then a voice that is fading out cannot be heard. */
const FADE_S = 8 * GLIDE_S;
/** A gain that changes by less than this share of itself is left as it is. */
const LEAST_CHANGE = 0.01;

/** One playing of one sound. */
export class Voice {
  readonly sound: number;
  readonly #source: AudioBufferSourceNode;
  readonly #sides: { node: GainNode; target: number }[];

  /** `output` takes the left and the right in its two inputs. */
  constructor(data: VoiceData, buffer: AudioBuffer, output: ChannelMergerNode) {
    const { context } = output;
    this.sound = data.sound;
    this.#source = new AudioBufferSourceNode(context, { buffer, loop: data.looped });
    const splitter = buffer.numberOfChannels > 1 ? this.#source.connect(context.createChannelSplitter(2)) : undefined;
    // What begins partway through fades in.
    const isFromStart = !data.looped && data.startS === 0;
    this.#sides = data.gains.map((gain, side) => {
      const target = isFromStart ? gain : 0;
      const node = new GainNode(context, { gain: target });
      if (splitter) splitter.connect(node, side);
      else this.#source.connect(node);
      node.connect(output, 0, side);
      return { node, target };
    });
    this.#source.onended = () => this.disconnect();
    this.#source.start(0, data.looped ? data.startS % buffer.duration : data.startS);
  }

  glideTo(gains: readonly number[]): void {
    for (const [index, side] of this.#sides.entries()) {
      const gain = gains[index] ?? 0;
      if (Math.abs(gain - side.target) <= LEAST_CHANGE * gain) continue;
      side.target = gain;
      side.node.gain.setTargetAtTime(gain, side.node.context.currentTime, GLIDE_S);
    }
  }

  fadeOut(): void {
    this.glideTo([0, 0]);
    this.#source.stop(this.#source.context.currentTime + FADE_S);
  }

  /** Silences it at once. */
  disconnect(): void {
    this.#source.stop();
    for (const { node } of this.#sides) node.disconnect();
  }
}
