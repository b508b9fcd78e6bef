import type { IUniform } from "three";
import type { MaterialData, Picture, Shading, Span } from "../generated/player.js";
import { floatsIn, wordsIn } from "../spans.js";
import { Geometry } from "./geometry.js";
import { Instanced, RECORD_FLOATS } from "./instanced.js";
import { Materials, type Pass } from "./materials.js";
import type { Textures } from "./textures.js";

/** The size of `Call` in `graphics/batches.rs`. */
const CALL_WORDS = 3;
/** No asset has this id. */
const SPRITE_MATERIAL = -1;

interface Batch {
  instanced: Instanced;
  geometry: Geometry;
  material: number;
  pass: Pass;
  /** Whether it has its material's variant for the shading in force. */
  isShaded: boolean;
}

/** What to draw in each pass, in order. */
export interface Passes {
  shadow: Instanced["object"][];
  color: Instanced["object"][];
}

/** Follows the meshes, materials and draw calls that the pictures describe. */
export class Batches {
  readonly #textures: Textures;
  readonly #materials: Materials;
  readonly #morphs: IUniform = { value: null };
  readonly #morphCounts: IUniform = { value: [0, 0] };
  readonly #geometries = new Map<number, Geometry>();
  readonly #batches = new Map<number, Batch>();
  readonly #sprites = this.#batchOf(Geometry.quad(), SPRITE_MATERIAL, "sprite", false);
  #spriteTexture: number | undefined;
  #shadingKey = "";

  /** `shared` has the uniforms that are the same for every material, and is given those of morph targets. */
  constructor(textures: Textures, shared: Record<string, IUniform>) {
    this.#textures = textures;
    this.#materials = new Materials(
      textures,
      Object.assign(shared, { morphs: this.#morphs, morphCounts: this.#morphCounts }),
    );
  }

  update(picture: Picture, memory: ArrayBuffer): Passes {
    this.#followAssets(picture, memory);
    this.#followBatches(picture);
    this.#followShading(picture.shading);
    const passes: Passes = { shadow: [], color: [] };
    const draw = (batch: Batch) => this.#enlist(batch, picture.shading, passes);
    this.#readCalls(picture.shadowCalls, memory, draw);
    this.#readCalls(picture.colorCalls, memory, draw);
    if (picture.sprites.bytes > 0) {
      this.#sprites.instanced.write(floatsIn(memory, picture.sprites));
      draw(this.#sprites);
    }
    return passes;
  }

  #followAssets({ assets, spriteTexture }: Picture, memory: ArrayBuffer): void {
    for (const texture of assets.textures) this.#textures.add(texture, memory);
    for (const material of assets.materials) this.#materials.add(material);
    for (const mesh of assets.meshes) this.#geometries.set(mesh.id, Geometry.of(mesh, memory));
    for (const id of assets.removed) {
      this.#textures.remove(id);
      this.#materials.remove(id);
      this.#geometries.delete(id);
    }
    if (spriteTexture !== undefined && spriteTexture !== this.#spriteTexture) {
      this.#spriteTexture = spriteTexture;
      this.#materials.remove(SPRITE_MATERIAL);
      this.#materials.add(spriteMaterial(spriteTexture));
      this.#sprites.isShaded = false;
    }
  }

  #followBatches({ batches }: Picture): void {
    for (const { id, mesh, material, isMirrored, isShadow } of batches.added) {
      const geometry = this.#geometries.get(mesh);
      if (geometry) this.#batches.set(id, this.#batchOf(geometry, material, isShadow ? "shadow" : "color", isMirrored));
    }
    for (const id of batches.removed) {
      this.#batches.get(id)?.instanced.dispose();
      this.#batches.delete(id);
    }
  }

  #followShading(shading: Shading): void {
    const key = Object.values(shading).join();
    if (key === this.#shadingKey) return;
    this.#shadingKey = key;
    this.#materials.forgetVariants();
    for (const batch of [...this.#batches.values(), this.#sprites]) batch.isShaded = false;
  }

  #batchOf(geometry: Geometry, material: number, pass: Pass, isMirrored: boolean): Batch {
    const instanced = new Instanced(geometry, isMirrored);
    const { morphs } = geometry;
    if (morphs) {
      // Meshes with different targets may share a material.
      instanced.object.onBeforeRender = () => {
        this.#morphs.value = morphs.table.value;
        this.#morphCounts.value = morphs.counts;
        instanced.object.material.uniformsNeedUpdate = true;
      };
    }
    return { instanced, geometry, material, pass, isShaded: false };
  }

  #readCalls(span: Span, memory: ArrayBuffer, draw: (batch: Batch) => void): void {
    const words = wordsIn(memory, span);
    for (let at = 0; at < words.length; at += CALL_WORDS) {
      const [batch, count, address] = [this.#batches.get(words[at] ?? 0), words[at + 1] ?? 0, words[at + 2]];
      if (!batch) continue;
      if (address) batch.instanced.write(new Float32Array(memory, address, count * RECORD_FLOATS));
      draw(batch);
    }
  }

  #enlist(batch: Batch, shading: Shading, passes: Passes): void {
    const { object } = batch.instanced;
    if (!batch.isShaded) {
      const material = this.#materials.variant(batch.material, batch.geometry, batch.pass, shading);
      if (!material) return;
      object.material = material;
      batch.isShaded = true;
    }
    (batch.pass === "shadow" ? passes.shadow : passes.color).push(object);
  }
}

function spriteMaterial(texture: number): MaterialData {
  return {
    id: SPRITE_MATERIAL,
    shader: "SURFACE",
    baseColor: [1, 1, 1, 1],
    emissive: [0, 0, 0],
    finish: [0, 1, 0],
    maps: [{ texture, onSecondUvs: false }, undefined, undefined, undefined, undefined],
    alphaCutoff: undefined,
    blended: true,
    sides: "both",
    unlit: true,
    fogged: true,
  };
}
