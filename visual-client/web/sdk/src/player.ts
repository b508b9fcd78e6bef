import * as wasm from "../generated/sdk.js";
import {
  Connection,
  type ConnectionOptions,
  type ConnectionState,
  type ConnectionStats,
  type TransportName,
} from "./connection.js";
import { Controls, type Steering } from "./controls.js";
import { Emitter } from "./emitter.js";
import { DeeError } from "./errors.js";
import { Requests } from "./requests.js";
import { loadWasm, type WasmSource } from "./wasm.js";

const JOIN_TIMEOUT_MS = 30_000;

export interface JoinOptions
  extends Pick<ConnectionOptions, "url" | "name" | "credential" | "locale" | "transport" | "cache"> {
  /** How long a server that answers may take to let the player in, apart from any queue. It is 30 s by default. */
  timeoutMs?: number;
  /** The gateway is full, and the player now has this place in its queue, from 1. Return false to give up. */
  onQueue?(place: number): boolean | undefined;
  /** The package's `sdk_bg.wasm`, if your bundler has moved it. */
  wasm?: WasmSource;
}

/** An entity, or its id. */
export type Target = number | { id: number };

/** A verb's outcome. A refusal's reason is written for the player. */
export type Reply = { ok: true } | { ok: false; reason: string };

export interface PlayerEvents {
  /** An entity has come into view. */
  enter: wasm.Entity;
  /** An entity's fields or look have changed. Movement alone is not a change. */
  change: wasm.Entity;
  /** The entity with this id has gone out of view. */
  leave: number;
  world: wasm.World;
  held: wasm.HeldEntity[];
  chat: wasm.Chat;
  /** A line from the rules to this player. */
  notice: string;
  dialog: wasm.Dialog | undefined;
  panel: wasm.Panel | undefined;
  /** A screen has opened or closed, or reads differently. */
  screens: wasm.Screen[];
  camera: wasm.Camera;
  /** The player's place in a full gateway's queue while it reconnects. */
  queue: number | undefined;
  locale: string;
  signal: wasm.Signal;
  /** After a password: a token to sign in with in its place. */
  token: { token: string; expires: Date };
  state: ConnectionState;
  /** The player is out of the world for good, for this reason. */
  end: DeeError;
}

interface Joining {
  options: JoinOptions;
  sinceMs: number;
  resolve(player: Player): void;
  reject(error: Error): void;
}

/** Joins a world, and resolves once the avatar is in it. Listeners that are added at once miss no event. */
export async function join(options: JoinOptions): Promise<Player> {
  await loadWasm(options.wasm);
  return new Promise((resolve, reject) => new Player(options, resolve, reject));
}

/** A player in a world. It reconnects by itself, as the same avatar, until it leaves or is refused. */
export class Player {
  readonly #connection: Connection;
  readonly #observer: wasm.Observer;
  readonly #events = new Emitter<PlayerEvents>();
  readonly #replies = new Requests<number, Reply>();
  readonly #menus = new Requests<number, wasm.MenuEntry[]>();
  readonly #assets = new Requests<string, Uint8Array>();
  readonly #controls = new Controls();
  #joining: Joining | undefined;
  #queuePlace: number | undefined;
  #state: ConnectionState = "connected";
  #end: DeeError | undefined;
  #isOutdated = false;

  /** Use `join`. */
  constructor(options: JoinOptions, resolve: (player: Player) => void, reject: (error: Error) => void) {
    this.#joining = { options, sinceMs: performance.now(), resolve, reject };
    this.#connection = new Connection(wasm.Core, {
      ...options,
      onTick: () => this.#tick(),
      // Not at once, since a listener may be what caused the change.
      onChange: () => queueMicrotask(() => this.#followState()),
      onOutdated: () => {
        this.#isOutdated = true;
      },
    });
    this.#observer = new wasm.Observer();
  }

  /** Adds a listener, and returns a function that removes it. */
  on<Name extends keyof PlayerEvents>(name: Name, listener: (event: PlayerEvents[Name]) => void): () => void {
    return this.#events.on(name, listener);
  }

  get state(): ConnectionState {
    return this.#connection.state;
  }

  get transport(): TransportName | undefined {
    return this.#connection.transport;
  }

  /** The id of the player's own entity. */
  get avatar(): number {
    return wasm.avatar(this.#core) ?? 0;
  }

  get world(): wasm.World | undefined {
    return wasm.world(this.#core);
  }

  /** The open dialogue. Answer it with `choose`. */
  get dialog(): wasm.Dialog | undefined {
    return wasm.dialog(this.#core);
  }

  /** The open panel. Use its buttons with `press`. */
  get panel(): wasm.Panel | undefined {
    return wasm.panel(this.#core);
  }

  /** The open screens, in the player's language, with the latest last. Fields that they follow are as they are now. */
  screens(): wasm.Screen[] {
    return wasm.screens(this.#core, performance.now());
  }

  /** How the game wants the player's camera set. */
  get camera(): wasm.Camera {
    return wasm.camera(this.#core);
  }

  /** The language that the player is reading, which is the game's own if it lacks the one that was asked for. */
  get locale(): string {
    return wasm.locale(this.#core);
  }

  /** The game's languages. */
  get locales(): string[] {
    return wasm.locales(this.#core);
  }

  /** Asks for another language. The `locale` event says when it has come. */
  setLocale(tag: string): void {
    this.#liveCore.setLocale(textOf(tag));
  }

  /** Puts text of the game's, such as a field's value, into the player's language. */
  translate(text: string): string {
    return wasm.translate(this.#core, textOf(text));
  }

  stats(): ConnectionStats {
    return this.#connection.stats();
  }

  /** An entity as it is now, if it is in view. */
  entity(target: Target): wasm.Entity | undefined {
    return wasm.entity(this.#core, performance.now(), idOf(target));
  }

  /** How an entity in view is tilted, the modes that it is in, and what it sits on. */
  posture(target: Target): wasm.Posture | undefined {
    return wasm.posture(this.#core, performance.now(), idOf(target));
  }

  /** Everything in view as it is now. With a name, only what is or descends from that type or class. */
  entities(kind?: string): wasm.Entity[] {
    return wasm.entities(this.#core, performance.now(), kind);
  }

  /** What the avatar holds, directly or not. */
  held(): wasm.HeldEntity[] {
    return wasm.held(this.#core, performance.now());
  }

  /** The verbs that an entity's class declares, with their keys and arguments. */
  verbs(target: Target): wasm.Verb[] {
    return wasm.verbs(this.#core, idOf(target));
  }

  /** The avatar's modes, whether it swims or steers, the hour and the weather. */
  situation(): wasm.Situation {
    return wasm.situation(this.#core, performance.now());
  }

  /** The terrain at a point, if the world has any and it has arrived. */
  land(x: number, z: number): wasm.Land | undefined {
    return wasm.land(this.#core, x, z);
  }

  /**
   * Walks that way, in world axes, until the next call. A length of 1 or more is full speed, and 0 stops. A `lift`
   * from -1 to 1 swims or flies down or up.
   */
  move(x: number, z: number, lift = 0): void {
    if (![x, z, lift].every(Number.isFinite)) throw new TypeError(`cannot move along ${x}, ${z}`);
    this.#controls.move(x, z, lift);
    this.#setInput();
  }

  /** Works the controls of the vehicle or the mount that the avatar steers, until the next call. */
  steer({ throttle = 0, turn = 0, lift = 0 }: Steering = {}): void {
    if (![throttle, turn, lift].every(Number.isFinite)) throw new TypeError("each control must be a number");
    this.#controls.steer({ throttle, turn, lift });
    this.#setInput();
  }

  /**
   * Walks, swims, rides or drives straight toward a position or an entity, with no path round obstacles. It resolves
   * to whether it got there, which is false if it gets stuck, or if `move` or `steer` takes over.
   */
  async headFor(goal: wasm.Vector | Target): Promise<boolean> {
    if (this.state === "ended") throw this.#endError();
    const place = Array.isArray(goal) ? vectorOf(goal) : idOf(goal);
    return this.#controls.headFor(() => (Array.isArray(place) ? place : this.entity(place)?.position));
  }

  jump(): void {
    this.#controls.jump();
    this.#setInput();
  }

  /** Holds a mode, such as `sprint`, or lets it go. It says whether the avatar or its mount has it and may use it. */
  setMode(name: string, isHeld: boolean): boolean {
    const mode = this.situation().modes.find((mode) => mode.name === name);
    if (isHeld && mode?.allowed) this.#controls.modes.add(name);
    else this.#controls.modes.delete(name);
    this.#setInput();
    return mode?.allowed ?? false;
  }

  /** Aims along a direction, for aimed verbs and for an avatar that faces its aim. With none, it stops aiming. */
  aim(direction?: wasm.Vector): void {
    this.#controls.aim = direction && vectorOf(direction);
    this.#setInput();
  }

  /** Presses the key of a held verb. The server times it from now until that verb's `call`. */
  charge(target: Target, verb: string): void {
    wasm.press(this.#liveCore, performance.now(), idOf(target), textOf(verb));
    this.#connection.flush();
  }

  /** Uses a verb. It takes effect once, even if the connection is lost meanwhile. */
  async call(target: Target, verb: string, args: wasm.Values = {}): Promise<Reply> {
    const { aim } = this.#controls;
    const isAimed = aim && this.verbs(target).some((it) => it.name === verb && it.aim);
    const json = JSON.stringify(isAimed ? { aim, ...args } : args);
    return this.#reply(wasm.call(this.#liveCore, performance.now(), idOf(target), textOf(verb), json));
  }

  /** Uses a panel's button, with any arguments that it leaves open. */
  press(button: wasm.Button, args: wasm.Values = {}): Promise<Reply> {
    return this.call(button.target, button.verb.name, { ...button.args, ...args });
  }

  /** Uses a widget's verb. `args` are its open arguments, such as a form's inputs or a slot's `dragged`. */
  use(call: wasm.Call, args: wasm.Values = {}): Promise<Reply> {
    return this.call(call.target, call.verb, { ...call.args, ...args });
  }

  async closeScreen(name: string): Promise<Reply> {
    return this.#reply(wasm.closeScreen(this.#liveCore, performance.now(), textOf(name)));
  }

  /** Answers the open dialogue with one of its choices or, with none, closes it. */
  async choose(choice?: string): Promise<Reply> {
    return this.#reply(wasm.choose(this.#liveCore, performance.now(), choice === undefined ? choice : textOf(choice)));
  }

  /** Gives up the timed verb in progress. */
  async cancel(): Promise<Reply> {
    return this.#reply(wasm.cancel(this.#liveCore, performance.now()));
  }

  closePanel(): void {
    wasm.closePanel(this.#core, performance.now());
  }

  /** Asks which of an entity's verbs are on offer now. */
  async menu(target: Target): Promise<wasm.MenuEntry[]> {
    wasm.askMenu(this.#liveCore, performance.now(), idOf(target));
    return this.#menus.wait(idOf(target));
  }

  /** Shows an emote to those nearby, and says whether the avatar has one of that name. */
  emote(name: string): boolean {
    return wasm.emote(this.#core, performance.now(), textOf(name));
  }

  /** Fires along a direction, and says whether the avatar had a weapon that was ready. */
  fire([x, y, z]: wasm.Vector): boolean {
    return wasm.fire(this.#core, performance.now(), x, y, z);
  }

  /** One of the game's files, from the cache or the server. The nearest is downloaded first. */
  async asset(name: string, distanceM = 0): Promise<Uint8Array> {
    const hash = wasm.requestAsset(this.#liveCore, textOf(name), distanceM);
    if (hash === undefined) throw new DeeError("asset", `the game has no asset named ${JSON.stringify(name)}`);
    return this.#assets.wait(hash);
  }

  /** Takes the avatar out of the world. Requests that have no answer yet are rejected. */
  async leave(): Promise<void> {
    await this.#connection.leave();
    this.#followState();
  }

  /** The last view can still be read after the end. The core is freed when this object is collected. */
  get #core(): wasm.Core {
    return this.#connection.core;
  }

  get #liveCore(): wasm.Core {
    if (this.state === "ended") throw this.#endError();
    return this.#core;
  }

  #reply(number: number): Promise<Reply> {
    const reply = this.#replies.wait(number);
    this.#connection.flush();
    return reply;
  }

  #setInput(): void {
    this.#controls.apply(this.#core);
  }

  #tick(): void {
    if (this.#joining) {
      this.#followJoining();
      return;
    }
    if (this.#followQueue()) this.#events.emit("queue", this.#queuePlace);
    this.#setInput();
    this.#deliver();
  }

  /** Says whether the place has changed. */
  #followQueue(): boolean {
    const before = this.#queuePlace;
    this.#queuePlace = this.#connection.queuePlace;
    return this.#queuePlace !== before;
  }

  #followJoining(): void {
    const [joining, connection] = [this.#joining, this.#connection];
    if (!joining) return;
    const { timeoutMs = JOIN_TIMEOUT_MS, onQueue } = joining.options;
    const givesUp = this.#followQueue() && this.#queuePlace !== undefined && onQueue?.(this.#queuePlace) === false;
    if (this.#queuePlace !== undefined) joining.sinceMs = performance.now();
    if (this.state !== "ended" && wasm.hasArrived(this.#core)) {
      joining.resolve(this);
    } else if (this.state === "ended") {
      joining.reject(this.#endError());
    } else if (givesUp) {
      joining.reject(new DeeError("left", "the player has left the queue"));
      void connection.leave();
    } else if (connection.isUnanswered || performance.now() > joining.sinceMs + timeoutMs) {
      joining.reject(
        new DeeError("unreachable", connection.lastError ?? "the server answers, but is letting nobody in"),
      );
      void connection.leave();
    } else {
      return;
    }
    this.#joining = undefined;
  }

  #followState(): void {
    if (this.#joining) {
      if (this.state === "ended") this.#followJoining();
      return;
    }
    if (this.state === this.#state) return;
    this.#state = this.state;
    if (this.#state === "ended") this.#deliver();
    this.#events.emit("state", this.#state);
    if (this.#state !== "ended") return;
    this.#controls.stop();
    for (const requests of [this.#replies, this.#menus, this.#assets]) requests.rejectAll(this.#endError());
    this.#events.emit("end", this.#endError());
  }

  #endError(): DeeError {
    const reason = this.#connection.endReason;
    this.#end ??= reason
      ? new DeeError(this.#isOutdated ? "outdated" : "refused", reason)
      : new DeeError("left", "the player has left");
    return this.#end;
  }

  #deliver(): void {
    for (const update of this.#observer.poll(this.#core, performance.now())) this.#route(update);
  }

  #route(update: wasm.Update): void {
    const events = this.#events;
    switch (update.type) {
      case "reply":
        this.#replies.resolve(
          update.number,
          update.refusal === null ? { ok: true } : { ok: false, reason: update.refusal },
        );
        break;
      case "menu":
        this.#menus.resolve(update.target, update.entries);
        break;
      case "asset":
        this.#assets.resolve(update.hash, update.bytes);
        break;
      case "assetFailure":
        this.#assets.reject(update.hash, new DeeError("asset", `an asset cannot be used: ${update.reason}`));
        break;
      case "enter":
      case "change": {
        const entity = events.has(update.type) && this.entity(update.id);
        if (entity) events.emit(update.type, entity);
        break;
      }
      case "leave":
        events.emit("leave", update.id);
        break;
      case "world":
        if (this.world) events.emit("world", this.world);
        break;
      case "held":
        events.emit("held", this.held());
        break;
      case "dialog":
        events.emit("dialog", this.dialog);
        break;
      case "panel":
        events.emit("panel", this.panel);
        break;
      case "screens":
        if (events.has("screens")) events.emit("screens", this.screens());
        break;
      case "camera":
        events.emit("camera", this.camera);
        break;
      case "locale":
        events.emit("locale", this.locale);
        break;
      case "notice":
        events.emit("notice", update.text);
        break;
      case "chat":
        events.emit("chat", update.chat);
        break;
      case "signal":
        events.emit("signal", update.signal);
        break;
      case "token":
        events.emit("token", { token: update.token, expires: new Date(update.expires) });
        break;
      default:
        update satisfies never;
    }
  }
}

// The generated bindings trust their callers' types, and plain JavaScript has no compiler to check them.

function idOf(target: Target): number {
  const id = typeof target === "number" ? target : target?.id;
  if (Number.isSafeInteger(id) && id >= 0) return id;
  throw new TypeError(`expected an entity or its id, and got ${JSON.stringify(target)}`);
}

function vectorOf(vector: wasm.Vector): wasm.Vector {
  if (Array.isArray(vector) && vector.length === 3 && vector.every(Number.isFinite)) return [...vector];
  throw new TypeError(`expected three numbers, and got ${JSON.stringify(vector)}`);
}

function textOf(text: string): string {
  if (typeof text === "string") return text;
  throw new TypeError(`expected a string, and got ${JSON.stringify(text)}`);
}
