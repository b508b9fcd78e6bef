// The frame loop. It only orders the page's parts around the player's wasm, which decides all that is shown.

import type { Connection } from "../sdk/src/connection.js";
import { Sound } from "./audio/index.js";
import { download } from "./download.js";
import { elements } from "./elements.js";
import { type PageRequest, Player } from "./generated/player.js";
import { CursorControl } from "./input/cursor.js";
import { Gamepads } from "./input/gamepads.js";
import { captureKeyboard } from "./input/keyboard.js";
import { captureMouse, captureTouches } from "./input/pointers.js";
import type { InputSink } from "./input/sink.js";
import { captureViews } from "./input/views.js";
import { Painter } from "./interface/painter.js";
import { Pictures } from "./interface/pictures.js";
import { translateWith } from "./language.js";
import { contextLost, crashed, showMessage } from "./messages.js";
import type { Renderer } from "./renderer/index.js";
import { goToProvider } from "./sign-in.js";
import { Stored } from "./storage.js";
import { Title } from "./title.js";
import { watchViewport } from "./viewport.js";
import { Visit } from "./visit.js";

const storedSettings = new Stored("localStorage", "settings");
const PAUSE_SHARE = 0.5;
const MAX_PAUSE_MS = 500;

export class Game implements InputSink {
  readonly player: Player;
  readonly #renderer: Renderer;
  readonly #sound = new Sound(console.warn);
  readonly #pictures: Pictures;
  readonly #painter: Painter;
  readonly #title: Title;
  readonly #cursor: CursorControl;
  readonly #gamepads: Gamepads;
  readonly #visit: Visit;
  #frames = 0;
  #scriptMs = 0;
  #hasCrashed = false;

  constructor(renderer: Renderer, keysDown: KeyboardEvent[]) {
    const { canvas } = elements;
    const isTouchScreen = matchMedia("(pointer: coarse)").matches;
    this.#renderer = renderer;
    const seed = Math.random() * 2 ** 32;
    this.player = new Player(storedSettings.read(), renderer.gpu, navigator.language, isTouchScreen, seed);
    translateWith((line) => (this.#hasCrashed ? line : this.player.translate(line)));
    this.#pictures = new Pictures(this.player, console.warn);
    this.#painter = new Painter(elements.interface, this.#pictures);
    this.#title = new Title(this.player);
    this.#visit = new Visit(this.player, this.#title, () => this.update());
    this.#cursor = new CursorControl(canvas, this.player);
    this.#gamepads = new Gamepads(this.player);
    watchViewport(({ width, height, insets }) => this.player.resize(width, height, ...insets));
    captureViews(elements.interface, this.#painter, this);
    captureKeyboard(this.#painter, this, keysDown);
    captureMouse(canvas, this.#painter, this);
    captureTouches(canvas, this);
    for (const gesture of ["keydown", "pointerup"]) addEventListener(gesture, () => this.#sound.resume());
    canvas.addEventListener("webglcontextlost", () => showMessage("graphics", contextLost()));
    canvas.addEventListener("webglcontextrestored", () => showMessage("graphics", undefined));
    requestAnimationFrame(() => this.#animate());
  }

  get connection(): Connection | undefined {
    return this.#hasCrashed ? undefined : this.#visit.connection;
  }

  /** How many frames of the world have been drawn. */
  get frames(): number {
    return this.#frames;
  }

  /** The time spent in animation frames so far. */
  get scriptMs(): number {
    return this.#scriptMs;
  }

  update(): void {
    if (this.#hasCrashed) return;
    try {
      this.#update();
    } catch (error) {
      this.#crash(error);
    }
  }

  #animate(): void {
    if (this.#hasCrashed) return;
    const startMs = performance.now();
    try {
      this.#gamepads.poll();
      this.#update();
      this.#draw(startMs);
    } catch (error) {
      this.#crash(error);
    }
    this.#scriptMs += performance.now() - startMs;
    this.#requestFrame(startMs);
  }

  /**
   * Without a GPU, the browser holds this thread until each picture is finished, and downloads get only the moments
   * between frames. So while models are arriving, each frame is followed by a pause in proportion to its length.
   */
  #requestFrame(lastStartMs: number): void {
    const request = () => requestAnimationFrame(() => this.#animate());
    const { player, connection } = this;
    if (this.#renderer.isSoftware && connection && !player.sight(connection.core).isLoaded) {
      setTimeout(() => setTimeout(request, Math.min((performance.now() - lastStartMs) * PAUSE_SHARE, MAX_PAUSE_MS)));
    } else {
      request();
    }
  }

  #update(): void {
    const { player, connection } = this;
    if (connection) {
      player.updateInWorld(connection.core, performance.now(), this.#painter);
      connection.flush();
    } else {
      player.updateInLobby(performance.now(), this.#painter);
    }
    this.#renderer.update(player);
    this.#sound.play(player);
    player.updatePictures(this.#pictures);
    const { repaint, requests, cursor } = player.takeOutput();
    this.#painter.paint(repaint);
    this.#cursor.set(cursor);
    for (const request of requests) this.#serve(request);
  }

  #draw(nowMs: number): void {
    // Compiling shaders behind the loading screen would only hold up the handshake.
    if (this.#visit.isJoining) return;
    this.#renderer.render();
    if (!this.connection) return;
    this.#frames += 1;
    this.player.frameDrawn(nowMs);
  }

  #serve(request: PageRequest): void {
    switch (request.kind) {
      case "join":
        this.#visit.join(request.name, request.credential);
        break;
      case "cancelJoin":
        this.#visit.cancel();
        break;
      case "signInWith":
        goToProvider(request.provider);
        break;
      case "account":
        void this.#visit.serve(request.request);
        break;
      case "fetchTitleAsset":
        void this.#title.fetchAsset(request.name);
        break;
      case "keepToken":
        this.#visit.keepToken(request.token);
        break;
      case "keepSettings":
        storedSettings.write(request.settings);
        if (!this.connection) this.#title.followLocale();
        break;
      case "download":
        download(request.fileName, request.text);
        break;
      case "warn":
        console.warn(request.text);
    }
  }

  /** After a panic the wasm's state cannot be trusted, and an avatar that was walking must not walk on. */
  #crash(error: unknown): void {
    this.#hasCrashed = true;
    reportError(error);
    showMessage("page", crashed(error));
    document.exitPointerLock?.();
    this.#visit.cancel();
  }
}
