import {
  BackSide,
  DataTexture,
  DoubleSide,
  FrontSide,
  GLSL3,
  type IUniform,
  RawShaderMaterial,
  type Texture,
} from "three";
import type { MaterialData, Shading } from "../generated/player.js";
import type { Geometry } from "./geometry.js";
import { OUTDOOR_FRAGMENT, OUTDOOR_VERTEX } from "./outdoors.js";
import { FRAGMENT, VERTEX } from "./shaders.js";
import { TABLE_WIDTH } from "./table.js";
import type { Textures } from "./textures.js";

const SIDES = { front: FrontSide, back: BackSide, both: DoubleSide };
/** What is blended casts a shadow wherever it is at least this opaque. */
const SHADOW_ALPHA = 0.05;

/** In the order of `MaterialData.maps`, each with the colour that stands in for its image until that is decoded. */
const MAPS = [
  { uniform: "baseMap", define: "BASE_UV", standIn: texel(110, 110, 110) },
  { uniform: "emissiveMap", define: "EMISSIVE_UV", standIn: texel(0, 0, 0) },
  { uniform: "metalRoughnessMap", define: "METAL_ROUGHNESS_UV", standIn: texel(0, 255, 0) },
  { uniform: "normalMap", define: "NORMAL_UV", standIn: texel(128, 128, 255) },
  { uniform: "occlusionMap", define: "OCCLUSION_UV", standIn: texel(255, 255, 255) },
];
/** Matte and unlit surfaces have only the first two. */
const PLAIN_MAPS = 2;

export type Pass = "shadow" | "color" | "sprite";
type Defines = Record<string, string | number | boolean>;

interface Entry {
  data: MaterialData;
  /** By their defines. */
  variants: Map<string, RawShaderMaterial>;
}

/** Each material's variants for the meshes and passes that it is drawn in. Equal defines share a program. */
export class Materials {
  readonly #textures: Textures;
  readonly #shared: Record<string, IUniform>;
  readonly #entries = new Map<number, Entry>();
  /** The shadows of opaque materials differ only in their sides and defines. */
  readonly #opaqueShadows = new Map<string, RawShaderMaterial>();

  /** `shared` has the uniforms that are the same for every material. */
  constructor(textures: Textures, shared: Record<string, IUniform>) {
    this.#textures = textures;
    this.#shared = shared;
  }

  add(data: MaterialData): void {
    this.#entries.set(data.id, { data, variants: new Map() });
  }

  remove(id: number): void {
    disposeAll(this.#entries.get(id)?.variants);
    this.#entries.delete(id);
  }

  /** Frees every variant, and with them the programs. */
  forgetVariants(): void {
    for (const entry of this.#entries.values()) disposeAll(entry.variants);
    disposeAll(this.#opaqueShadows);
  }

  variant(id: number, geometry: Geometry, pass: Pass, shading: Shading): RawShaderMaterial | undefined {
    const entry = this.#entries.get(id);
    if (!entry) return undefined;
    const { data } = entry;
    const defines = {
      ...meshDefines(geometry),
      ...(pass === "shadow" ? shadowDefines(data, shading) : colorDefines(data, shading)),
      SPRITE: pass === "sprite",
    };
    const isShared = pass === "shadow" && !isSeeThrough(data);
    const variants = isShared ? this.#opaqueShadows : entry.variants;
    const key = data.sides + JSON.stringify(defines);
    const material = variants.get(key) ?? this.#build(data, defines, pass);
    variants.set(key, material);
    return material;
  }

  #build(data: MaterialData, defines: Defines, pass: Pass): RawShaderMaterial {
    const uniforms: Record<string, IUniform> = {
      ...this.#shared,
      baseColor: { value: data.baseColor },
      emissive: { value: data.emissive },
      finish: { value: data.finish },
      alphaCutoff: { value: data.alphaCutoff ?? SHADOW_ALPHA },
    };
    for (const [index, { uniform, standIn }] of MAPS.entries()) {
      const map = data.maps[index];
      if (map) uniforms[uniform] = this.#mapUniform(map.texture, standIn);
    }
    const isBlended = data.blended && pass !== "shadow";
    const isOutdoor = data.shader !== "SURFACE";
    return new RawShaderMaterial({
      glslVersion: GLSL3,
      vertexShader: isOutdoor ? OUTDOOR_VERTEX : VERTEX,
      fragmentShader: isOutdoor ? OUTDOOR_FRAGMENT : FRAGMENT,
      defines,
      uniforms,
      side: SIDES[data.sides],
      transparent: isBlended,
      // Otherwise three.js draws each side of the water in a call of its own.
      forceSinglePass: isOutdoor,
      depthWrite: !isBlended,
      colorWrite: pass !== "shadow",
    });
  }

  #mapUniform(id: number, standIn: Texture): IUniform {
    const textures = this.#textures;
    return {
      get value() {
        return textures.get(id) ?? standIn;
      },
    };
  }
}

const isSeeThrough = (data: MaterialData) => data.blended || data.alphaCutoff !== undefined;

/** three.js leaves out a define that is false. */
function meshDefines(geometry: Geometry): Defines {
  return {
    TABLE_WIDTH,
    SKINNED: geometry.has("joints"),
    MORPHED: geometry.morphs !== undefined,
    SECOND_UV: geometry.has("secondUv"),
  };
}

function mapDefines(data: MaterialData, count: number): Defines {
  const defines: Defines = {};
  for (const [index, { define }] of MAPS.slice(0, count).entries()) {
    const map = data.maps[index];
    if (map) defines[define] = map.onSecondUvs ? "vUv.zw" : "vUv.xy";
  }
  return defines;
}

function shadowDefines(data: MaterialData, shading: Shading): Defines {
  const cutOut = isSeeThrough(data) && { MASKED: true, ...mapDefines(data, 1) };
  return { SHADOW_PASS: true, CASCADES: shading.cascades, ...cutOut };
}

function colorDefines(data: MaterialData, shading: Shading): Defines {
  const lighting: Defines = {
    PLAIN: shading.plain,
    CASCADES: shading.cascades,
    SHADOW_SIDE: shading.shadowSide,
    SHADOW_TAPS: shading.shadowTaps,
    MAX_LIGHTS: shading.maxLights,
  };
  return {
    ...(data.unlit ? { UNLIT: true, CASCADES: 0 } : lighting),
    ...mapDefines(data, data.unlit || shading.plain ? PLAIN_MAPS : MAPS.length),
    MASKED: data.alphaCutoff !== undefined,
    BLENDED: data.blended,
    FOGGED: data.fogged,
    LINEAR_OUTPUT: !shading.plain,
    ...outdoorDefines(data),
  };
}

/** Land is matte at any quality. Water and the sky take only the sun's direction and colour from the lighting. */
function outdoorDefines({ shader }: MaterialData): Defines {
  if (shader === "SURFACE") return {};
  return { [shader]: true, PLAIN: true, ...(shader !== "LAND" && { CASCADES: 0, MAX_LIGHTS: 0 }) };
}

function disposeAll(materials: Map<string, RawShaderMaterial> | undefined): void {
  for (const material of materials?.values() ?? []) material.dispose();
  materials?.clear();
}

function texel(red: number, green: number, blue: number): DataTexture {
  const texture = new DataTexture(Uint8Array.of(red, green, blue, 255), 1, 1);
  texture.needsUpdate = true;
  return texture;
}
