// The interface's pictures and fonts. Each view with a picture has a canvas of its own size, which it is drawn on.

import type { Picture, Player } from "../generated/player.js";

/** A model's texture is only sampled for its portrait, so it is decoded at this size. */
const TEXTURE_PIXELS = 256;
const WHITE = "#ffffffff";

type Source = ImageBitmap | HTMLCanvasElement;

function blankContext(width: number, height: number): CanvasRenderingContext2D | null {
  return Object.assign(document.createElement("canvas"), { width, height }).getContext("2d");
}

/** The bytes that the wasm passes to these methods are valid only during the call. */
export class Pictures {
  readonly #player: Player;
  readonly #warn: (text: string) => void;
  /** A picture that is being decoded has no source yet. */
  readonly #sources = new Map<number, Source | undefined>();
  readonly #canvases = new Map<HTMLCanvasElement, Picture>();
  readonly #sizes = new ResizeObserver((entries) => {
    for (const { target } of entries) this.#draw(target as HTMLCanvasElement);
  });
  #fonts: FontFace[] = [];
  #scale = 1;

  constructor(player: Player, warn: (text: string) => void) {
    this.#player = player;
    this.#warn = warn;
  }

  add(id: number, width: number, height: number, bytes: Uint8Array<ArrayBuffer>, isEncoded: boolean): void {
    if (!isEncoded) {
      const context = blankContext(width, height);
      context?.putImageData(new ImageData(new Uint8ClampedArray(bytes), width, height), 0, 0);
      this.#sources.set(id, context?.canvas);
      return;
    }
    this.#sources.set(id, undefined);
    this.#unpack(bytes, (bitmap) => {
      if (!this.#sources.has(id)) return;
      this.#sources.set(id, bitmap);
      for (const [canvas, picture] of this.#canvases) if (picture.id === id) this.#draw(canvas);
    });
  }

  remove(id: number): void {
    this.#sources.delete(id);
  }

  /** Gives the player the pixels of a model's texture. */
  decode(id: number, bytes: Uint8Array<ArrayBuffer>): void {
    this.#unpack(bytes, (bitmap) => {
      const context = blankContext(TEXTURE_PIXELS, TEXTURE_PIXELS);
      context?.drawImage(bitmap, 0, 0, TEXTURE_PIXELS, TEXTURE_PIXELS);
      const pixels = context?.getImageData(0, 0, TEXTURE_PIXELS, TEXTURE_PIXELS).data;
      if (pixels) this.#player.pictureDecoded(id, TEXTURE_PIXELS, new Uint8Array(pixels.buffer));
    });
  }

  clearFonts(): void {
    for (const font of this.#fonts.splice(0)) document.fonts.delete(font);
    this.#nameFonts();
  }

  /** Adds a font after those before it. The style sheet names the one for headings. */
  addFont(bytes: Uint8Array<ArrayBuffer>, isForHeadings: boolean): void {
    const font = new FontFace(isForHeadings ? "game-heading" : `game-${this.#fonts.length}`, bytes.slice());
    font.loaded.catch((error) => this.#warn(`one of the theme's fonts cannot be used: ${error}`));
    document.fonts.add(font);
    this.#fonts.push(font);
    this.#nameFonts();
  }

  /** How many CSS pixels one of the interface's units is drawn at. */
  setScale(scale: number): void {
    this.#scale = scale;
    for (const canvas of this.#canvases.keys()) this.#draw(canvas);
  }

  /** Keeps a picture drawn on a canvas or, given none, forgets the canvas. */
  show(canvas: HTMLCanvasElement, picture: Picture | undefined): void {
    const before = this.#canvases.get(canvas);
    if (!picture) {
      this.#canvases.delete(canvas);
      this.#sizes.unobserve(canvas);
      return;
    }
    this.#canvases.set(canvas, picture);
    if (!before) this.#sizes.observe(canvas);
    else if (JSON.stringify(before) !== JSON.stringify(picture)) this.#draw(canvas);
  }

  #nameFonts(): void {
    const families = this.#fonts.map((_, index) => `game-${index}`);
    document.documentElement.style.setProperty("--fonts", [...families, "system-ui", "sans-serif"].join());
  }

  #unpack(bytes: Uint8Array<ArrayBuffer>, use: (bitmap: ImageBitmap) => void): void {
    createImageBitmap(new Blob([bytes])).then(use, (error) => this.#warn(`a picture is not drawn: ${error}`));
  }

  #draw(canvas: HTMLCanvasElement): void {
    const picture = this.#canvases.get(canvas);
    const [source, context] = [picture && this.#sources.get(picture.id), canvas.getContext("2d")];
    const pixelsPerUnit = this.#scale * devicePixelRatio;
    // Setting the size also clears it.
    canvas.width = Math.max(1, Math.round(canvas.offsetWidth * pixelsPerUnit));
    canvas.height = Math.max(1, Math.round(canvas.offsetHeight * pixelsPerUnit));
    if (!picture || !source || !context) return;
    const stretch = () => drawStretched(context, source, picture, pixelsPerUnit);
    context.imageSmoothingQuality = "high";
    stretch();
    if (picture.tint === WHITE) return;
    context.globalCompositeOperation = "multiply";
    context.fillStyle = picture.tint.slice(0, 7);
    context.fillRect(0, 0, canvas.width, canvas.height);
    // The fill has covered what was clear, so the picture's own shape is cut out of it again.
    const shape = blankContext(canvas.width, canvas.height);
    if (!shape) return;
    drawStretched(shape, source, picture, pixelsPerUnit);
    context.globalCompositeOperation = "destination-in";
    context.globalAlpha = Number.parseInt(picture.tint.slice(7), 16) / 255;
    context.drawImage(shape.canvas, 0, 0);
  }
}

function drawStretched(context: CanvasRenderingContext2D, source: Source, picture: Picture, pixelsPerUnit: number) {
  const { width, height } = context.canvas;
  const [left, top, right, bottom] = picture.crop ?? [0, 0, 1, 1];
  const [slice, corner] = picture.frame ?? [0, 0];
  const drawn = Math.floor(Math.min(corner * pixelsPerUnit, width / 2, height / 2));
  /** Along one axis: where each of three parts starts in the source and how long it is, and the same on the canvas. */
  const parts = (from: number, to: number, length: number): [number, number, number, number][] => [
    [from, slice, 0, drawn],
    [from + slice, to - from - 2 * slice, drawn, length - 2 * drawn],
    [to - slice, slice, length - drawn, drawn],
  ];
  for (const [sourceX, sourceWidth, x, across] of parts(left * source.width, right * source.width, width)) {
    for (const [sourceY, sourceHeight, y, down] of parts(top * source.height, bottom * source.height, height)) {
      if (across && down) context.drawImage(source, sourceX, sourceY, sourceWidth, sourceHeight, x, y, across, down);
    }
  }
}
