// Loads the wasm and starts the game, or says why this browser cannot.

import { elements } from "./elements.js";
import { Game } from "./game.js";
import init from "./generated/player.js";
import { watchEarlyKeys } from "./input/keyboard.js";
import { exposeInspection } from "./inspection.js";
import { crashed, type Message, NO_WEBASSEMBLY, NO_WEBGL, notLoaded, showMessage } from "./messages.js";
import { Renderer } from "./renderer/index.js";

const inspect = exposeInspection();
const takeEarlyKeys = watchEarlyKeys();

/** Returns why the game has not started, if it has not. */
async function start(): Promise<Message | undefined> {
  if (typeof WebAssembly !== "object") return NO_WEBASSEMBLY;
  // The wasm downloads and compiles while the graphics start.
  const loading = init({ module_or_path: elements.wasm.href }).catch((error: unknown) => ({ error }));
  let renderer: Renderer;
  try {
    renderer = new Renderer(elements.canvas, console.warn);
  } catch {
    return NO_WEBGL;
  }
  const wasm = await loading;
  if ("error" in wasm) return wasm.error instanceof WebAssembly.CompileError ? NO_WEBASSEMBLY : notLoaded(wasm.error);
  inspect({ game: new Game(renderer, takeEarlyKeys()), renderer, memory: wasm.memory });
}

start()
  .catch(crashed)
  .then((message) => message && showMessage("page", message));
