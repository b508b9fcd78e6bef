// Views on the WebAssembly's memory. Each is valid until the next call into the WebAssembly.

import type { Span } from "./generated/player.js";

export const floatsIn = (memory: ArrayBuffer, span: Span) => new Float32Array(memory, span.address, span.bytes / 4);
export const wordsIn = (memory: ArrayBuffer, span: Span) => new Uint32Array(memory, span.address, span.bytes / 4);
export const shortsIn = (memory: ArrayBuffer, span: Span) => new Uint16Array(memory, span.address, span.bytes / 2);
export const bytesIn = (memory: ArrayBuffer, span: Span) => new Uint8Array(memory, span.address, span.bytes);
