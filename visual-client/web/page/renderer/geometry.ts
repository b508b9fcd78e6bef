import { BufferAttribute, type InstancedBufferGeometry } from "three";
import type { MeshData, Span } from "../generated/player.js";
import { floatsIn, shortsIn, wordsIn } from "../spans.js";
import { Table } from "./table.js";

/** The last index of 16 bits restarts a primitive. */
const MAX_SHORT_INDEXED_VERTICES = 0xffff;

export interface Morphs {
  table: Table;
  /** How many targets and vertices there are. */
  counts: [number, number];
}

/** A mesh's vertices, which several batches may share. They are on the GPU for as long as any batch has them. */
export class Geometry {
  readonly morphs: Morphs | undefined;
  readonly #attributes: Record<string, BufferAttribute>;
  readonly #index: BufferAttribute;
  #users = 0;

  constructor(attributes: Record<string, BufferAttribute>, index: BufferAttribute, morphs?: Morphs) {
    this.#attributes = attributes;
    this.#index = index;
    this.morphs = morphs;
  }

  static of(mesh: MeshData, memory: ArrayBuffer): Geometry {
    const floats = (span: Span, size: number) => new BufferAttribute(floatsIn(memory, span).slice(), size);
    const position = floats(mesh.positions, 3);
    const attributes = {
      position,
      normal: floats(mesh.normals, 3),
      color: floats(mesh.colors, 4),
      uv: floats(mesh.uvs, 2),
      ...(mesh.secondUvs.bytes > 0 && { secondUv: floats(mesh.secondUvs, 2) }),
      ...(mesh.coarser[0].bytes > 0 && {
        coarserOffset: floats(mesh.coarser[0], 4),
        coarserShape: floats(mesh.coarser[1], 4),
        coarserColor: floats(mesh.coarser[2], 4),
      }),
      ...(mesh.joints.bytes > 0 && {
        joints: new BufferAttribute(Float32Array.from(shortsIn(memory, mesh.joints)), 4),
        weights: floats(mesh.weights, 4),
      }),
    };
    const indices = wordsIn(memory, mesh.indices);
    const narrowest = position.count <= MAX_SHORT_INDEXED_VERTICES ? new Uint16Array(indices) : indices.slice();
    const morphs = morphsOf(floatsIn(memory, mesh.morphs), position.count);
    return new Geometry(attributes, new BufferAttribute(narrowest, 1), morphs);
  }

  /** The square from -1 to 1 in x and y. */
  static quad(): Geometry {
    const position = new BufferAttribute(Float32Array.of(-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0), 3);
    const uv = new BufferAttribute(Float32Array.of(0, 0, 1, 0, 1, 1, 0, 1), 2);
    return new Geometry({ position, uv }, new BufferAttribute(Uint16Array.of(0, 1, 2, 0, 2, 3), 1));
  }

  has(attribute: "joints" | "secondUv"): boolean {
    return attribute in this.#attributes;
  }

  attachTo(user: InstancedBufferGeometry): void {
    this.#users++;
    user.setIndex(this.#index);
    for (const [name, attribute] of Object.entries(this.#attributes)) user.setAttribute(name, attribute);
  }

  /** Disposes of a user. three.js frees all the buffers that it has, so only the last may still have the shared ones. */
  release(user: InstancedBufferGeometry): void {
    if (--this.#users > 0) {
      user.setIndex(null);
      for (const name of Object.keys(this.#attributes)) user.deleteAttribute(name);
    } else {
      this.morphs?.table.dispose();
    }
    user.dispose();
  }
}

function morphsOf(texels: Float32Array, vertices: number): Morphs | undefined {
  if (texels.length === 0) return undefined;
  const table = new Table();
  table.write(texels);
  return { table, counts: [texels.length / 8 / vertices, vertices] };
}
