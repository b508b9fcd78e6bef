// Keeps the stage to the part of the window that can be seen, which an on-screen keyboard makes smaller.

import { elements } from "./elements.js";

/** In CSS pixels. */
export interface Viewport {
  width: number;
  height: number;
  /** How far notches and rounded corners reach in from the top, right, bottom and left. */
  insets: [number, number, number, number];
}

/** Reports the viewport now, and whenever it changes. */
export function watchViewport(onChange: (viewport: Viewport) => void): void {
  const { stage, safeArea } = elements;
  const report = () => {
    const { top, right, bottom, left } = getComputedStyle(safeArea);
    const px = Number.parseFloat;
    const insets: Viewport["insets"] = [px(top), px(right), px(bottom), px(left)];
    onChange({ width: stage.clientWidth, height: stage.clientHeight, insets });
  };
  const observer = new ResizeObserver(report);
  observer.observe(stage);
  observer.observe(safeArea);
  report();

  // Android shrinks the window for its keyboard. iOS only covers it, and may slide the page up.
  const visible = window.visualViewport;
  const fit = () => {
    const isCovered = visible && visible.scale === 1 && visible.height < document.documentElement.clientHeight - 1;
    stage.style.height = isCovered ? `${visible.height}px` : "";
    stage.style.top = isCovered ? `${visible.offsetTop}px` : "";
  };
  visible?.addEventListener("resize", fit);
  visible?.addEventListener("scroll", fit);
}
