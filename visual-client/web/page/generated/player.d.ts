/// <reference lib="esnext.disposable" />
/* tslint:disable */
/* eslint-disable */
/**
 * A connection's state, as a player would describe it.
 */

export type State = "connecting" | "connected" | "reconnecting" | "ended";
/**
 * A range of the WebAssembly's memory. It is valid until the next call into the WebAssembly.
 */
export interface Span {
    address: number;
    bytes: number;
}

/**
 * A theme's colours, with those that it leaves out worked out from the rest.
 */
export interface Palette {
    text: Rgba;
    muted: Rgba;
    accent: Rgba;
    good: Rgba;
    bad: Rgba;
    panel: Rgba;
    stripe: Rgba;
    well: Rgba;
    border: Rgba;
    button: Rgba;
    buttonText: Rgba;
    chosen: Rgba;
    /**
     * For what is not on offer.
     */
    dim: Rgba;
    key: Rgba;
    alert: Rgba;
    /**
     * Of a button's corners.
     */
    radius: number;
}

/**
 * All but the layers that a host needs from the interface after a frame.
 */
export interface UiStatus {
    /**
     * Logical pixels to one of the interface's units.
     */
    scale: number;
    /**
     * For the window or the tab.
     */
    title: string;
    /**
     * The button or field that has the keys. When it changes, the host focuses it and scrolls it into sight.
     */
    focused: ViewId | undefined;
    /**
     * Whether that is a field.
     */
    typing: boolean;
    /**
     * A list to scroll down, in this frame only, and by how many units.
     */
    scroll: [ViewId, number] | undefined;
    /**
     * Whether a screen is open.
     */
    hasScreen: boolean;
    /**
     * Whether the next key or mouse button will be bound to an action, so that the host passes it on as it
     * is, wherever the cursor and the focus are.
     */
    rebinding: boolean;
    /**
     * Whether the player has chosen to close the program.
     */
    quit: boolean;
    /**
     * The language tag of the text, if it is known.
     */
    locale: string;
    /**
     * The views are already mirrored.
     */
    rightToLeft: boolean;
    /**
     * For whatever the host draws by itself.
     */
    palette: Palette;
}

/**
 * CSS's name for a cursor, or "locked".
 */
export type CursorName = "default" | "pointer" | "crosshair" | "locked";

/**
 * Chooses the system's keyboard, and tells a password manager what to fill in.
 */
export type FieldPurpose = "text" | "chat" | "decimal" | "username" | "current-password" | "new-password";

/**
 * Every view is a flex container, and is the parent that its children's positions are measured from.
 */
export interface Style {
    /**
     * `display: none`.
     */
    hidden?: boolean;
    position?: Position;
    flexDirection?: FlexDirection;
    /**
     * `flex-wrap: wrap`.
     */
    wraps?: boolean;
    alignItems?: AlignItems;
    justifyContent?: JustifyContent;
    gap?: number;
    flexGrow?: number;
    /**
     * `flex-shrink: 0`.
     */
    rigid?: boolean;
    flexBasis?: Length;
    width?: Length;
    height?: Length;
    minWidth?: Length;
    minHeight?: Length;
    maxWidth?: Length;
    maxHeight?: Length;
    /**
     * Its width over its height, or 0.
     */
    aspectRatio?: number;
    /**
     * Top, right, bottom and left.
     */
    padding?: [number, number, number, number];
    /**
     * Top, right, bottom and left.
     */
    margin?: [number, number, number, number];
    /**
     * `overflow: hidden`.
     */
    clips?: boolean;
    backgroundColor?: Rgba;
    borderColor?: Rgba;
    borderWidth?: number;
    borderRadius?: number;
}

/**
 * Everything that the page's renderer needs for one frame. It must be given every frame's.
 */
export interface Picture {
    assets: AssetChanges;
    batches: BatchChanges;
    shading: Shading;
    /**
     * The share of the device's pixels, across and down, that are drawn.
     */
    renderScale: number;
    uniforms: Uniforms;
    /**
     * Two texels for each point light that the shading allows.
     */
    lights: Span;
    /**
     * The rows of the presentation's `Outdoors`.
     */
    outdoors: Span;
    /**
     * The texels of all joints and morph weights.
     */
    poses: Span;
    shadowCalls: Span;
    colorCalls: Span;
    sprites: Span;
    spriteTexture: number | undefined;
}

/**
 * Ids are unique across the three kinds, and are never reused.
 */
export interface AssetChanges {
    textures: TextureData[];
    materials: MaterialData[];
    meshes: MeshData[];
    /**
     * To be applied after the additions.
     */
    removed: number[];
}

/**
 * Indices have 32 bits, joints 16, and the rest are floats. An attribute that the mesh lacks is empty.
 */
export interface MeshData {
    id: number;
    indices: Span;
    positions: Span;
    normals: Span;
    colors: Span;
    uvs: Span;
    secondUvs: Span;
    joints: Span;
    weights: Span;
    /**
     * For each target and then each vertex, a texel of position and a texel of normal.
     */
    morphs: Span;
    coarser: [Span, Span, Span];
}

/**
 * It is serialised as a number of units, or as text such as `50%` or `auto`.
 */
export type Length = number | string;

/**
 * It is stretched over a view's border box, between its background and its children, and has no say in the layout.
 */
export interface Picture {
    id: PictureId;
    /**
     * What its colours and its alpha are multiplied by.
     */
    tint: Rgba;
    /**
     * The left, top, right and bottom of the part that is shown, from 0 to 1.
     */
    crop: [number, number, number, number] | undefined;
    /**
     * For nine slices: the size of a corner in its pixels, and the size that it is drawn at.
     */
    frame: [number, number] | undefined;
}

/**
 * Lines are 1.2 times the size apart.
 */
export interface Text {
    words: string;
    size: number;
    color: Rgba;
    align: TextAlign;
    /**
     * Whether the theme's font for headings is tried first.
     */
    heading: boolean;
    /**
     * Whether it has a dark drop shadow, since it may have nothing but the world behind it.
     */
    shadow: boolean;
    /**
     * Whether it is broken to fit, between words or else within one. A line feed always breaks it.
     */
    wraps: boolean;
}

/**
 * Names a view for as long as it stays on screen, and is then never used again.
 */
export type ViewId = number;

/**
 * Red, green and blue in sRGB, and alpha. It is serialised as `#rrggbbaa`.
 */
export type Rgba = string;

/**
 * The connection adds this browser's guest token.
 */
export type FormCredential = { kind: "guest" } | { kind: "signUp"; password: string } | { kind: "password"; password: string } | { kind: "token"; token: string };

/**
 * The shader's uniforms of the same names.
 */
export interface Uniforms {
    clipFromWorld: number[];
    eye: [number, number, number];
    sunDirection: [number, number, number];
    sunColor: [number, number, number];
    fillDirection: [number, number, number];
    fillColor: [number, number, number];
    ambient: [number, number, number];
    fogColor: [number, number, number];
    fogRange: [number, number];
    sunFromWorld: number[];
    cascades: number[];
    shadowBias: number;
    lightCount: number;
    firstWeightTexel: number;
}

/**
 * What an id stands for never changes, and no id is used twice.
 */
export type PictureId = number;

/**
 * What is heard in one frame.
 */
export interface Mix {
    added: SoundData[];
    /**
     * To be applied after the additions.
     */
    removed: number[];
    voices: VoiceData[];
}

/**
 * What shaders are built for. It changes only with the quality, or between day and night.
 */
export interface Shading {
    /**
     * Whether surfaces are all matte, and edges are left jagged.
     */
    plain: boolean;
    cascades: number;
    /**
     * The side of a cascade, in texels.
     */
    shadowSide: number;
    /**
     * How many times across and down a shadow is sampled.
     */
    shadowTaps: number;
    maxLights: number;
}

/**
 * What the player has asked of their account. The host answers with [`Ui::account_answered`](super::Ui).
 */
export type AccountRequest = { kind: "changePassword"; old: string; new: string } | { kind: "linkProvider"; name: string };

/**
 * What the player has done to a painted view. An id that has left the screen is ignored.
 */
export type ViewEvent = { kind: "press"; id: ViewId } | { kind: "release"; id: ViewId } | { kind: "grab"; id: ViewId; at: [number, number] } | { kind: "drag"; at: [number, number]; over: ViewId | undefined } | { kind: "drop"; at: [number, number]; over: ViewId | undefined } | { kind: "hover"; id: ViewId | undefined } | { kind: "focus"; id: ViewId | undefined } | { kind: "text"; id: ViewId; text: string } | { kind: "compose"; text: string } | { kind: "submit"; id: ViewId };

/**
 * Where a view is now. The page sets this directly, since it costs far less than painting the view again.
 */
export interface Placement {
    id: ViewId;
    position: Position | undefined;
}

/**
 * Where a view that has left the flow is put.
 */
export interface Position {
    /**
     * From the top left of its parent.
     */
    point: [number, number];
    /**
     * The point of the view that is put there, from (0, 0) at its top left to (1, 1).
     */
    anchor: [number, number];
    /**
     * Clockwise about its middle, in radians.
     */
    turn: number;
}

export interface BatchChanges {
    removed: number[];
    added: BatchData[];
}

export interface BatchData {
    id: number;
    mesh: number;
    material: number;
    isMirrored: boolean;
    isShadow: boolean;
}

export interface ChangedLayer {
    /**
     * From the back.
     */
    index: number;
    update: ViewUpdate;
}

export interface Field {
    name: string;
    value: string;
    /**
     * Shown while it is empty.
     */
    hint: string;
    maxChars: number;
    purpose: FieldPurpose;
    /**
     * Whether the whole value is selected, so that typing replaces it.
     */
    selected: boolean;
    /**
     * With more than one, Enter types a line feed.
     */
    lines: number;
    /**
     * How many characters of the value come before the caret, in a host that does not edit it by itself.
     */
    caret: number;
    /**
     * What an input method is composing at the caret.
     */
    composing: string;
}

export interface MapData {
    texture: number;
    onSecondUvs: boolean;
}

export interface MaterialData {
    id: number;
    shader: "SURFACE" | "LAND" | "WATER" | "SKY";
    baseColor: [number, number, number, number];
    emissive: [number, number, number];
    /**
     * Metalness, perceptual roughness and reflectance.
     */
    finish: [number, number, number];
    /**
     * Base colour, glow, metal and roughness, normals, and occlusion.
     */
    maps: [MapData | undefined, MapData | undefined, MapData | undefined, MapData | undefined, MapData | undefined];
    alphaCutoff: number | undefined;
    blended: boolean;
    sides: "front" | "back" | "both";
    unlit: boolean;
    fogged: boolean;
}

export interface Output {
    repaint: Repaint;
    requests: PageRequest[];
    cursor: CursorName;
}

export interface Repaint {
    layers: ChangedLayer[];
    placements: Placement[];
    status: UiStatus | undefined;
}

export interface SeenEntity {
    id: string;
    type: string | undefined;
    label: string | undefined;
    position: [number, number, number];
    /**
     * The height of what is drawn of it, in metres.
     */
    height: number | undefined;
    /**
     * In CSS pixels, unless it is behind the camera.
     */
    screen: [number, number] | undefined;
}

export interface Sight {
    /**
     * The avatar's, after every predicted step so far.
     */
    position: [number, number, number] | undefined;
    /**
     * The camera's position.
     */
    eye: [number, number, number];
    /**
     * How many are in view.
     */
    entities: number;
    quality: string;
    /**
     * The share of the canvas's width and height in pixels that is drawn.
     */
    renderScale: number;
    /**
     * Whether every model that is needed has arrived.
     */
    isLoaded: boolean;
}

export interface SoundData {
    id: number;
    name: string;
    /**
     * WAV or Ogg Vorbis.
     */
    file: Span;
    /**
     * The length that its memory was counted by.
     */
    frames: number;
    framesPerS: number;
}

export interface TextureData {
    id: number;
    width: number;
    height: number;
    /**
     * A PNG or JPEG file if it is encoded, or else four bytes a pixel.
     */
    pixels: Span;
    isEncoded: boolean;
    isColor: boolean;
    wrap: ["clamp" | "repeat" | "mirror", "clamp" | "repeat" | "mirror"];
    sharp: boolean;
    maxMipLevel: number;
    anisotropic: boolean;
}

export interface View {
    /**
     * A view keeps its id only while it keeps its kind of role, and while it has text or has none.
     */
    id: ViewId;
    style: Style;
    role?: Role;
    /**
     * Whether it stops the mouse and touches. They pass through any other view, to what is behind.
     */
    solid?: boolean;
    /**
     * Whether it follows a pointer that goes down on it, as a slider or a slot does.
     */
    drags?: boolean;
    picture?: Picture;
    /**
     * A view with text has no children and no picture.
     */
    text?: Text;
    children?: View[];
}

export interface VoiceData {
    /**
     * Identifies the voice from one frame to the next.
     */
    key: number;
    sound: number;
    /**
     * How far into the sound to begin, if it has not begun.
     */
    startS: number;
    looped: boolean;
    /**
     * Left and right.
     */
    gains: [number, number];
}

export type AlignItems = "stretch" | "flex-start" | "center" | "flex-end";

export type FlexDirection = "row" | "row-reverse" | "column";

export type JustifyContent = "flex-start" | "center" | "flex-end" | "space-between";

export type PageRequest = { kind: "join"; name: string; credential: FormCredential } | { kind: "cancelJoin" } | { kind: "signInWith"; provider: string } | { kind: "account"; request: AccountRequest } | { kind: "fetchTitleAsset"; name: string } | { kind: "keepToken"; token: string } | { kind: "keepSettings"; settings: unknown } | { kind: "download"; fileName: string; text: string } | { kind: "warn"; text: string };

export type Role = { kind: "plain" } | { kind: "decoration" } | { kind: "button"; name?: string; chosen?: boolean; unavailable?: boolean; holds?: boolean } | ({ kind: "field" } & Field) | { kind: "slider"; name: string; value: number; min: number; max: number } | { kind: "image"; name: string } | { kind: "tooltip" } | { kind: "heading" } | { kind: "dialog"; name: string } | { kind: "group"; name: string } | { kind: "list" } | { kind: "log" } | { kind: "meter"; name: string; share: number } | { kind: "alert" };

export type TextAlign = "left" | "center" | "right";

export type ViewUpdate = ViewId | { view: View; children: ViewUpdate[] };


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
 * One lasts as long as the page. Every `now_ms` is a reading of `performance.now()`.
 */
export class Player {
    free(): void;
    [Symbol.dispose](): void;
    /**
     * Answers what the player asked of their account in the world, with the reason if it failed.
     */
    accountAnswered(refusal?: string | null): void;
    /**
     * Has a player who is new from a provider choose a name, and then join with its ticket.
     */
    askForName(suggested: string, ticket: string): void;
    askForPassword(): void;
    disconnectPad(pad: number): void;
    /**
     * The pointer that has grabbed a view is now `over` this solid one.
     */
    dragView(x: number, y: number, over: number | null | undefined, drops: boolean): void;
    /**
     * Comes before the first update with a new core.
     */
    enterWorld(is_new_account: boolean): void;
    focusView(id?: number | null): void;
    /**
     * Call it once for each picture, since the quality follows their rate.
     */
    frameDrawn(now_ms: number): void;
    grabView(id: number, x: number, y: number): void;
    hoverView(id?: number | null): void;
    key(code: string, key: string, pressed: boolean, repeat: boolean): void;
    /**
     * The language that the player has chosen, or else the system's.
     */
    locale(): string | undefined;
    /**
     * What spans point into.
     */
    memory(): WebAssembly.Memory;
    /**
     * What to play. It follows `picture`, which finds the sounds among the assets that have changed.
     */
    mix(): Mix;
    mouseButton(button: number, pressed: boolean): void;
    moveCursor(x: number, y: number): void;
    moveMouse(x: number, y: number): void;
    /**
     * `settings` are what the page was last asked to keep. If they cannot be read, the defaults are used.
     */
    constructor(settings: unknown, gpu_name: string, system_locale: string, is_touch_screen: boolean, seed: number);
    /**
     * A button has been pressed by a finger, or else by a mouse.
     */
    noteDevice(is_finger: boolean): void;
    /**
     * Takes a square of pixels.
     */
    pictureDecoded(id: number, side: number, rgba: Uint8Array | number[]): void;
    /**
     * What to draw on a canvas whose width is `aspect` times its height.
     */
    picture(aspect: number): Picture;
    pressView(id: number): void;
    /**
     * Where a point of the world is drawn, in CSS pixels, unless it is behind the camera.
     */
    project(x: number, y: number, z: number): Float32Array | undefined;
    releaseView(id: number): void;
    removeCursor(): void;
    /**
     * Empties the form, but for the name. If the page `is_joining` without it, the form only offers to cancel.
     */
    resetForm(place: string, name: string, is_joining: boolean): void;
    /**
     * The insets are how far notches and rounded corners reach in from each side.
     */
    resize(width: number, height: number, top: number, right: number, bottom: number, left: number): void;
    /**
     * The entities as they were last drawn.
     */
    seenEntities(core: Core): SeenEntity[];
    setCursorLocked(is_locked: boolean): void;
    setFocused(is_focused: boolean): void;
    /**
     * Takes the values of a standard gamepad's buttons and axes.
     */
    setPad(pad: number, buttons: Float32Array | number[], axes: Float32Array | number[]): void;
    setQueuePlace(place?: number | null): void;
    /**
     * Takes the gateway's answer to `/title`, and ignores anything else.
     */
    setTitle(message: Uint8Array | number[]): void;
    showRefusal(reason: string): void;
    sight(core: Core): Sight;
    submitView(id: number): void;
    /**
     * Call it after every update.
     */
    takeOutput(): Output;
    /**
     * Takes one of the title screen's assets, or nothing if it could not be fetched.
     */
    titleAssetArrived(name: string, bytes?: Uint8Array | number[] | null): void;
    touch(id: number, phase: TouchPhase, x: number, y: number): void;
    translate(text: string): string;
    turnWheel(notches: number): void;
    typeInView(id: number, text: string): void;
    updateInLobby(now_ms: number, painter: { rectOf(id: number): Float32Array | undefined }): void;
    updateInWorld(core: Core, now_ms: number, painter: { rectOf(id: number): Float32Array | undefined }): void;
    /**
     * Call it after every update, before painting.
     */
    updatePictures(pictures: import("../interface/pictures.js").Pictures): void;
    /**
     * Whether the game has a use for this key with Ctrl or Command.
     */
    usesShortcut(code: string): boolean;
}

export enum TouchPhase {
    Started = 0,
    Moved = 1,
    Ended = 2,
    Cancelled = 3,
}

export type InitInput = RequestInfo | URL | Response | BufferSource | WebAssembly.Module;

export interface InitOutput {
    readonly memory: WebAssembly.Memory;
    readonly __wbg_core_free: (a: number, b: number) => void;
    readonly __wbg_download_free: (a: number, b: number) => void;
    readonly __wbg_player_free: (a: number, b: number) => void;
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
    readonly download_hash: (a: number) => [number, number];
    readonly download_intoBytes: (a: number) => [number, number];
    readonly player_accountAnswered: (a: number, b: number, c: number) => void;
    readonly player_askForName: (a: number, b: number, c: number, d: number, e: number) => void;
    readonly player_askForPassword: (a: number) => void;
    readonly player_disconnectPad: (a: number, b: number) => void;
    readonly player_dragView: (a: number, b: number, c: number, d: number, e: number) => void;
    readonly player_enterWorld: (a: number, b: number) => void;
    readonly player_focusView: (a: number, b: number) => void;
    readonly player_frameDrawn: (a: number, b: number) => void;
    readonly player_grabView: (a: number, b: number, c: number, d: number) => void;
    readonly player_hoverView: (a: number, b: number) => void;
    readonly player_key: (a: number, b: number, c: number, d: number, e: number, f: number, g: number) => void;
    readonly player_locale: (a: number) => [number, number];
    readonly player_memory: (a: number) => any;
    readonly player_mix: (a: number) => [number, number, number];
    readonly player_mouseButton: (a: number, b: number, c: number) => void;
    readonly player_moveCursor: (a: number, b: number, c: number) => void;
    readonly player_moveMouse: (a: number, b: number, c: number) => void;
    readonly player_new: (a: any, b: number, c: number, d: number, e: number, f: number, g: number) => number;
    readonly player_noteDevice: (a: number, b: number) => void;
    readonly player_picture: (a: number, b: number) => [number, number, number];
    readonly player_pictureDecoded: (a: number, b: number, c: number, d: number, e: number) => void;
    readonly player_pressView: (a: number, b: number) => void;
    readonly player_project: (a: number, b: number, c: number, d: number) => [number, number];
    readonly player_releaseView: (a: number, b: number) => void;
    readonly player_removeCursor: (a: number) => void;
    readonly player_resetForm: (a: number, b: number, c: number, d: number, e: number, f: number) => void;
    readonly player_resize: (a: number, b: number, c: number, d: number, e: number, f: number, g: number) => void;
    readonly player_seenEntities: (a: number, b: number) => [number, number, number, number];
    readonly player_setCursorLocked: (a: number, b: number) => void;
    readonly player_setFocused: (a: number, b: number) => void;
    readonly player_setPad: (a: number, b: number, c: number, d: number, e: number, f: number) => void;
    readonly player_setQueuePlace: (a: number, b: number) => void;
    readonly player_setTitle: (a: number, b: number, c: number) => void;
    readonly player_showRefusal: (a: number, b: number, c: number) => void;
    readonly player_sight: (a: number, b: number) => [number, number, number];
    readonly player_submitView: (a: number, b: number) => void;
    readonly player_takeOutput: (a: number) => [number, number, number];
    readonly player_titleAssetArrived: (a: number, b: number, c: number, d: number, e: number) => void;
    readonly player_touch: (a: number, b: number, c: number, d: number, e: number) => void;
    readonly player_translate: (a: number, b: number, c: number) => [number, number];
    readonly player_turnWheel: (a: number, b: number) => void;
    readonly player_typeInView: (a: number, b: number, c: number, d: number) => void;
    readonly player_updateInLobby: (a: number, b: number, c: any) => void;
    readonly player_updateInWorld: (a: number, b: number, c: number, d: any) => void;
    readonly player_updatePictures: (a: number, b: any) => void;
    readonly player_usesShortcut: (a: number, b: number, c: number) => number;
    readonly __wbindgen_malloc: (a: number, b: number) => number;
    readonly __wbindgen_realloc: (a: number, b: number, c: number, d: number) => number;
    readonly __wbindgen_free: (a: number, b: number, c: number) => void;
    readonly __wbindgen_exn_store: (a: number) => void;
    readonly __externref_table_alloc: () => number;
    readonly __wbindgen_externrefs: WebAssembly.Table;
    readonly __externref_table_dealloc: (a: number) => void;
    readonly __externref_drop_slice: (a: number, b: number) => void;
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
