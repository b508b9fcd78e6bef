import { importUnderNode } from "../node.js";
import type { Receiver, Transport } from "./transport.js";

/** The first byte of each message. */
const Tag = { stream: 0, datagram: 1, refused: 2, lost: 3, ping: 4, pong: 5 } as const;
/** Unsent bytes past which a datagram is dropped. */
const MAX_BUFFERED_BYTES = 2048;
/** The most of the stream that one message carries, which is well below what a gateway accepts. */
const MAX_STREAM_BYTES = 16 * 1024;

/** Returns a transport once the socket is open. Aborting gives up the attempt. */
export async function openWebSocket(page: URL, signal: AbortSignal): Promise<Transport> {
  const url = new URL("connect", page);
  url.protocol = page.protocol === "https:" ? "wss:" : "ws:";
  // Node has had a WebSocket of its own only since version 22.
  const Socket = globalThis.WebSocket ?? (await importUnderNode<{ WebSocket: typeof WebSocket }>("ws")).WebSocket;
  signal.throwIfAborted();
  const socket = new Socket(url.href);
  socket.binaryType = "arraybuffer";
  return new Promise((resolve, reject) => {
    const abort = () => socket.close();
    signal.addEventListener("abort", abort);
    socket.onerror = socket.onclose = () => reject(new Error(`the WebSocket at ${url} did not open`));
    socket.onopen = () => {
      signal.removeEventListener("abort", abort);
      resolve(new WebSocketTransport(socket));
    };
  });
}

class WebSocketTransport implements Transport {
  readonly name = "websocket";
  readonly queuesDatagrams = true;
  readonly #socket: WebSocket;
  #receiver: Receiver | undefined;
  /** What arrived in the same task as the handshake, before anything could listen. */
  readonly #early: Uint8Array[] = [];

  constructor(socket: WebSocket) {
    this.#socket = socket;
    socket.onmessage = ({ data }) => {
      if (data instanceof ArrayBuffer) this.#receive(new Uint8Array(data));
      else this.#end(true, "the other end is not DEE");
    };
    socket.onclose = () => this.#end(false, "the WebSocket closed");
  }

  listen(receiver: Receiver): void {
    this.#receiver = receiver;
    for (const message of this.#early.splice(0)) this.#receive(message);
    if (this.#socket.readyState !== this.#socket.OPEN) this.#end(false, "the WebSocket closed");
  }

  sendStream(bytes: Uint8Array): void {
    for (let from = 0; from < bytes.length; from += MAX_STREAM_BYTES) {
      this.#send(Tag.stream, bytes.subarray(from, from + MAX_STREAM_BYTES));
    }
  }

  sendDatagram(bytes: Uint8Array): void {
    if (this.#socket.bufferedAmount <= MAX_BUFFERED_BYTES) this.#send(Tag.datagram, bytes);
  }

  ping(number: number): void {
    this.#send(Tag.ping, Uint8Array.of(number));
  }

  close(): void {
    this.#receiver = undefined;
    this.#socket.onmessage = null;
    this.#socket.close();
    // Node's `ws` would keep the process alive for 30 s, waiting for a dead server to agree.
    if ("terminate" in this.#socket && typeof this.#socket.terminate === "function") this.#socket.terminate();
  }

  #send(tag: number, payload: Uint8Array): void {
    if (this.#socket.readyState !== this.#socket.OPEN) return;
    const message = new Uint8Array(1 + payload.length);
    message[0] = tag;
    message.set(payload, 1);
    this.#socket.send(message);
  }

  #receive(message: Uint8Array): void {
    const [tag, payload, receiver] = [message[0], message.subarray(1), this.#receiver];
    if (!receiver) this.#early.push(message);
    else if (tag === Tag.stream) receiver.stream(payload);
    else if (tag === Tag.datagram) receiver.datagram(payload);
    else if (tag === Tag.pong) receiver.pong(payload[0] ?? 0);
    else if (tag === Tag.ping) this.#send(Tag.pong, payload);
    else if (tag === Tag.refused || tag === Tag.lost) this.#end(tag === Tag.refused, new TextDecoder().decode(payload));
    else this.#end(true, `the server cannot be understood: a message has the tag ${tag}`);
  }

  #end(refused: boolean, reason: string): void {
    const receiver = this.#receiver;
    if (!receiver) return;
    this.close();
    receiver.closed({ refused, reason });
  }
}
