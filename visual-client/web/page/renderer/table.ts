import { DataTexture, FloatType, RGBAFormat } from "three";

/** In texels. Every WebGL 2 allows a texture this wide. */
export const TABLE_WIDTH = 2048;
const ROW_FLOATS = 4 * TABLE_WIDTH;

/** A texture that a vertex shader reads as an array of `vec4`. It grows to fit what is written. */
export class Table {
  #floats = new Float32Array(ROW_FLOATS);
  #texture = textureOf(this.#floats);

  /** A table is its own uniform. */
  get value(): DataTexture {
    return this.#texture;
  }

  write(floats: Float32Array): void {
    if (floats.length === 0) return;
    const rows = Math.ceil(floats.length / ROW_FLOATS);
    if (floats.length > this.#floats.length) {
      this.#texture.dispose();
      this.#floats = new Float32Array(rows * ROW_FLOATS);
      this.#texture = textureOf(this.#floats);
    }
    this.#floats.set(floats);
    this.#texture.needsUpdate = true;
  }

  dispose(): void {
    this.#texture.dispose();
  }
}

function textureOf(floats: Float32Array): DataTexture {
  return new DataTexture(floats, TABLE_WIDTH, floats.length / ROW_FLOATS, RGBAFormat, FloatType);
}
