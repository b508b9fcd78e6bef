/// <reference lib="esnext.disposable" />
/* tslint:disable */
/* eslint-disable */
/**
 * A connection's state, as a player would describe it.
 */

export type State = "connecting" | "connected" | "reconnecting" | "ended";

/** A position or a direction, in metres. Y is up. */
export type Vector = [x: number, y: number, z: number];
/** A field or an argument. A vector or a list is an array, and an entity is `{ id }`. */
export type Value = null | boolean | number | string | Value[] | { [key: string]: Value };
export type Values = { [name: string]: Value | undefined };



/** A verb with some of its arguments filled in. The others are `openArgs`. */
export interface Call { target: number; verb: string; args: Values; openArgs: Argument[] }
/** Something that a minimap or a compass points out: a place, an entity, or all in view of a type or class. */
export interface Mark {
    target: { at: Vector } | { entity: number } | { every: string };
    color: string | null; image: string | null; label: string | null;
}
/** The keys that the game has set, as it wrote them. A colour is CSS, or the name of one of the theme's. */
export interface WidgetStyle {
    width?: number | string; height?: number | string; grow?: true; gap?: number; padding?: [number, number];
    align?: "start" | "center" | "end" | "stretch"; justify?: "start" | "center" | "end" | "stretch"; wrap?: true;
    color?: string; background?: string; border?: string; radius?: number;
    frame?: { image: string; slice: number; width: number };
    textSize?: number; heading?: true; tooltip?: string; disabled?: true;
}
type Input = { name: string; label: string | null; value: Value; call: Call | null };
export type Widget = { style: WidgetStyle; children: Widget[] } & (
| { kind: "row" | "column" | "scroll" | "stack" }
| { kind: "grid"; columns: number }
| { kind: "tabs"; titles: string[] }
| { kind: "text"; text: string }
| { kind: "image" | "model"; name: string }
| { kind: "meter"; value: number | null; max: number | null; label: string | null }
| { kind: "minimap"; radius: number; marks: Mark[] }
| { kind: "compass"; marks: Mark[] }
| { kind: "button"; label: string; call: Call }
| ({ kind: "input"; placeholder: string | null; maxLength: number; lines: number } & Input)
| ({ kind: "slider"; min: number; max: number; step: number } & Input)
| ({ kind: "choice"; options: { label: string; value: Value }[] } & Input)
| { kind: "slot"; holds: Value; label: string; group: string | null; onDrop: Call | null; onPress: Call | null }
);


/**
 * A line that someone in view has said aloud, or that has come on a channel.
 */
export interface Chat {
    /**
     * The channel, if it was not said aloud.
     */
    channel: string | null;
    from: string | null;
    text: string;
}

/**
 * A question to this player.
 */
export interface Dialog {
    /**
     * Who or what is asking.
     */
    title: string | null;
    text: string;
    choices: string[];
}

/**
 * A screen that the rules have opened for this player.
 */
export interface Screen {
    name: string;
    title: string | null;
    /**
     * With one, such as `top_right`, it is part of the HUD.
     */
    anchor: string | null;
    closable: boolean;
    root: Widget;
}

/**
 * A verb as its class declares it. Only a menu says whether it is on offer now.
 */
export interface Verb {
    name: string;
    label: string;
    /**
     * The key that the game binds it to, such as `E`, `1`, `Enter` or `MouseLeft`.
     */
    key: string | null;
    /**
     * Whether it goes the way that the player aims.
     */
    aim: boolean;
    /**
     * Whether it is told how long it was charged.
     */
    hold: boolean;
    args: Argument[];
}

/**
 * A verb with some of its arguments filled in.
 */
export interface Button {
    label: string;
    target: number;
    verb: Verb;
    args: Values;
}

/**
 * A window of rows that the rules show to this player.
 */
export interface Panel {
    title: string | null;
    text: string | null;
    rows: Row[];
}

/**
 * An emote, a noise or a shot in view. It is never stored, and may be lost.
 */
export interface Signal {
    kind: "emote" | "noise" | "shot";
    /**
     * The emote's name, the noise's tag or the projectile's type.
     */
    name: string;
    /**
     * The entity that it comes from.
     */
    source: number;
    position: Vector;
}

/**
 * An entity in view, as it was when it was read.
 */
export interface Entity {
    id: number;
    /**
     * The name of its entity type.
     */
    type: string;
    /**
     * What players read as its name.
     */
    label: string;
    /**
     * The fields that this player may see.
     */
    fields: Values;
    /**
     * The centre of its shape: predicted for the avatar, and interpolated for the others.
     */
    position: Vector;
    /**
     * In radians, anticlockwise from -Z as seen from above.
     */
    yaw: number;
    /**
     * The size of the box around its shape, before it is turned.
     */
    size: Vector;
    /**
     * The kind of its body, if it has one.
     */
    body: Body | null;
    /**
     * Its look's colour, as CSS writes it.
     */
    color: string | null;
    /**
     * The name of its look's model, which is an asset.
     */
    model: string | null;
}

/**
 * An entity that the avatar holds, directly or not.
 */
export interface HeldEntity {
    id: number;
    type: string;
    label: string;
    fields: Values;
    /**
     * The avatar, or something else that it holds.
     */
    holder: number;
}

/**
 * How an entity in view is tilted, how it is moving, and what it is on.
 */
export interface Posture {
    /**
     * In radians. Positive lifts its nose.
     */
    pitch: number;
    /**
     * In radians. Positive lifts its right side.
     */
    roll: number;
    /**
     * The names of the modes that it is in, with `swim` or `climb` last.
     */
    modes: string[];
    /**
     * The id of what it sits on or is attached to.
     */
    carrier: number | null;
    /**
     * The name of its seat on that.
     */
    seat: string | null;
}

/**
 * One of the modes of the avatar, or of the mount that it steers.
 */
export interface Mode {
    name: string;
    /**
     * The key that the game binds it to, such as `Shift`.
     */
    key: string | null;
    /**
     * Whether the game means one press of that key to turn it on, and the next to turn it off.
     */
    toggle: boolean;
    allowed: boolean;
    on: boolean;
}

/**
 * The terrain at one point.
 */
export interface Land {
    height: number;
    normal: Vector;
    material: string;
}

/**
 * The world that the avatar is in.
 */
export interface World {
    /**
     * The game's title.
     */
    game: string;
    name: string;
    /**
     * How far a player sees, in metres.
     */
    viewDistance: number;
    /**
     * The height of its sea, if it has one.
     */
    seaLevel: number | null;
}

/**
 * What the game asks of the player's camera. What is null is the client's to choose.
 */
export interface Camera {
    mode: "orbit" | "first" | "chase" | "top" | "side";
    /**
     * From the avatar, in metres.
     */
    distance: number | null;
    /**
     * The vertical field of view, in degrees.
     */
    fov: number | null;
    /**
     * Whether the player is to be kept from zooming and turning it.
     */
    locked: boolean;
}

/**
 * `clouds`, `rain` and `snow` are from 0 to 1.
 */
export interface Weather {
    clouds: number;
    rain: number;
    snow: number;
    /**
     * In metres a second.
     */
    wind: Vector;
}

export interface Argument {
    name: string;
    kind: "boolean" | "number" | "integer" | "string" | "vector" | "table" | "entity";
    /**
     * Null if it is required.
     */
    default: Value;
    min: number | null;
    max: number | null;
    /**
     * The only values allowed, if any are listed.
     */
    oneOf: Value[];
    /**
     * The most characters or entries.
     */
    maxLength: number | null;
}

export interface MenuEntry {
    verb: string;
    label: string;
    /**
     * Why it is not on offer now, if it is not.
     */
    refusal: string | null;
}

export interface Row {
    text: string;
    /**
     * Secondary text, such as a price.
     */
    detail: string | null;
    color: string | null;
    /**
     * A bar's value and maximum.
     */
    meter: [number, number] | null;
    buttons: Button[];
}

export interface Situation {
    modes: Mode[];
    swimming: boolean;
    climbing: boolean;
    /**
     * The id of the vehicle or the mount that the avatar steers.
     */
    steering: number | null;
    /**
     * From 0 to 24.
     */
    hour: number;
    weather: Weather;
}

export type Body = "fixed" | "mobile" | "character" | "hinge" | "slider" | "sensor" | "projectile" | "vehicle";

export type Update = { type: "reply"; number: number; refusal: string | null } | { type: "menu"; target: number; entries: MenuEntry[] } | { type: "notice"; text: string } | { type: "chat"; chat: Chat } | { type: "signal"; signal: Signal } | { type: "token"; token: string; expires: number } | { type: "enter"; id: number } | { type: "change"; id: number } | { type: "leave"; id: number } | { type: "world" } | { type: "held" } | { type: "dialog" } | { type: "panel" } | { type: "screens" } | { type: "camera" } | { type: "locale" } | { type: "asset"; hash: string; bytes: Uint8Array } | { type: "assetFailure"; hash: string; reason: string };


/**
 * A client without its sockets, timers or storage. Every `now_ms` is a reading of `performance.now()`.
 */
export class Core {
    free(): void;
    [Symbol.dispose](): void;
    /**
     * Why it will never dial again, if it will not. The reason is empty after a quit.
     */
    endReason(): string | undefined;
    /**
     * Whether the last dial had no answer.
     */
    isUnanswered(): boolean;
    lookedUp(hash: Uint8Array | number[], found?: Uint8Array | number[] | null): void;
    lost(now_ms: number, reason: string): void;
    /**
     * Throws if no account can have that name.
     */
    constructor(name: string);
    opened(now_ms: number): void;
    /**
     * The newest datagram. It may be dropped, since the next repeats the inputs that are not yet applied.
     */
    pollDatagram(): Uint8Array | undefined;
    /**
     * Whether to dial now. Report the outcome with `opened`, `lost` or `refused`.
     */
    pollDial(now_ms: number): boolean;
    pollDownload(): Download | undefined;
    /**
     * The hash of an asset to look for in the cache. Answer each with `lookedUp`.
     */
    pollLookup(): Uint8Array | undefined;
    /**
     * The next bytes to write to the stream.
     */
    pollStream(): Uint8Array | undefined;
    /**
     * The version of the client protocol that this build speaks.
     */
    protocol(): number;
    /**
     * The player's place, from 1, while a full gateway keeps it waiting.
     */
    queuePlace(): number | undefined;
    /**
     * Leaves the world. The gateway then closes the connection.
     */
    quit(): void;
    /**
     * If this returns false, close the connection.
     */
    receiveDatagram(now_ms: number, bytes: Uint8Array | number[]): boolean;
    /**
     * Takes the next bytes of the stream. If this returns false, close the connection.
     */
    receiveStream(now_ms: number, bytes: Uint8Array | number[]): boolean;
    refused(now_ms: number, reason: string): void;
    /**
     * Anything that is not a language tag is ignored.
     */
    setLocale(tag: string): void;
    setRoundTrip(round_trip_ms: number): void;
    state(): State;
    /**
     * The round trip in milliseconds, the bytes sent and received, the share of recent snapshots that were lost,
     * and the number of corrections to the predicted avatar and the largest of them in metres.
     */
    stats(): Float64Array;
    /**
     * Advances the replica, applies the timeouts, and readies what is to be sent. If this returns false, close the
     * connection, or give up the dial.
     */
    tick(now_ms: number): boolean;
    useGuestToken(guest_token: string): void;
    useNewPassword(password: string, guest_token: string): void;
    usePassword(password: string): void;
    useToken(token: string): void;
}

/**
 * A finished download, for the cache.
 */
export class Download {
    private constructor();
    free(): void;
    [Symbol.dispose](): void;
    hash(): Uint8Array;
    /**
     * Frees the download.
     */
    intoBytes(): Uint8Array;
}

/**
 * Remembers what the SDK has been told, so that it is told only what has changed.
 */
export class Observer {
    free(): void;
    [Symbol.dispose](): void;
    constructor();
    /**
     * Changes to the view come first, so that a verb's effects are known by the time of its reply.
     */
    poll(core: Core, now_ms: number): Update[];
}

export function askMenu(core: Core, now_ms: number, target: number): void;

export function avatar(core: Core): number | undefined;

export function call(core: Core, now_ms: number, target: number, verb: string, args_json: string): number;

export function camera(core: Core): Camera;

export function cancel(core: Core, now_ms: number): number;

export function choose(core: Core, now_ms: number, choice?: string | null): number;

export function closePanel(core: Core, now_ms: number): void;

export function closeScreen(core: Core, now_ms: number, name: string): number;

export function dialog(core: Core): Dialog | undefined;

export function emote(core: Core, now_ms: number, name: string): boolean;

/**
 * The entities in view, in order of id. With a name, only those that are or descend from that type or class.
 */
export function entities(core: Core, now_ms: number, kind?: string | null): Entity[];

export function entity(core: Core, now_ms: number, id: number): Entity | undefined;

export function fire(core: Core, now_ms: number, x: number, y: number, z: number): boolean;

/**
 * Whether the avatar is in view, and its zone has said where it is.
 */
export function hasArrived(core: Core): boolean;

export function held(core: Core, now_ms: number): HeldEntity[];

/**
 * There is none in a world without terrain, or where its heightmap has yet to arrive.
 */
export function land(core: Core, x: number, z: number): Land | undefined;

export function locale(core: Core): string;

/**
 * The one that the game is written in comes first.
 */
export function locales(core: Core): string[];

export function panel(core: Core): Panel | undefined;

export function posture(core: Core, now_ms: number, id: number): Posture | undefined;

/**
 * Has the gateway start timing a held verb.
 */
export function press(core: Core, now_ms: number, target: number, verb: string): void;

/**
 * Requests an asset, and returns its hash in hexadecimal if the game has one of that name.
 */
export function requestAsset(core: Core, name: string, distance_m: number): string | undefined;

export function screens(core: Core, now_ms: number): Screen[];

/**
 * `axes` are the x and z to walk along, at as much of full speed as that is long; the throttle, the turn and the lift;
 * and the direction of the aim, if there is one. A mode that the body does not have is left out.
 */
export function setInput(core: Core, now_ms: number, axes: Float64Array | number[], jump: boolean, modes: string[]): void;

export function situation(core: Core, now_ms: number): Situation;

export function translate(core: Core, text: string): string;

/**
 * Every verb that the type of an entity in view or held declares.
 */
export function verbs(core: Core, id: number): Verb[];

export function world(core: Core): World | undefined;

export type InitInput = RequestInfo | URL | Response | BufferSource | WebAssembly.Module;

export interface InitOutput {
    readonly memory: WebAssembly.Memory;
    readonly __wbg_core_free: (a: number, b: number) => void;
    readonly __wbg_download_free: (a: number, b: number) => void;
    readonly __wbg_observer_free: (a: number, b: number) => void;
    readonly askMenu: (a: number, b: number, c: number) => void;
    readonly avatar: (a: number) => [number, number];
    readonly call: (a: number, b: number, c: number, d: number, e: number, f: number, g: number) => [number, number, number];
    readonly camera: (a: number) => [number, number, number];
    readonly cancel: (a: number, b: number) => number;
    readonly choose: (a: number, b: number, c: number, d: number) => number;
    readonly closePanel: (a: number, b: number) => void;
    readonly closeScreen: (a: number, b: number, c: number, d: number) => number;
    readonly core_endReason: (a: number) => [number, number];
    readonly core_isUnanswered: (a: number) => number;
    readonly core_lookedUp: (a: number, b: number, c: number, d: number, e: number) => [number, number];
    readonly core_lost: (a: number, b: number, c: number, d: number) => void;
    readonly core_new: (a: number, b: number) => [number, number, number];
    readonly core_opened: (a: number, b: number) => void;
    readonly core_pollDatagram: (a: number) => [number, number];
    readonly core_pollDial: (a: number, b: number) => number;
    readonly core_pollDownload: (a: number) => number;
    readonly core_pollLookup: (a: number) => [number, number];
    readonly core_pollStream: (a: number) => [number, number];
    readonly core_protocol: (a: number) => number;
    readonly core_queuePlace: (a: number) => number;
    readonly core_quit: (a: number) => void;
    readonly core_receiveDatagram: (a: number, b: number, c: number, d: number) => number;
    readonly core_receiveStream: (a: number, b: number, c: number, d: number) => number;
    readonly core_refused: (a: number, b: number, c: number, d: number) => void;
    readonly core_setLocale: (a: number, b: number, c: number) => void;
    readonly core_setRoundTrip: (a: number, b: number) => void;
    readonly core_state: (a: number) => number;
    readonly core_stats: (a: number) => [number, number];
    readonly core_tick: (a: number, b: number) => number;
    readonly core_useGuestToken: (a: number, b: number, c: number) => void;
    readonly core_useNewPassword: (a: number, b: number, c: number, d: number, e: number) => void;
    readonly core_usePassword: (a: number, b: number, c: number) => void;
    readonly core_useToken: (a: number, b: number, c: number) => void;
    readonly dialog: (a: number) => [number, number, number];
    readonly download_hash: (a: number) => [number, number];
    readonly download_intoBytes: (a: number) => [number, number];
    readonly emote: (a: number, b: number, c: number, d: number) => number;
    readonly entities: (a: number, b: number, c: number, d: number) => [number, number, number, number];
    readonly entity: (a: number, b: number, c: number) => [number, number, number];
    readonly fire: (a: number, b: number, c: number, d: number, e: number) => number;
    readonly hasArrived: (a: number) => number;
    readonly held: (a: number, b: number) => [number, number, number, number];
    readonly land: (a: number, b: number, c: number) => [number, number, number];
    readonly locale: (a: number) => [number, number];
    readonly locales: (a: number) => [number, number];
    readonly observer_new: () => number;
    readonly observer_poll: (a: number, b: number, c: number) => [number, number, number, number];
    readonly panel: (a: number) => [number, number, number];
    readonly posture: (a: number, b: number, c: number) => [number, number, number];
    readonly press: (a: number, b: number, c: number, d: number, e: number) => void;
    readonly requestAsset: (a: number, b: number, c: number, d: number) => [number, number];
    readonly screens: (a: number, b: number) => [number, number, number, number];
    readonly setInput: (a: number, b: number, c: number, d: number, e: number, f: number, g: number) => void;
    readonly situation: (a: number, b: number) => [number, number, number];
    readonly translate: (a: number, b: number, c: number) => [number, number];
    readonly verbs: (a: number, b: number) => [number, number, number, number];
    readonly world: (a: number) => [number, number, number];
    readonly __wbindgen_malloc: (a: number, b: number) => number;
    readonly __wbindgen_realloc: (a: number, b: number, c: number, d: number) => number;
    readonly __wbindgen_free: (a: number, b: number, c: number) => void;
    readonly __wbindgen_externrefs: WebAssembly.Table;
    readonly __externref_table_dealloc: (a: number) => void;
    readonly __externref_drop_slice: (a: number, b: number) => void;
    readonly __externref_table_alloc: () => number;
    readonly __wbindgen_start: () => void;
}

export type SyncInitInput = BufferSource | WebAssembly.Module;

/**
 * Instantiates the given `module`, which can either be bytes or
 * a precompiled `WebAssembly.Module`.
 *
 * @param {{ module: SyncInitInput }} module - Passing `SyncInitInput` directly is deprecated.
 *
 * @returns {InitOutput}
 */
export function initSync(module: { module: SyncInitInput } | SyncInitInput): InitOutput;

/**
 * If `module_or_path` is {RequestInfo} or {URL}, makes a request and
 * for everything else, calls `WebAssembly.instantiate` directly.
 *
 * @param {{ module_or_path: InitInput | Promise<InitInput> }} module_or_path - Passing `InitInput` directly is deprecated.
 *
 * @returns {Promise<InitOutput>}
 */
export default function __wbg_init (module_or_path: { module_or_path: InitInput | Promise<InitInput> } | InitInput | Promise<InitInput>): Promise<InitOutput>;
