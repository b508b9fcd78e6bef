// Shares the keys between the game, the focused button or field, and the browser.

import type { Painter } from "../interface/painter.js";
import { isMessageShown } from "../messages.js";
import type { InputSink } from "./sink.js";

/** Reloading, the full screen and the developer's tools. */
const BROWSER_KEYS = new Set(["F5", "F6", "F11", "F12"]);
const KEYS_THAT_LEAVE_A_FIELD = new Set(["Escape", "ArrowUp", "ArrowDown"]);
const KEYS_THAT_PRESS_A_BUTTON = new Set(["Enter", " "]);

/** Notes the keys that go down while the game loads. The function that it returns stops, and gives those still down. */
export function watchEarlyKeys(): () => KeyboardEvent[] {
  const down = new Map<string, KeyboardEvent>();
  const stop = new AbortController();
  addEventListener("keydown", (event) => down.set(event.code, event), stop);
  addEventListener("keyup", (event) => down.delete(event.code), stop);
  addEventListener("blur", () => down.clear(), stop);
  return () => {
    stop.abort();
    return [...down.values()];
  };
}

export const isField = (target: unknown) => target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;

/** Safari has already ended the composition when it reports the key that does so, and marks that only by its code. */
export const isComposing = (event: KeyboardEvent) => event.isComposing || event.keyCode === 229;

function isForFocusedElement(event: KeyboardEvent): boolean {
  const { target, key } = event;
  if (target instanceof HTMLTextAreaElement) return isComposing(event) || key !== "Escape";
  if (target instanceof HTMLInputElement) return isComposing(event) || !KEYS_THAT_LEAVE_A_FIELD.has(key);
  return target instanceof HTMLButtonElement && KEYS_THAT_PRESS_A_BUTTON.has(key);
}

export function captureKeyboard(painter: Painter, sink: InputSink, alreadyDown: KeyboardEvent[]): void {
  const { player } = sink;
  for (const { code, key } of alreadyDown) player.key(code, key, true, false);

  addEventListener("keydown", (event) => {
    // A password manager's event has no key.
    if (isMessageShown() || event.key === undefined) return;
    const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (!painter.isRebinding) {
      if (event.key === "Tab" && painter.hasScreen && !isShortcut && !isComposing(event)) {
        event.preventDefault();
        return painter.tab(event.shiftKey ? -1 : 1);
      }
      // Tab may be one of the game's keys, so Shift+Tab is the way to the HUD's buttons and out of the page.
      const leavesWorld = event.key === "Tab" && (event.shiftKey || event.target instanceof HTMLButtonElement);
      if (leavesWorld || isForFocusedElement(event)) return;
    }
    const isOurs = !BROWSER_KEYS.has(event.key) && (!isShortcut || player.usesShortcut(event.code));
    if (isOurs) event.preventDefault();
    player.key(event.code, event.key, true, event.repeat);
    if (!event.repeat) sink.update();
  });

  // No page can keep Ctrl+W for itself. While Ctrl is held as a game's key, this has the browser ask before it closes.
  addEventListener("beforeunload", (event) => {
    if (player.usesShortcut("KeyW")) event.preventDefault();
  });

  const releaseAll = () => {
    player.setFocused(false);
    player.setFocused(document.hasFocus());
    sink.update();
  };
  addEventListener("keyup", (event) => {
    if (event.key === undefined) return;
    // On a Mac, keys that come up while Command is down are never reported.
    if (event.key === "Meta") return releaseAll();
    player.key(event.code, event.key, false, false);
    sink.update();
  });
  addEventListener("blur", releaseAll);
  addEventListener("focus", () => player.setFocused(true));
  // A hidden tab has no animation frames, so the avatar would walk on until it was shown again.
  document.addEventListener("visibilitychange", releaseAll);
}
