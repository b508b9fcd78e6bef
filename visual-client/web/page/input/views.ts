// What is done to the painted buttons and fields.

import { FIELDS, FOCUSABLE, type Painter } from "../interface/painter.js";
import { isComposing, isField } from "./keyboard.js";
import type { InputSink } from "./sink.js";

function idOf(target: EventTarget | null, selector: string): number | undefined {
  const id = target instanceof Element ? target.closest<HTMLElement>(selector)?.dataset.view : undefined;
  return id === undefined ? undefined : Number(id);
}

export function captureViews(root: HTMLElement, painter: Painter, sink: InputSink): void {
  const { player } = sink;
  const press = (id: number) => {
    player.pressView(id);
    sink.update();
  };
  const release = (id: number) => {
    player.releaseView(id);
    sink.update();
  };

  /** The button that each finger or mouse is down on. */
  const down = new Map<number, { id: number; actsOn: "down" | "up" | "click" }>();
  /** Whether the next click is of a press that has been dealt with. */
  let ignoresClick = false;

  /** The pointer that has hold of a view that drags. */
  let grab: { pointerId: number; id: number } | undefined;

  root.addEventListener("pointerdown", (event) => {
    const [id, solid] = [idOf(event.target, "button"), idOf(event.target, ".solid")];
    ignoresClick = painter.isRebinding && event.pointerType === "mouse";
    if (event.pointerType === "touch") player.hoverView(solid);
    if (solid !== undefined && solid === idOf(event.target, ".drags") && event.button === 0 && !ignoresClick) {
      ignoresClick = true;
      if (grab) return;
      grab = { pointerId: event.pointerId, id: solid };
      player.noteDevice(event.pointerType === "touch");
      player.grabView(solid, event.clientX, event.clientY);
      return;
    }
    if (id === undefined || event.button !== 0 || ignoresClick) return;
    player.noteDevice(event.pointerType === "touch");
    const holds = idOf(event.target, ".holds") === id;
    // While a thumb is on the stick, a browser makes no click of another finger's tap.
    const actsOn = holds ? "down" : event.isPrimary ? "click" : "up";
    down.set(event.pointerId, { id, actsOn });
    if (holds) press(id);
  });
  // A finger's events all go to where it came down, so what it is over has to be looked up.
  const drag = ({ clientX: x, clientY: y }: PointerEvent, drops: boolean) =>
    player.dragView(x, y, idOf(document.elementFromPoint(x, y), ".solid"), drops);
  addEventListener("pointermove", (event) => event.pointerId === grab?.pointerId && drag(event, false));
  for (const type of ["pointerup", "pointercancel"] as const) {
    addEventListener(type, (event) => {
      if (event.pointerType === "touch") player.hoverView(undefined);
      if (event.pointerId === grab?.pointerId) {
        if (type === "pointerup") drag(event, true);
        else player.releaseView(grab.id);
        grab = undefined;
        sink.update();
      }
      const button = down.get(event.pointerId);
      down.delete(event.pointerId);
      if (!button || button.actsOn === "click") return;
      ignoresClick = true;
      if (button.actsOn === "down") release(button.id);
      else if (type === "pointerup") press(button.id);
    });
  }
  root.addEventListener("click", (event) => {
    const [id, isByPointer] = [idOf(event.target, "button"), event.detail > 0];
    if (id === undefined || (isByPointer && ignoresClick)) return;
    press(id);
    if (idOf(event.target, ".holds") === id) release(id);
  });
  // A tap on the world can open a menu under the finger, where the tap's click would then land.
  addEventListener("pointerdown", ({ target }) => {
    if (!(target instanceof Node && root.contains(target))) ignoresClick = true;
  });
  // A clicked button takes no focus, so that Space still jumps, and a field keeps the phone's keyboard open.
  root.addEventListener("mousedown", (event) => {
    if (!isField(event.target)) event.preventDefault();
  });

  addEventListener("pointerover", (event) => {
    if (event.pointerType !== "touch") player.hoverView(idOf(event.target, ".solid"));
  });
  document.documentElement.addEventListener("pointerleave", () => player.hoverView(undefined));

  root.addEventListener("focusin", (event) => player.focusView(idOf(event.target, FOCUSABLE)));
  root.addEventListener("input", ({ target }) => {
    const id = idOf(target, FIELDS);
    if (id === undefined || !isField(target)) return;
    player.typeInView(id, target.value);
    sink.update();
  });
  root.addEventListener("keydown", (event) => {
    const id = idOf(event.target, "input");
    if (id === undefined || event.key !== "Enter" || isComposing(event) || event.repeat) return;
    event.preventDefault();
    player.submitView(id);
    sink.update();
  });
}
