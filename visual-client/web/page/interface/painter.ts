// Keeps the DOM like the interface's layers, and the focus where the interface has it.

import { render } from "preact";
import { elements } from "../elements.js";
import type { Repaint, UiStatus } from "../generated/player.js";
import { transformOf } from "./css.js";
import type { Pictures } from "./pictures.js";
import { elementOf } from "./views.js";

export const FIELDS = "input, textarea";
export const FOCUSABLE = `button, ${FIELDS}, [role=slider]`;

export class Painter {
  readonly #root: HTMLElement;
  readonly #pictures: Pictures;
  readonly #layers: HTMLElement[] = [];
  #status: UiStatus | undefined;

  constructor(root: HTMLElement, pictures: Pictures) {
    this.#root = root;
    this.#pictures = pictures;
  }

  get hasScreen(): boolean {
    return this.#status?.hasScreen ?? false;
  }

  get isRebinding(): boolean {
    return this.#status?.rebinding ?? false;
  }

  paint({ layers, placements, status }: Repaint): void {
    const screenBefore = this.#frontScreen();
    for (const { index, update } of layers) render(elementOf(update, this.#pictures), this.#layer(index));
    for (const { id, position } of placements) this.#find(id)?.style.setProperty("transform", transformOf(position));
    const before = this.#status;
    if (status) this.#apply(status);
    if (this.#status?.focused !== before?.focused || this.#frontScreen() !== screenBefore) this.#focus();
  }

  /** Focuses the selected button or field, or else the open screen, so that a screen reader announces that. */
  #focus(): void {
    const target = this.#find(this.#status?.focused) ?? this.#frontScreen();
    const active = document.activeElement;
    if (target) target.focus();
    else if (active instanceof HTMLElement && this.#root.contains(active)) active.blur();
  }

  /** Moves the focus to the open screen's next or previous button or field, going round at its ends. */
  tab(step: 1 | -1): void {
    const stops = [...(this.#frontScreen() ?? this.#root).querySelectorAll<HTMLElement>(FOCUSABLE)];
    const current = stops.findIndex((stop) => stop.isSameNode(document.activeElement));
    stops.at(current < 0 ? Math.min(step, 0) : (current + step) % stops.length)?.focus();
  }

  /** The left, top, right and bottom of a view. */
  rectOf(id: number): Float32Array | undefined {
    const rect = this.#find(id)?.getBoundingClientRect();
    return rect && Float32Array.of(rect.left, rect.top, rect.right, rect.bottom);
  }

  #apply(status: UiStatus): void {
    if (status.scale !== this.#status?.scale) {
      const { style } = this.#root;
      style.width = style.height = `${100 / status.scale}%`;
      style.transform = `scale(${status.scale})`;
      this.#pictures.setScale(status.scale);
    }
    const page = document.documentElement;
    // The language chooses among the forms of a Chinese character, and a screen reader's voice.
    if (status.locale !== this.#status?.locale) page.lang = status.locale || "en";
    elements.message.dir = status.rightToLeft ? "rtl" : "ltr";
    for (const [name, value] of Object.entries(status.palette)) page.style.setProperty(`--${name}`, String(value));
    if (status.title !== this.#status?.title) document.title = status.title;
    if (status.scroll) this.#find(status.scroll[0])?.scrollBy(0, status.scroll[1]);
    this.#status = status;
  }

  #layer(index: number): HTMLElement {
    let layer = this.#layers[index];
    while (!layer) {
      const added = this.#root.appendChild(document.createElement("div"));
      added.className = "layer";
      this.#layers.push(added);
      layer = this.#layers[index];
    }
    return layer;
  }

  #find(id: number | null | undefined): HTMLElement | undefined {
    return typeof id === "number"
      ? (this.#root.querySelector<HTMLElement>(`[data-view="${id}"]`) ?? undefined)
      : undefined;
  }

  #frontScreen(): HTMLElement | undefined {
    return this.hasScreen ? [...this.#root.querySelectorAll<HTMLElement>("[role=dialog]")].at(-1) : undefined;
  }
}
