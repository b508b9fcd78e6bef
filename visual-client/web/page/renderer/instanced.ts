import {
  DynamicDrawUsage,
  InstancedBufferGeometry,
  InstancedInterleavedBuffer,
  InterleavedBufferAttribute,
  Mesh,
  type RawShaderMaterial,
} from "three";
import type { Geometry } from "./geometry.js";

/** `Record` in `graphics/instances.rs`, as few attributes, since three.js checks each of them at every draw. */
const RECORD = { rowsAndPaint: 16, lookups: 3 };
export const RECORD_FLOATS = Object.values(RECORD).reduce((sum, size) => sum + size);
const MIN_CAPACITY = 4;

/** Copies of one mesh that are drawn in one call. */
export class Instanced {
  readonly object = new Mesh<InstancedBufferGeometry, RawShaderMaterial>();
  readonly #geometry: Geometry;
  #records: InstancedInterleavedBuffer;

  constructor(geometry: Geometry, isMirrored: boolean) {
    this.#geometry = geometry;
    this.#records = this.#allocate(MIN_CAPACITY);
    this.object.frustumCulled = false;
    // The shader ignores this matrix, but three.js tells from it which way the triangles face.
    if (isMirrored) this.object.matrixWorld.makeScale(-1, 1, 1);
  }

  write(records: Float32Array): void {
    const count = records.length / RECORD_FLOATS;
    if (count > this.#records.count) {
      const outgrown = this.object.geometry;
      this.#records = this.#allocate(2 * count);
      this.#geometry.release(outgrown);
    }
    this.#records.set(records, 0);
    this.#records.clearUpdateRanges();
    this.#records.addUpdateRange(0, records.length);
    this.#records.needsUpdate = true;
    this.object.geometry.instanceCount = count;
  }

  dispose(): void {
    this.#geometry.release(this.object.geometry);
  }

  #allocate(capacity: number): InstancedInterleavedBuffer {
    const records = new InstancedInterleavedBuffer(new Float32Array(capacity * RECORD_FLOATS), RECORD_FLOATS);
    records.setUsage(DynamicDrawUsage);
    const geometry = new InstancedBufferGeometry();
    let offset = 0;
    for (const [name, size] of Object.entries(RECORD)) {
      geometry.setAttribute(name, new InterleavedBufferAttribute(records, size, offset));
      offset += size;
    }
    this.#geometry.attachTo(geometry);
    this.object.geometry = geometry;
    return records;
  }
}
