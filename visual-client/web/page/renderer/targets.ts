// The images that are drawn into before the canvas.

import {
  BufferAttribute,
  BufferGeometry,
  DepthTexture,
  GLSL3,
  LessEqualCompare,
  LinearFilter,
  Mesh,
  RawShaderMaterial,
  RedFormat,
  SRGBColorSpace,
  UnsignedShortType,
  WebGLRenderTarget,
} from "three";
import type { Shading } from "../generated/player.js";
import { COPY_FRAGMENT, COPY_VERTEX } from "./shaders.js";

const SAMPLES = 4;

/** The depths of all the sun's cascades, two to a row. */
export class ShadowAtlas {
  #target: WebGLRenderTarget | undefined;

  /** An atlas is its own uniform. */
  get value(): DepthTexture | null {
    return this.#target?.depthTexture ?? null;
  }

  /** What to draw the shadows into, if there are any. */
  targetFor({ cascades, shadowSide }: Shading): WebGLRenderTarget | undefined {
    const [width, height] = [Math.min(cascades, 2) * shadowSide, Math.ceil(cascades / 2) * shadowSide];
    if (this.#target?.width !== width || this.#target.height !== height) {
      this.#target?.dispose();
      this.#target = cascades > 0 ? depthTarget(width, height) : undefined;
    }
    return this.#target;
  }
}

function depthTarget(width: number, height: number): WebGLRenderTarget {
  const depthTexture = new DepthTexture(width, height, UnsignedShortType);
  depthTexture.compareFunction = LessEqualCompare;
  depthTexture.magFilter = LinearFilter;
  depthTexture.minFilter = LinearFilter;
  // three.js insists on colours, so they are as small as they can be.
  return new WebGLRenderTarget(width, height, { depthTexture, format: RedFormat });
}

/**
 * Smooths edges, and blends in linear light. The canvas could smooth them itself, but could not stop doing so when the
 * quality falls.
 */
export class MultisampledPicture {
  readonly #target = new WebGLRenderTarget(1, 1, {
    samples: SAMPLES,
    colorSpace: SRGBColorSpace,
    resolveDepthBuffer: false,
    storeMultisampledDepthBuffer: false,
  });

  /** Drawing this copies the picture to the canvas. */
  readonly copy = new Mesh(
    new BufferGeometry().setAttribute(
      "position",
      new BufferAttribute(Float32Array.of(-1, -1, 0, 3, -1, 0, -1, 3, 0), 3),
    ),
    new RawShaderMaterial({
      glslVersion: GLSL3,
      vertexShader: COPY_VERTEX,
      fragmentShader: COPY_FRAGMENT,
      uniforms: { picture: { value: this.#target.texture } },
      depthTest: false,
    }),
  );

  constructor() {
    this.copy.frustumCulled = false;
  }

  /** What to draw the colours into, if not the canvas. */
  targetFor({ plain }: Shading, width: number, height: number): WebGLRenderTarget | undefined {
    // Resizing frees the buffers, and they are made again only when they are drawn into.
    this.#target.setSize(plain ? 1 : width, plain ? 1 : height);
    return plain ? undefined : this.#target;
  }
}
