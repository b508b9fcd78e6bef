import {
  ClampToEdgeWrapping,
  DataTexture,
  LinearFilter,
  LinearMipmapLinearFilter,
  MirroredRepeatWrapping,
  NearestFilter,
  NoColorSpace,
  RepeatWrapping,
  SRGBColorSpace,
  Texture,
  type WebGLRenderer,
} from "three";
import type { TextureData } from "../generated/player.js";
import { bytesIn } from "../spans.js";

const WRAPS = { clamp: ClampToEdgeWrapping, repeat: RepeatWrapping, mirror: MirroredRepeatWrapping };
/** No more images are begun while this many pixels are being decoded, since they take far more memory than files. */
const MAX_DECODING_PIXELS = 16 << 20;
/** For textures that are only sometimes seen at a slant. */
const MODEST_ANISOTROPY = 4;

interface Entry {
  data: TextureData;
  /** An encoded image is kept as its file, and decoded again after the context has been lost. */
  file?: Blob;
  texture?: Texture;
}

/** The textures of materials and sprites, by id. */
export class Textures {
  readonly #renderer: WebGLRenderer;
  readonly #anisotropy: number;
  readonly #warn: (text: string) => void;
  readonly #entries = new Map<number, Entry>();
  readonly #undecoded = new Set<Entry>();
  #decoding = 0;
  #decodingPixels = 0;

  constructor(renderer: WebGLRenderer, anisotropy: number, warn: (text: string) => void) {
    this.#renderer = renderer;
    this.#anisotropy = anisotropy;
    this.#warn = warn;
  }

  /** How many images have yet to be decoded. */
  get pending(): number {
    return this.#undecoded.size + this.#decoding;
  }

  /** It is undefined until it has been decoded, and for ever if it cannot be. */
  get(id: number): Texture | undefined {
    return this.#entries.get(id)?.texture;
  }

  add(data: TextureData, memory: ArrayBuffer): void {
    const bytes = bytesIn(memory, data.pixels);
    if (data.isEncoded) {
      const entry = { data, file: new Blob([bytes]) };
      this.#entries.set(data.id, entry);
      this.#undecoded.add(entry);
      this.#decodeMore();
    } else {
      const texture = this.#sampled(new DataTexture(bytes.slice(), data.width, data.height), data);
      this.#entries.set(data.id, { data, texture });
    }
  }

  remove(id: number): void {
    const entry = this.#entries.get(id);
    if (!entry) return;
    entry.texture?.dispose();
    this.#entries.delete(id);
    this.#undecoded.delete(entry);
  }

  /** Decodes every image again, for a new context. */
  restore(): void {
    for (const entry of this.#entries.values()) {
      if (!entry.file) continue;
      entry.texture = undefined;
      this.#undecoded.add(entry);
    }
    this.#decodeMore();
  }

  #decodeMore(): void {
    for (const entry of this.#undecoded) {
      if (this.#decodingPixels >= MAX_DECODING_PIXELS) return;
      const { width, height } = entry.data;
      this.#undecoded.delete(entry);
      this.#decoding++;
      this.#decodingPixels += width * height;
      this.#decode(entry)
        .catch((error) => this.#warn(`an image of ${width}×${height} is not drawn: ${error}`))
        .finally(() => {
          this.#decoding--;
          this.#decodingPixels -= width * height;
          this.#decodeMore();
        });
    }
  }

  async #decode(entry: Entry): Promise<void> {
    if (!entry.file) return;
    // glTF's images are used as they are, whatever colour profile they name.
    const bitmap = await createImageBitmap(entry.file, { premultiplyAlpha: "none", colorSpaceConversion: "none" });
    if (this.#entries.has(entry.data.id) && !this.#renderer.getContext().isContextLost()) {
      entry.texture?.dispose();
      entry.texture = this.#sampled(new Texture(bitmap), entry.data);
      this.#renderer.initTexture(entry.texture);
    }
    bitmap.close();
  }

  #sampled(texture: Texture, data: TextureData): Texture {
    texture.flipY = false;
    texture.colorSpace = data.isColor ? SRGBColorSpace : NoColorSpace;
    texture.wrapS = WRAPS[data.wrap[0]];
    texture.wrapT = WRAPS[data.wrap[1]];
    texture.magFilter = data.sharp ? NearestFilter : LinearFilter;
    texture.generateMipmaps = data.maxMipLevel > 0;
    texture.minFilter = texture.generateMipmaps ? LinearMipmapLinearFilter : LinearFilter;
    texture.anisotropy = data.anisotropic ? this.#anisotropy : Math.min(this.#anisotropy, MODEST_ANISOTROPY);
    // three.js has no setting for this, but calls this function while the texture is bound.
    const gl = this.#renderer.getContext();
    texture.onUpdate = () => gl.texParameterf(gl.TEXTURE_2D, WebGL2RenderingContext.TEXTURE_MAX_LOD, data.maxMipLevel);
    texture.needsUpdate = true;
    return texture;
  }
}
