// The mouse, its wheel and fingers on the world.

import { TouchPhase } from "../generated/player.js";
import type { Painter } from "../interface/painter.js";
import { isField } from "./keyboard.js";
import type { InputSink } from "./sink.js";

/** How much of each of a wheel event's units, which are pixels, lines and pages, makes one notch. */
const UNITS_PER_NOTCH = [100, 3, 1];

const TOUCH_PHASES = [
  ["pointerdown", TouchPhase.Started],
  ["pointermove", TouchPhase.Moved],
  ["pointerup", TouchPhase.Ended],
  ["pointercancel", TouchPhase.Cancelled],
] as const;

export function captureTouches(canvas: HTMLCanvasElement, sink: InputSink): void {
  for (const [type, phase] of TOUCH_PHASES) {
    canvas.addEventListener(type, (event) => {
      if (event.pointerType !== "touch") return;
      sink.player.touch(event.pointerId, phase, event.offsetX, event.offsetY);
      if (type !== "pointermove") sink.update();
    });
  }
  // The browser would follow a tap with a mouse's events.
  canvas.addEventListener("touchend", (event) => event.cancelable && event.preventDefault());
}

export function captureMouse(canvas: HTMLCanvasElement, painter: Painter, sink: InputSink): void {
  const { player } = sink;
  const isLocked = () => document.pointerLockElement === canvas;
  // The stage is at the window's top left, except while a phone's keyboard is open.
  const moveTo = (event: MouseEvent) => isLocked() || player.moveCursor(event.clientX, event.clientY);
  addEventListener("pointermove", (event) => {
    if (event.pointerType === "touch") return;
    if (isLocked()) player.moveMouse(event.movementX, event.movementY);
    moveTo(event);
  });
  document.documentElement.addEventListener("pointerleave", (event) => {
    if (event.pointerType !== "touch") player.removeCursor();
  });

  // Pointer events report only the first button down and the last one up.
  const down = new Set<number>();
  let lastPointerType = "mouse";
  addEventListener("pointerdown", (event) => {
    lastPointerType = event.pointerType;
  });
  addEventListener("mousedown", (event) => {
    if (lastPointerType === "touch" || !(event.target === canvas || painter.isRebinding)) return;
    // The middle button would scroll. The left one must still focus a frame that the page is embedded in.
    if (event.button !== 0 || painter.hasScreen) event.preventDefault();
    down.add(event.button);
    moveTo(event);
    player.mouseButton(event.button, true);
    sink.update();
  });
  addEventListener("mouseup", (event) => {
    if (!down.delete(event.button)) return;
    // The side buttons would go back and forward.
    event.preventDefault();
    player.mouseButton(event.button, false);
    sink.update();
  });
  canvas.parentElement?.addEventListener("contextmenu", (event) => {
    if (!isField(event.target)) event.preventDefault();
  });

  const turnWheel = (event: WheelEvent) => {
    event.preventDefault();
    player.turnWheel(event.deltaY / (UNITS_PER_NOTCH[event.deltaMode] ?? 1));
  };
  canvas.addEventListener("wheel", turnWheel, { passive: false });
}
