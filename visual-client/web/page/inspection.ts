// `window.dee`, through which tests, benchmarks and embedding pages watch the game. Nothing in it changes anything.

import type { ConnectionStats, TransportName } from "../sdk/src/connection.js";
import type { Game } from "./game.js";
import type { SeenEntity, Sight } from "./generated/player.js";
import type { Renderer } from "./renderer/index.js";

interface State {
  joined: boolean;
  transport: TransportName;
  position: [number, number, number] | null;
  entities: number;
  frames: number;
}

interface Stats extends Partial<ConnectionStats> {
  /** Spent in animation frames so far. */
  scriptMs: number;
  wasmBytes: number;
  renderer: ReturnType<Renderer["stats"]>;
}

interface Inspection {
  state(): State;
  /** Null until the game has loaded. */
  stats(): Stats | null;
  /** The camera, the quality and the downloads. Null outside the world. */
  sight(): Sight | null;
  entities(): SeenEntity[];
  /** Where a point of the world is drawn, in CSS pixels. Null if it is behind the camera. */
  project(x: number, y: number, z: number): number[] | null;
}

declare global {
  interface Window {
    dee: Inspection;
  }
}

interface Loaded {
  game: Game;
  renderer: Renderer;
  memory: WebAssembly.Memory;
}

/** Defines `window.dee` at once. The function that it returns is for when the game has loaded. */
export function exposeInspection(): (loaded: Loaded) => void {
  let loaded: Loaded | undefined;
  const isForcedToWebSocket = new URLSearchParams(location.search).get("transport") === "websocket";
  // Until one is open, this is the one that is tried first.
  let transport: TransportName = isForcedToWebSocket || !("WebTransport" in window) ? "websocket" : "webtransport";

  const sight = () => {
    const connection = loaded?.game.connection;
    return (connection && loaded?.game.player.sight(connection.core)) ?? null;
  };
  window.dee = Object.freeze({
    state() {
      const [connection, seen] = [loaded?.game.connection, sight()];
      const position = seen?.position ?? null;
      transport = connection?.transport ?? transport;
      const joined = connection?.state === "connected" && position !== null;
      return { joined, transport, position, entities: seen?.entities ?? 0, frames: loaded?.game.frames ?? 0 };
    },
    stats() {
      if (!loaded) return null;
      const { game, renderer, memory } = loaded;
      const wasmBytes = memory.buffer.byteLength;
      return { ...game.connection?.stats(), scriptMs: game.scriptMs, wasmBytes, renderer: renderer.stats() };
    },
    sight,
    entities() {
      const connection = loaded?.game.connection;
      return (connection && loaded?.game.player.seenEntities(connection.core)) ?? [];
    },
    project(x: number, y: number, z: number) {
      const point = loaded?.game.connection && loaded.game.player.project(x, y, z);
      return point ? [...point] : null;
    },
  });
  return (it) => {
    loaded = it;
  };
}
