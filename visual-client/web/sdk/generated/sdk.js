/* @ts-self-types="./sdk.d.ts" */

/**
 * A client without its sockets, timers or storage. Every `now_ms` is a reading of `performance.now()`.
 */
export class Core {
    __destroy_into_raw() {
        const ptr = this.__wbg_ptr;
        this.__wbg_ptr = 0;
        CoreFinalization.unregister(this);
        return ptr;
    }
    free() {
        const ptr = this.__destroy_into_raw();
        wasm.__wbg_core_free(ptr, 0);
    }
    /**
     * Why it will never dial again, if it will not. The reason is empty after a quit.
     * @returns {string | undefined}
     */
    endReason() {
        const ret = wasm.core_endReason(this.__wbg_ptr);
        let v1;
        if (ret[0] !== 0) {
            v1 = getStringFromWasm0(ret[0], ret[1]);
            wasm.__wbindgen_free(ret[0], ret[1] * 1, 1);
        }
        return v1;
    }
    /**
     * Whether the last dial had no answer.
     * @returns {boolean}
     */
    isUnanswered() {
        const ret = wasm.core_isUnanswered(this.__wbg_ptr);
        return ret !== 0;
    }
    /**
     * @param {Uint8Array | number[]} hash
     * @param {Uint8Array | number[] | null} [found]
     */
    lookedUp(hash, found) {
        let ptr0, len0, ptr1, len1;
        try {
            ptr0 = passArray8ToWasm0(hash, wasm.__wbindgen_malloc);
            len0 = WASM_VECTOR_LEN;
            ptr1 = isLikeNone(found) ? 0 : passArray8ToWasm0(found, wasm.__wbindgen_malloc);
            len1 = WASM_VECTOR_LEN;
        } catch (e) {
            if (ptr1) { wasm.__wbindgen_free(ptr1, len1 * 1, 1); }
            if (ptr0) { wasm.__wbindgen_free(ptr0, len0 * 1, 1); }
            throw e;
        }
        const ret = wasm.core_lookedUp(this.__wbg_ptr, ptr0, len0, ptr1, len1);
        if (ret[1]) {
            throw takeFromExternrefTable0(ret[0]);
        }
    }
    /**
     * @param {number} now_ms
     * @param {string} reason
     */
    lost(now_ms, reason) {
        const val2 = +now_ms;
        const ptr0 = passStringToWasm0(reason, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
        const len0 = WASM_VECTOR_LEN;
        wasm.core_lost(this.__wbg_ptr, val2, ptr0, len0);
    }
    /**
     * Throws if no account can have that name.
     * @param {string} name
     */
    constructor(name) {
        const ptr0 = passStringToWasm0(name, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
        const len0 = WASM_VECTOR_LEN;
        const ret = wasm.core_new(ptr0, len0);
        if (ret[2]) {
            throw takeFromExternrefTable0(ret[1]);
        }
        this.__wbg_ptr = ret[0];
        CoreFinalization.register(this, this.__wbg_ptr, this);
        return this;
    }
    /**
     * @param {number} now_ms
     */
    opened(now_ms) {
        wasm.core_opened(this.__wbg_ptr, now_ms);
    }
    /**
     * The newest datagram. It may be dropped, since the next repeats the inputs that are not yet applied.
     * @returns {Uint8Array | undefined}
     */
    pollDatagram() {
        const ret = wasm.core_pollDatagram(this.__wbg_ptr);
        let v1;
        if (ret[0] !== 0) {
            v1 = getArrayU8FromWasm0(ret[0], ret[1]).slice();
            wasm.__wbindgen_free(ret[0], ret[1] * 1, 1);
        }
        return v1;
    }
    /**
     * Whether to dial now. Report the outcome with `opened`, `lost` or `refused`.
     * @param {number} now_ms
     * @returns {boolean}
     */
    pollDial(now_ms) {
        const ret = wasm.core_pollDial(this.__wbg_ptr, now_ms);
        return ret !== 0;
    }
    /**
     * @returns {Download | undefined}
     */
    pollDownload() {
        const ret = wasm.core_pollDownload(this.__wbg_ptr);
        return ret === 0 ? undefined : Download.__wrap(ret);
    }
    /**
     * The hash of an asset to look for in the cache. Answer each with `lookedUp`.
     * @returns {Uint8Array | undefined}
     */
    pollLookup() {
        const ret = wasm.core_pollLookup(this.__wbg_ptr);
        let v1;
        if (ret[0] !== 0) {
            v1 = getArrayU8FromWasm0(ret[0], ret[1]).slice();
            wasm.__wbindgen_free(ret[0], ret[1] * 1, 1);
        }
        return v1;
    }
    /**
     * The next bytes to write to the stream.
     * @returns {Uint8Array | undefined}
     */
    pollStream() {
        const ret = wasm.core_pollStream(this.__wbg_ptr);
        let v1;
        if (ret[0] !== 0) {
            v1 = getArrayU8FromWasm0(ret[0], ret[1]).slice();
            wasm.__wbindgen_free(ret[0], ret[1] * 1, 1);
        }
        return v1;
    }
    /**
     * The version of the client protocol that this build speaks.
     * @returns {number}
     */
    protocol() {
        const ret = wasm.core_protocol(this.__wbg_ptr);
        return ret >>> 0;
    }
    /**
     * The player's place, from 1, while a full gateway keeps it waiting.
     * @returns {number | undefined}
     */
    queuePlace() {
        const ret = wasm.core_queuePlace(this.__wbg_ptr);
        return ret === Number.MAX_SAFE_INTEGER ? undefined : ret;
    }
    /**
     * Leaves the world. The gateway then closes the connection.
     */
    quit() {
        wasm.core_quit(this.__wbg_ptr);
    }
    /**
     * If this returns false, close the connection.
     * @param {number} now_ms
     * @param {Uint8Array | number[]} bytes
     * @returns {boolean}
     */
    receiveDatagram(now_ms, bytes) {
        const val2 = +now_ms;
        const ptr0 = passArray8ToWasm0(bytes, wasm.__wbindgen_malloc);
        const len0 = WASM_VECTOR_LEN;
        const ret = wasm.core_receiveDatagram(this.__wbg_ptr, val2, ptr0, len0);
        return ret !== 0;
    }
    /**
     * Takes the next bytes of the stream. If this returns false, close the connection.
     * @param {number} now_ms
     * @param {Uint8Array | number[]} bytes
     * @returns {boolean}
     */
    receiveStream(now_ms, bytes) {
        const val2 = +now_ms;
        const ptr0 = passArray8ToWasm0(bytes, wasm.__wbindgen_malloc);
        const len0 = WASM_VECTOR_LEN;
        const ret = wasm.core_receiveStream(this.__wbg_ptr, val2, ptr0, len0);
        return ret !== 0;
    }
    /**
     * @param {number} now_ms
     * @param {string} reason
     */
    refused(now_ms, reason) {
        const val2 = +now_ms;
        const ptr0 = passStringToWasm0(reason, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
        const len0 = WASM_VECTOR_LEN;
        wasm.core_refused(this.__wbg_ptr, val2, ptr0, len0);
    }
    /**
     * Anything that is not a language tag is ignored.
     * @param {string} tag
     */
    setLocale(tag) {
        const ptr0 = passStringToWasm0(tag, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
        const len0 = WASM_VECTOR_LEN;
        wasm.core_setLocale(this.__wbg_ptr, ptr0, len0);
    }
    /**
     * @param {number} round_trip_ms
     */
    setRoundTrip(round_trip_ms) {
        wasm.core_setRoundTrip(this.__wbg_ptr, round_trip_ms);
    }
    /**
     * @returns {State}
     */
    state() {
        const ret = wasm.core_state(this.__wbg_ptr);
        return __wbindgen_enum_State[ret];
    }
    /**
     * The round trip in milliseconds, the bytes sent and received, the share of recent snapshots that were lost,
     * and the number of corrections to the predicted avatar and the largest of them in metres.
     * @returns {Float64Array}
     */
    stats() {
        const ret = wasm.core_stats(this.__wbg_ptr);
        var v1 = getArrayF64FromWasm0(ret[0], ret[1]).slice();
        wasm.__wbindgen_free(ret[0], ret[1] * 8, 8);
        return v1;
    }
    /**
     * Advances the replica, applies the timeouts, and readies what is to be sent. If this returns false, close the
     * connection, or give up the dial.
     * @param {number} now_ms
     * @returns {boolean}
     */
    tick(now_ms) {
        const ret = wasm.core_tick(this.__wbg_ptr, now_ms);
        return ret !== 0;
    }
    /**
     * @param {string} guest_token
     */
    useGuestToken(guest_token) {
        const ptr0 = passStringToWasm0(guest_token, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
        const len0 = WASM_VECTOR_LEN;
        wasm.core_useGuestToken(this.__wbg_ptr, ptr0, len0);
    }
    /**
     * @param {string} password
     * @param {string} guest_token
     */
    useNewPassword(password, guest_token) {
        let ptr0, len0, ptr1, len1;
        try {
            ptr0 = passStringToWasm0(password, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
            len0 = WASM_VECTOR_LEN;
            ptr1 = passStringToWasm0(guest_token, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
            len1 = WASM_VECTOR_LEN;
        } catch (e) {
            if (ptr1) { wasm.__wbindgen_free(ptr1, len1 * 1, 1); }
            if (ptr0) { wasm.__wbindgen_free(ptr0, len0 * 1, 1); }
            throw e;
        }
        wasm.core_useNewPassword(this.__wbg_ptr, ptr0, len0, ptr1, len1);
    }
    /**
     * @param {string} password
     */
    usePassword(password) {
        const ptr0 = passStringToWasm0(password, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
        const len0 = WASM_VECTOR_LEN;
        wasm.core_usePassword(this.__wbg_ptr, ptr0, len0);
    }
    /**
     * @param {string} token
     */
    useToken(token) {
        const ptr0 = passStringToWasm0(token, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
        const len0 = WASM_VECTOR_LEN;
        wasm.core_useToken(this.__wbg_ptr, ptr0, len0);
    }
}
if (Symbol.dispose) Core.prototype[Symbol.dispose] = Core.prototype.free;

/**
 * A finished download, for the cache.
 */
export class Download {
    static __wrap(ptr) {
        const obj = Object.create(Download.prototype);
        obj.__wbg_ptr = ptr;
        DownloadFinalization.register(obj, obj.__wbg_ptr, obj);
        return obj;
    }
    __destroy_into_raw() {
        const ptr = this.__wbg_ptr;
        this.__wbg_ptr = 0;
        DownloadFinalization.unregister(this);
        return ptr;
    }
    free() {
        const ptr = this.__destroy_into_raw();
        wasm.__wbg_download_free(ptr, 0);
    }
    /**
     * @returns {Uint8Array}
     */
    hash() {
        const ret = wasm.download_hash(this.__wbg_ptr);
        var v1 = getArrayU8FromWasm0(ret[0], ret[1]).slice();
        wasm.__wbindgen_free(ret[0], ret[1] * 1, 1);
        return v1;
    }
    /**
     * Frees the download.
     * @returns {Uint8Array}
     */
    intoBytes() {
        const ptr = this.__destroy_into_raw();
        const ret = wasm.download_intoBytes(ptr);
        var v1 = getArrayU8FromWasm0(ret[0], ret[1]).slice();
        wasm.__wbindgen_free(ret[0], ret[1] * 1, 1);
        return v1;
    }
}
if (Symbol.dispose) Download.prototype[Symbol.dispose] = Download.prototype.free;

/**
 * Remembers what the SDK has been told, so that it is told only what has changed.
 */
export class Observer {
    __destroy_into_raw() {
        const ptr = this.__wbg_ptr;
        this.__wbg_ptr = 0;
        ObserverFinalization.unregister(this);
        return ptr;
    }
    free() {
        const ptr = this.__destroy_into_raw();
        wasm.__wbg_observer_free(ptr, 0);
    }
    constructor() {
        const ret = wasm.observer_new();
        this.__wbg_ptr = ret;
        ObserverFinalization.register(this, this.__wbg_ptr, this);
        return this;
    }
    /**
     * Changes to the view come first, so that a verb's effects are known by the time of its reply.
     * @param {Core} core
     * @param {number} now_ms
     * @returns {Update[]}
     */
    poll(core, now_ms) {
        _assertClass(core, Core);
        const ret = wasm.observer_poll(this.__wbg_ptr, core.__wbg_ptr, now_ms);
        if (ret[3]) {
            throw takeFromExternrefTable0(ret[2]);
        }
        var v1 = getArrayJsValueFromWasm0(ret[0], ret[1]);
        wasm.__wbindgen_free(ret[0], ret[1] * 4, 4);
        return v1;
    }
}
if (Symbol.dispose) Observer.prototype[Symbol.dispose] = Observer.prototype.free;

/**
 * @param {Core} core
 * @param {number} now_ms
 * @param {number} target
 */
export function askMenu(core, now_ms, target) {
    _assertClass(core, Core);
    wasm.askMenu(core.__wbg_ptr, now_ms, target);
}

/**
 * @param {Core} core
 * @returns {number | undefined}
 */
export function avatar(core) {
    _assertClass(core, Core);
    const ret = wasm.avatar(core.__wbg_ptr);
    return ret[0] === 0 ? undefined : ret[1];
}

/**
 * @param {Core} core
 * @param {number} now_ms
 * @param {number} target
 * @param {string} verb
 * @param {string} args_json
 * @returns {number}
 */
export function call(core, now_ms, target, verb, args_json) {
    _assertClass(core, Core);
    const val3 = +now_ms;
    const val4 = +target;
    let ptr0, len0, ptr1, len1;
    try {
        ptr0 = passStringToWasm0(verb, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
        len0 = WASM_VECTOR_LEN;
        ptr1 = passStringToWasm0(args_json, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
        len1 = WASM_VECTOR_LEN;
    } catch (e) {
        if (ptr1) { wasm.__wbindgen_free(ptr1, len1 * 1, 1); }
        if (ptr0) { wasm.__wbindgen_free(ptr0, len0 * 1, 1); }
        throw e;
    }
    const ret = wasm.call(core.__wbg_ptr, val3, val4, ptr0, len0, ptr1, len1);
    if (ret[2]) {
        throw takeFromExternrefTable0(ret[1]);
    }
    return ret[0];
}

/**
 * @param {Core} core
 * @returns {Camera}
 */
export function camera(core) {
    _assertClass(core, Core);
    const ret = wasm.camera(core.__wbg_ptr);
    if (ret[2]) {
        throw takeFromExternrefTable0(ret[1]);
    }
    return takeFromExternrefTable0(ret[0]);
}

/**
 * @param {Core} core
 * @param {number} now_ms
 * @returns {number}
 */
export function cancel(core, now_ms) {
    _assertClass(core, Core);
    const ret = wasm.cancel(core.__wbg_ptr, now_ms);
    return ret;
}

/**
 * @param {Core} core
 * @param {number} now_ms
 * @param {string | null} [choice]
 * @returns {number}
 */
export function choose(core, now_ms, choice) {
    _assertClass(core, Core);
    const val2 = +now_ms;
    var ptr0 = isLikeNone(choice) ? 0 : passStringToWasm0(choice, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
    var len0 = WASM_VECTOR_LEN;
    const ret = wasm.choose(core.__wbg_ptr, val2, ptr0, len0);
    return ret;
}

/**
 * @param {Core} core
 * @param {number} now_ms
 */
export function closePanel(core, now_ms) {
    _assertClass(core, Core);
    wasm.closePanel(core.__wbg_ptr, now_ms);
}

/**
 * @param {Core} core
 * @param {number} now_ms
 * @param {string} name
 * @returns {number}
 */
export function closeScreen(core, now_ms, name) {
    _assertClass(core, Core);
    const val2 = +now_ms;
    const ptr0 = passStringToWasm0(name, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
    const len0 = WASM_VECTOR_LEN;
    const ret = wasm.closeScreen(core.__wbg_ptr, val2, ptr0, len0);
    return ret;
}

/**
 * @param {Core} core
 * @returns {Dialog | undefined}
 */
export function dialog(core) {
    _assertClass(core, Core);
    const ret = wasm.dialog(core.__wbg_ptr);
    if (ret[2]) {
        throw takeFromExternrefTable0(ret[1]);
    }
    return takeFromExternrefTable0(ret[0]);
}

/**
 * @param {Core} core
 * @param {number} now_ms
 * @param {string} name
 * @returns {boolean}
 */
export function emote(core, now_ms, name) {
    _assertClass(core, Core);
    const val2 = +now_ms;
    const ptr0 = passStringToWasm0(name, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
    const len0 = WASM_VECTOR_LEN;
    const ret = wasm.emote(core.__wbg_ptr, val2, ptr0, len0);
    return ret !== 0;
}

/**
 * The entities in view, in order of id. With a name, only those that are or descend from that type or class.
 * @param {Core} core
 * @param {number} now_ms
 * @param {string | null} [kind]
 * @returns {Entity[]}
 */
export function entities(core, now_ms, kind) {
    _assertClass(core, Core);
    const val2 = +now_ms;
    var ptr0 = isLikeNone(kind) ? 0 : passStringToWasm0(kind, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
    var len0 = WASM_VECTOR_LEN;
    const ret = wasm.entities(core.__wbg_ptr, val2, ptr0, len0);
    if (ret[3]) {
        throw takeFromExternrefTable0(ret[2]);
    }
    var v3 = getArrayJsValueFromWasm0(ret[0], ret[1]);
    wasm.__wbindgen_free(ret[0], ret[1] * 4, 4);
    return v3;
}

/**
 * @param {Core} core
 * @param {number} now_ms
 * @param {number} id
 * @returns {Entity | undefined}
 */
export function entity(core, now_ms, id) {
    _assertClass(core, Core);
    const ret = wasm.entity(core.__wbg_ptr, now_ms, id);
    if (ret[2]) {
        throw takeFromExternrefTable0(ret[1]);
    }
    return takeFromExternrefTable0(ret[0]);
}

/**
 * @param {Core} core
 * @param {number} now_ms
 * @param {number} x
 * @param {number} y
 * @param {number} z
 * @returns {boolean}
 */
export function fire(core, now_ms, x, y, z) {
    _assertClass(core, Core);
    const ret = wasm.fire(core.__wbg_ptr, now_ms, x, y, z);
    return ret !== 0;
}

/**
 * Whether the avatar is in view, and its zone has said where it is.
 * @param {Core} core
 * @returns {boolean}
 */
export function hasArrived(core) {
    _assertClass(core, Core);
    const ret = wasm.hasArrived(core.__wbg_ptr);
    return ret !== 0;
}

/**
 * @param {Core} core
 * @param {number} now_ms
 * @returns {HeldEntity[]}
 */
export function held(core, now_ms) {
    _assertClass(core, Core);
    const ret = wasm.held(core.__wbg_ptr, now_ms);
    if (ret[3]) {
        throw takeFromExternrefTable0(ret[2]);
    }
    var v1 = getArrayJsValueFromWasm0(ret[0], ret[1]);
    wasm.__wbindgen_free(ret[0], ret[1] * 4, 4);
    return v1;
}

/**
 * There is none in a world without terrain, or where its heightmap has yet to arrive.
 * @param {Core} core
 * @param {number} x
 * @param {number} z
 * @returns {Land | undefined}
 */
export function land(core, x, z) {
    _assertClass(core, Core);
    const ret = wasm.land(core.__wbg_ptr, x, z);
    if (ret[2]) {
        throw takeFromExternrefTable0(ret[1]);
    }
    return takeFromExternrefTable0(ret[0]);
}

/**
 * @param {Core} core
 * @returns {string}
 */
export function locale(core) {
    let deferred1_0;
    let deferred1_1;
    try {
        _assertClass(core, Core);
        const ret = wasm.locale(core.__wbg_ptr);
        deferred1_0 = ret[0];
        deferred1_1 = ret[1];
        return getStringFromWasm0(ret[0], ret[1]);
    } finally {
        wasm.__wbindgen_free(deferred1_0, deferred1_1, 1);
    }
}

/**
 * The one that the game is written in comes first.
 * @param {Core} core
 * @returns {string[]}
 */
export function locales(core) {
    _assertClass(core, Core);
    const ret = wasm.locales(core.__wbg_ptr);
    var v1 = getArrayJsValueFromWasm0(ret[0], ret[1]);
    wasm.__wbindgen_free(ret[0], ret[1] * 4, 4);
    return v1;
}

/**
 * @param {Core} core
 * @returns {Panel | undefined}
 */
export function panel(core) {
    _assertClass(core, Core);
    const ret = wasm.panel(core.__wbg_ptr);
    if (ret[2]) {
        throw takeFromExternrefTable0(ret[1]);
    }
    return takeFromExternrefTable0(ret[0]);
}

/**
 * @param {Core} core
 * @param {number} now_ms
 * @param {number} id
 * @returns {Posture | undefined}
 */
export function posture(core, now_ms, id) {
    _assertClass(core, Core);
    const ret = wasm.posture(core.__wbg_ptr, now_ms, id);
    if (ret[2]) {
        throw takeFromExternrefTable0(ret[1]);
    }
    return takeFromExternrefTable0(ret[0]);
}

/**
 * Has the gateway start timing a held verb.
 * @param {Core} core
 * @param {number} now_ms
 * @param {number} target
 * @param {string} verb
 */
export function press(core, now_ms, target, verb) {
    _assertClass(core, Core);
    const val2 = +now_ms;
    const val3 = +target;
    const ptr0 = passStringToWasm0(verb, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
    const len0 = WASM_VECTOR_LEN;
    wasm.press(core.__wbg_ptr, val2, val3, ptr0, len0);
}

/**
 * Requests an asset, and returns its hash in hexadecimal if the game has one of that name.
 * @param {Core} core
 * @param {string} name
 * @param {number} distance_m
 * @returns {string | undefined}
 */
export function requestAsset(core, name, distance_m) {
    _assertClass(core, Core);
    const val2 = +distance_m;
    const ptr0 = passStringToWasm0(name, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
    const len0 = WASM_VECTOR_LEN;
    const ret = wasm.requestAsset(core.__wbg_ptr, ptr0, len0, val2);
    let v3;
    if (ret[0] !== 0) {
        v3 = getStringFromWasm0(ret[0], ret[1]);
        wasm.__wbindgen_free(ret[0], ret[1] * 1, 1);
    }
    return v3;
}

/**
 * @param {Core} core
 * @param {number} now_ms
 * @returns {Screen[]}
 */
export function screens(core, now_ms) {
    _assertClass(core, Core);
    const ret = wasm.screens(core.__wbg_ptr, now_ms);
    if (ret[3]) {
        throw takeFromExternrefTable0(ret[2]);
    }
    var v1 = getArrayJsValueFromWasm0(ret[0], ret[1]);
    wasm.__wbindgen_free(ret[0], ret[1] * 4, 4);
    return v1;
}

/**
 * `axes` are the x and z to walk along, at as much of full speed as that is long; the throttle, the turn and the lift;
 * and the direction of the aim, if there is one. A mode that the body does not have is left out.
 * @param {Core} core
 * @param {number} now_ms
 * @param {Float64Array | number[]} axes
 * @param {boolean} jump
 * @param {string[]} modes
 */
export function setInput(core, now_ms, axes, jump, modes) {
    _assertClass(core, Core);
    const val3 = +now_ms;
    const val4 = +jump;
    let ptr0, len0, ptr1, len1;
    try {
        ptr0 = passArrayF64ToWasm0(axes, wasm.__wbindgen_malloc);
        len0 = WASM_VECTOR_LEN;
        ptr1 = passArrayJsValueToWasm0(modes, wasm.__wbindgen_malloc);
        len1 = WASM_VECTOR_LEN;
    } catch (e) {
        if (ptr1) { wasm.__externref_drop_slice(ptr1, len1); wasm.__wbindgen_free(ptr1, len1 * 4, 4); }
        if (ptr0) { wasm.__wbindgen_free(ptr0, len0 * 8, 8); }
        throw e;
    }
    wasm.setInput(core.__wbg_ptr, val3, ptr0, len0, val4, ptr1, len1);
}

/**
 * @param {Core} core
 * @param {number} now_ms
 * @returns {Situation}
 */
export function situation(core, now_ms) {
    _assertClass(core, Core);
    const ret = wasm.situation(core.__wbg_ptr, now_ms);
    if (ret[2]) {
        throw takeFromExternrefTable0(ret[1]);
    }
    return takeFromExternrefTable0(ret[0]);
}

/**
 * @param {Core} core
 * @param {string} text
 * @returns {string}
 */
export function translate(core, text) {
    let deferred2_0;
    let deferred2_1;
    try {
        _assertClass(core, Core);
        const ptr0 = passStringToWasm0(text, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
        const len0 = WASM_VECTOR_LEN;
        const ret = wasm.translate(core.__wbg_ptr, ptr0, len0);
        deferred2_0 = ret[0];
        deferred2_1 = ret[1];
        return getStringFromWasm0(ret[0], ret[1]);
    } finally {
        wasm.__wbindgen_free(deferred2_0, deferred2_1, 1);
    }
}

/**
 * Every verb that the type of an entity in view or held declares.
 * @param {Core} core
 * @param {number} id
 * @returns {Verb[]}
 */
export function verbs(core, id) {
    _assertClass(core, Core);
    const ret = wasm.verbs(core.__wbg_ptr, id);
    if (ret[3]) {
        throw takeFromExternrefTable0(ret[2]);
    }
    var v1 = getArrayJsValueFromWasm0(ret[0], ret[1]);
    wasm.__wbindgen_free(ret[0], ret[1] * 4, 4);
    return v1;
}

/**
 * @param {Core} core
 * @returns {World | undefined}
 */
export function world(core) {
    _assertClass(core, Core);
    const ret = wasm.world(core.__wbg_ptr);
    if (ret[2]) {
        throw takeFromExternrefTable0(ret[1]);
    }
    return takeFromExternrefTable0(ret[0]);
}
function __wbg_get_imports() {
    const import0 = {
        __proto__: null,
        __wbg_Error_208446807d0d1e30: function(arg0, arg1) {
            const ret = Error(getStringFromWasm0(arg0, arg1));
            return ret;
        },
        __wbg_String_8564e559799eccda: function(arg0, arg1) {
            const ret = String(arg1);
            const ptr1 = passStringToWasm0(ret, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
            const len1 = WASM_VECTOR_LEN;
            getDataViewMemory0().setInt32((arg0 >>> 0) + 4 * 1, len1, true);
            getDataViewMemory0().setInt32((arg0 >>> 0) + 4 * 0, ptr1, true);
        },
        __wbg___wbindgen_is_string_fc456fee5d3317de: function(arg0) {
            const ret = typeof(arg0) === 'string';
            return ret;
        },
        __wbg___wbindgen_string_get_7ce8eee7fd327545: function(arg0, arg1) {
            const obj = arg1;
            const ret = typeof(obj) === 'string' ? obj : undefined;
            var ptr1 = isLikeNone(ret) ? 0 : passStringToWasm0(ret, wasm.__wbindgen_malloc, wasm.__wbindgen_realloc);
            var len1 = WASM_VECTOR_LEN;
            getDataViewMemory0().setInt32((arg0 >>> 0) + 4 * 1, len1, true);
            getDataViewMemory0().setInt32((arg0 >>> 0) + 4 * 0, ptr1, true);
        },
        __wbg___wbindgen_throw_4c88d8bf264fd984: function(arg0, arg1) {
            throw new Error(getStringFromWasm0(arg0, arg1));
        },
        __wbg_getRandomValues_ca7f9adabf030b8c: function(arg0, arg1) {
            crypto.getRandomValues(getArrayU8FromWasm0(arg0, arg1));
        },
        __wbg_new_13de428334042d26: function(arg0) {
            const ret = new Uint8Array(arg0);
            return ret;
        },
        __wbg_new_37eb45aaf5eeb820: function() {
            const ret = new Array();
            return ret;
        },
        __wbg_new_7075786089b89c5e: function() {
            const ret = new Map();
            return ret;
        },
        __wbg_new_cd4348290afae586: function() {
            const ret = new Object();
            return ret;
        },
        __wbg_set_8282f7e0d2d01336: function(arg0, arg1, arg2) {
            const ret = arg0.set(arg1, arg2);
            return ret;
        },
        __wbg_set_d2d33b52458e984a: function(arg0, arg1, arg2) {
            arg0[arg1 >>> 0] = arg2;
        },
        __wbg_set_e4b9a833d288759a: function(arg0, arg1, arg2) {
            arg0[arg1] = arg2;
        },
        __wbindgen_generic_0000000000000001: function(arg0) {
            // Cast intrinsic for `F64 -> Externref`.
            const ret = arg0;
            return ret;
        },
        __wbindgen_generic_0000000000000002: function(arg0) {
            // Cast intrinsic for `I64 -> Externref`.
            const ret = arg0;
            return ret;
        },
        __wbindgen_generic_0000000000000003: function(arg0, arg1) {
            // Cast intrinsic for `Ref(Slice(U8)) -> NamedExternref("Uint8Array")`.
            const ret = getArrayU8FromWasm0(arg0, arg1);
            return ret;
        },
        __wbindgen_generic_0000000000000004: function(arg0, arg1) {
            // Cast intrinsic for `Ref(String) -> Externref`.
            const ret = getStringFromWasm0(arg0, arg1);
            return ret;
        },
        __wbindgen_generic_0000000000000005: function(arg0) {
            // Cast intrinsic for `U64 -> Externref`.
            const ret = BigInt.asUintN(64, arg0);
            return ret;
        },
        __wbindgen_init_externref_table: function() {
            const table = wasm.__wbindgen_externrefs;
            table.set(0, undefined);
            table.set(1024, undefined);
            table.set(1025, null);
            table.set(1026, true);
            table.set(1027, false);
        },
    };
    return {
        __proto__: null,
        "./sdk_bg.js": import0,
    };
}

const __wbindgen_enum_State = ["connecting", "connected", "reconnecting", "ended"];
const CoreFinalization = (typeof FinalizationRegistry === 'undefined')
    ? { register: () => {}, unregister: () => {} }
    : new FinalizationRegistry(ptr => wasm.__wbg_core_free(ptr, 1));
const DownloadFinalization = (typeof FinalizationRegistry === 'undefined')
    ? { register: () => {}, unregister: () => {} }
    : new FinalizationRegistry(ptr => wasm.__wbg_download_free(ptr, 1));
const ObserverFinalization = (typeof FinalizationRegistry === 'undefined')
    ? { register: () => {}, unregister: () => {} }
    : new FinalizationRegistry(ptr => wasm.__wbg_observer_free(ptr, 1));

function addToExternrefTable0(obj) {
    const idx = wasm.__externref_table_alloc();
    wasm.__wbindgen_externrefs.set(idx, obj);
    return idx;
}

function _assertClass(instance, klass) {
    if (!(instance instanceof klass)) {
        throw new Error(`expected instance of ${klass.name}`);
    }
}

function getArrayF64FromWasm0(ptr, len) {
    ptr = ptr >>> 0;
    return getFloat64ArrayMemory0().subarray(ptr / 8, ptr / 8 + len);
}

function getArrayJsValueFromWasm0(ptr, len) {
    ptr = ptr >>> 0;
    const mem = getDataViewMemory0();
    const result = [];
    for (let i = ptr; i < ptr + 4 * len; i += 4) {
        result.push(wasm.__wbindgen_externrefs.get(mem.getUint32(i, true)));
    }
    wasm.__externref_drop_slice(ptr, len);
    return result;
}

function getArrayU8FromWasm0(ptr, len) {
    ptr = ptr >>> 0;
    return getUint8ArrayMemory0().subarray(ptr / 1, ptr / 1 + len);
}

let cachedDataViewMemory0 = null;
function getDataViewMemory0() {
    if (cachedDataViewMemory0 === null || cachedDataViewMemory0.buffer.detached === true || (cachedDataViewMemory0.buffer.detached === undefined && cachedDataViewMemory0.buffer !== wasm.memory.buffer)) {
        cachedDataViewMemory0 = new DataView(wasm.memory.buffer);
    }
    return cachedDataViewMemory0;
}

let cachedFloat64ArrayMemory0 = null;
function getFloat64ArrayMemory0() {
    if (cachedFloat64ArrayMemory0 === null || cachedFloat64ArrayMemory0.byteLength === 0) {
        cachedFloat64ArrayMemory0 = new Float64Array(wasm.memory.buffer);
    }
    return cachedFloat64ArrayMemory0;
}

function getStringFromWasm0(ptr, len) {
    ptr = ptr >>> 0;
    return decodeText(getUint8ArrayMemory0().subarray(ptr, ptr + len));
}

let cachedUint8ArrayMemory0 = null;
function getUint8ArrayMemory0() {
    if (cachedUint8ArrayMemory0 === null || cachedUint8ArrayMemory0.byteLength === 0) {
        cachedUint8ArrayMemory0 = new Uint8Array(wasm.memory.buffer);
    }
    return cachedUint8ArrayMemory0;
}

function isLikeNone(x) {
    return x === undefined || x === null;
}

function passArray8ToWasm0(arg, malloc) {
    const ptr = malloc(arg.length * 1, 1) >>> 0;
    getUint8ArrayMemory0().set(arg, ptr / 1);
    WASM_VECTOR_LEN = arg.length;
    return ptr;
}

function passArrayF64ToWasm0(arg, malloc) {
    const ptr = malloc(arg.length * 8, 8) >>> 0;
    getFloat64ArrayMemory0().set(arg, ptr / 8);
    WASM_VECTOR_LEN = arg.length;
    return ptr;
}

function passArrayJsValueToWasm0(array, malloc) {
    const ptr = malloc(array.length * 4, 4) >>> 0;
    for (let i = 0; i < array.length; i++) {
        const add = addToExternrefTable0(array[i]);
        getDataViewMemory0().setUint32(ptr + 4 * i, add, true);
    }
    WASM_VECTOR_LEN = array.length;
    return ptr;
}

function passStringToWasm0(arg, malloc, realloc) {
    if (realloc === undefined) {
        const buf = cachedTextEncoder.encode(arg);
        const ptr = malloc(buf.length, 1) >>> 0;
        getUint8ArrayMemory0().subarray(ptr, ptr + buf.length).set(buf);
        WASM_VECTOR_LEN = buf.length;
        return ptr;
    }

    let len = arg.length;
    let ptr = malloc(len, 1) >>> 0;

    const mem = getUint8ArrayMemory0();

    let offset = 0;

    for (; offset < len; offset++) {
        const code = arg.charCodeAt(offset);
        if (code > 0x7F) break;
        mem[ptr + offset] = code;
    }
    if (offset !== len) {
        if (offset !== 0) {
            arg = arg.slice(offset);
        }
        ptr = realloc(ptr, len, len = offset + arg.length * 3, 1) >>> 0;
        const view = getUint8ArrayMemory0().subarray(ptr + offset, ptr + len);
        const ret = cachedTextEncoder.encodeInto(arg, view);

        offset += ret.written;
        ptr = realloc(ptr, len, offset, 1) >>> 0;
    }

    WASM_VECTOR_LEN = offset;
    return ptr;
}

function takeFromExternrefTable0(idx) {
    const value = wasm.__wbindgen_externrefs.get(idx);
    wasm.__externref_table_dealloc(idx);
    return value;
}

let cachedTextDecoder = new TextDecoder('utf-8', { ignoreBOM: true });
cachedTextDecoder.decode();
const MAX_SAFARI_DECODE_BYTES = 2146435072;
let numBytesDecoded = 0;
function decodeText(bytes) {
    numBytesDecoded += bytes.length;
    if (numBytesDecoded >= MAX_SAFARI_DECODE_BYTES) {
        cachedTextDecoder = new TextDecoder('utf-8', { ignoreBOM: true });
        cachedTextDecoder.decode();
        numBytesDecoded = bytes.length;
    }
    return cachedTextDecoder.decode(bytes);
}

const cachedTextEncoder = new TextEncoder();

if (!('encodeInto' in cachedTextEncoder)) {
    cachedTextEncoder.encodeInto = function (arg, view) {
        const buf = cachedTextEncoder.encode(arg);
        view.set(buf);
        return {
            read: arg.length,
            written: buf.length
        };
    };
}

let WASM_VECTOR_LEN = 0;

let wasmModule, wasmInstance, wasm;
function __wbg_finalize_init(instance, module) {
    wasmInstance = instance;
    wasm = instance.exports;
    wasmModule = module;
    cachedDataViewMemory0 = null;
    cachedFloat64ArrayMemory0 = null;
    cachedUint8ArrayMemory0 = null;
    wasm.__wbindgen_start();
    return wasm;
}

async function __wbg_load(module, imports) {
    if (typeof Response === 'function' && module instanceof Response) {
        if (!module.ok) {
            throw new Error(`failed to fetch Wasm: ${module.status} ${module.statusText} fetching '${module.url}'`);
        }

        if (typeof WebAssembly.instantiateStreaming === 'function') {
            try {
                return await WebAssembly.instantiateStreaming(module, imports);
            } catch (e) {
                const validResponse = expectedResponseType(module.type);

                if (validResponse && module.headers.get('Content-Type') !== 'application/wasm') {
                    console.warn("`WebAssembly.instantiateStreaming` failed because your server does not serve Wasm with `application/wasm` MIME type. Falling back to `WebAssembly.instantiate` which is slower. Original error:\n", e);

                } else { throw e; }
            }
        }

        const bytes = await module.arrayBuffer();
        return await WebAssembly.instantiate(bytes, imports);
    } else {
        const instance = await WebAssembly.instantiate(module, imports);

        if (instance instanceof WebAssembly.Instance) {
            return { instance, module };
        } else {
            return instance;
        }
    }

    function expectedResponseType(type) {
        switch (type) {
            case 'basic': case 'cors': case 'default': return true;
        }
        return false;
    }
}

function initSync(module) {
    if (wasm !== undefined) return wasm;


    if (module !== undefined) {
        if (Object.getPrototypeOf(module) === Object.prototype) {
            ({module} = module)
        } else {
            console.warn('using deprecated parameters for `initSync()`; pass a single object instead')
        }
    }

    const imports = __wbg_get_imports();
    if (!(module instanceof WebAssembly.Module)) {
        module = new WebAssembly.Module(module);
    }
    const instance = new WebAssembly.Instance(module, imports);
    return __wbg_finalize_init(instance, module);
}

let __wbg_init_promise;
async function __wbg_init(module_or_path) {
    if (wasm !== undefined) return wasm;
    if (__wbg_init_promise === undefined) {
        __wbg_init_promise = __wbg_init_once(module_or_path);
        __wbg_init_promise.catch(() => { __wbg_init_promise = undefined; });
    }
    return __wbg_init_promise;
}

async function __wbg_init_once(module_or_path) {

    if (module_or_path !== undefined) {
        if (Object.getPrototypeOf(module_or_path) === Object.prototype) {
            ({module_or_path} = module_or_path)
        } else {
            console.warn('using deprecated parameters for the initialization function; pass a single object instead')
        }
    }


    const imports = __wbg_get_imports();

    if (typeof module_or_path === 'string' || (typeof Request === 'function' && module_or_path instanceof Request) || (typeof URL === 'function' && module_or_path instanceof URL)) {
        module_or_path = fetch(module_or_path);
    }

    const { instance, module } = await __wbg_load(await module_or_path, imports);

    return __wbg_finalize_init(instance, module);
}

export { initSync, __wbg_init as default };
