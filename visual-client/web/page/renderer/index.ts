// Draws the player's pictures with three.js. What is drawn, and in which order, is decided in Rust.

import { Camera, Color, type IUniform, type Material, type Object3D, Scene, WebGLRenderer } from "three";
import type { Picture, Player } from "../generated/player.js";
import { floatsIn } from "../spans.js";
import { Batches, type Passes } from "./batches.js";
import { Table } from "./table.js";
import { MultisampledPicture, ShadowAtlas } from "./targets.js";
import { Textures } from "./textures.js";

/** A phone's pixels beyond this many to a CSS pixel cost much and are hardly seen. */
const MAX_PIXEL_RATIO = 2;
/** It is not used in software, where it takes longer the more a surface is slanted. */
const ANISOTROPY = 16;
const SOFTWARE = /swiftshader|llvmpipe|softpipe|software|basic render/i;

/** Of the last frame that was drawn, and of what is on the GPU now. */
export interface RenderStats {
  calls: number;
  triangles: number;
  programs: number;
  geometries: number;
  textures: number;
  /** Images that are being decoded, and sets of shaders that are being compiled. */
  pending: number;
}

export class Renderer {
  /** The name of the graphics hardware. */
  readonly gpu: string;
  /** Whether the browser draws without a GPU. */
  readonly isSoftware: boolean;
  readonly #canvas: HTMLCanvasElement;
  readonly #three: WebGLRenderer;
  readonly #textures: Textures;
  readonly #batches: Batches;
  readonly #scene = new Scene();
  /** three.js needs one, but the shader has matrices of its own. */
  readonly #camera = new Camera();
  readonly #clearColor = new Color();
  readonly #shadows = new ShadowAtlas();
  readonly #multisampled = new MultisampledPicture();
  readonly #poses = new Table();
  /** Those that every material shares. */
  readonly #uniforms: Record<string, IUniform> = { poses: this.#poses, shadowMap: this.#shadows };
  readonly #compiled = new WeakSet<Material>();
  #compiling = 0;
  #frame: { picture: Picture; passes: Passes } | undefined;
  #cssSize: [number, number];

  /** Throws if there is no WebGL 2. `warn` is told of each image that cannot be decoded. */
  constructor(canvas: HTMLCanvasElement, warn: (text: string) => void) {
    const context = canvas.getContext("webgl2", {
      alpha: false,
      antialias: false,
      powerPreference: "high-performance",
    });
    if (!context) throw new Error("this browser has no WebGL 2");
    const names = context.getExtension("WEBGL_debug_renderer_info");
    this.gpu = String(context.getParameter(names?.UNMASKED_RENDERER_WEBGL ?? context.RENDERER));
    this.isSoftware = SOFTWARE.test(this.gpu);
    this.#canvas = canvas;
    this.#three = new WebGLRenderer({ canvas, context });
    this.#three.sortObjects = false;
    this.#three.autoClear = false;
    this.#three.info.autoReset = false;
    this.#scene.matrixWorldAutoUpdate = false;
    this.#textures = new Textures(this.#three, this.isSoftware ? 1 : ANISOTROPY, warn);
    this.#batches = new Batches(this.#textures, this.#uniforms);
    // three.js began to listen first, and uploads everything else again by itself.
    canvas.addEventListener("webglcontextrestored", () => this.#textures.restore());
    // Reading the size in each frame would lay the page out again whenever the interface had changed.
    this.#cssSize = [canvas.clientWidth, canvas.clientHeight];
    new ResizeObserver(() => {
      this.#cssSize = [canvas.clientWidth, canvas.clientHeight];
    }).observe(canvas);
  }

  /** It must follow every frame of the player, even while the context is lost, since a picture has only changes. */
  update(player: Player): void {
    const [width, height] = this.#cssSize;
    const picture = player.picture(Math.max(width, 1) / Math.max(height, 1));
    const memory = player.memory().buffer;
    for (const [name, value] of Object.entries(picture.uniforms)) this.#setUniform(name, value);
    this.#setUniform("lights", floatsIn(memory, picture.lights).slice());
    this.#setUniform("outdoors", floatsIn(memory, picture.outdoors).slice());
    this.#poses.write(floatsIn(memory, picture.poses));
    this.#frame = { picture, passes: this.#batches.update(picture, memory) };
  }

  /** Draws the last update. While shaders are being compiled, the canvas keeps its picture and the game goes on. */
  render(): void {
    if (!this.#frame || this.#three.getContext().isContextLost()) return;
    const { picture, passes } = this.#frame;
    this.#compile(passes);
    if (this.#compiling > 0) return;
    this.#resize(picture.renderScale);
    this.#three.info.reset();
    const shadows = this.#shadows.targetFor(picture.shading);
    if (shadows) {
      this.#three.setRenderTarget(shadows);
      this.#three.clearDepth();
      this.#draw(passes.shadow);
    }
    const multisampled = this.#multisampled.targetFor(picture.shading, this.#canvas.width, this.#canvas.height);
    this.#three.setRenderTarget(multisampled ?? null);
    // three.js converts the colour for the target that is set.
    this.#three.setClearColor(this.#clearColor.setRGB(...picture.uniforms.fogColor));
    this.#three.clear();
    this.#draw(passes.color);
    if (multisampled) {
      this.#three.setRenderTarget(null);
      this.#draw([this.#multisampled.copy]);
    }
  }

  stats(): RenderStats {
    const { render, memory, programs } = this.#three.info;
    return {
      calls: render.calls,
      triangles: render.triangles,
      programs: programs?.length ?? 0,
      geometries: memory.geometries,
      textures: memory.textures,
      pending: this.#textures.pending + this.#compiling,
    };
  }

  #setUniform(name: string, value: unknown): void {
    this.#uniforms[name] ??= { value };
    this.#uniforms[name].value = value;
  }

  /** Begins to compile the programs of new materials, where that need not block the page. */
  #compile({ shadow, color }: Passes): void {
    if (!this.#three.extensions.has("KHR_parallel_shader_compile")) return;
    const objects = [...shadow, ...color].filter(({ material }) => !this.#compiled.has(material));
    if (objects.length === 0) return;
    for (const { material } of objects) this.#compiled.add(material);
    const known = this.stats().programs;
    this.#scene.children = objects;
    const done = this.#three.compileAsync(this.#scene, this.#camera);
    if (this.stats().programs === known) return;
    this.#compiling++;
    done.finally(() => this.#compiling--);
  }

  #resize(renderScale: number): void {
    const wanted = Math.min(devicePixelRatio, MAX_PIXEL_RATIO) * renderScale;
    const ratio = Math.min(wanted, this.#three.capabilities.maxTextureSize / Math.max(...this.#cssSize, 1));
    const [width = 1, height = 1] = this.#cssSize.map((side) => Math.max(1, Math.round(side * ratio)));
    if (width !== this.#canvas.width || height !== this.#canvas.height) this.#three.setSize(width, height, false);
  }

  #draw(objects: Object3D[]): void {
    this.#scene.children = objects;
    this.#three.render(this.#scene, this.#camera);
  }
}
