import { fromHex } from "../hex.js";
import type { WebTransportAddress } from "./server-info.js";
import { type Closure, describe, type Receiver, type Transport } from "./transport.js";

const REFUSED_CLOSE_CODE = 1;
/** An input that has waited this long has been repeated by a later one. */
const MAX_DATAGRAM_AGE_MS = 100;
/** Snapshots that are kept while the page is busy. Browsers may keep only one unless told. */
const MAX_INCOMING_DATAGRAMS = 64;
const MAX_OUTGOING_DATAGRAMS = 4;
/** The stream ends just before the session says why it closed. */
const CLOSE_REASON_WAIT_MS = 1000;

/** The parts of the standard that have changed, and that browsers have in different forms. */
interface Datagrams {
  readable: ReadableStream<Uint8Array>;
  writable?: WritableStream<Uint8Array>;
  createWritable?(): WritableStream<Uint8Array>;
  outgoingMaxAge: number | null;
  incomingHighWaterMark?: number;
  incomingMaxBufferedDatagrams?: number;
}

/** A page that is not a secure context has none. */
export function hasWebTransport(): boolean {
  return typeof WebTransport !== "undefined";
}

/** Returns a transport once the session and its stream are open. Aborting gives up the attempt. */
export async function openWebTransport(
  page: URL,
  address: WebTransportAddress,
  signal: AbortSignal,
): Promise<Transport> {
  const host = address.host ?? page.hostname;
  const url = `https://${host.includes(":") && !host.startsWith("[") ? `[${host}]` : host}:${address.port}/`;
  const serverCertificateHashes = address.certificateHashes.map((hex) => ({
    algorithm: "sha-256",
    value: fromHex(hex),
  }));
  const session = new WebTransport(url, serverCertificateHashes.length > 0 ? { serverCertificateHashes } : {});
  const closure = session.closed.then(
    ({ closeCode, reason = "" }) => ({ refused: closeCode === REFUSED_CLOSE_CODE, reason }),
    (error) => ({ refused: false, reason: describe(error) }),
  );
  const abort = () => close(session);
  signal.addEventListener("abort", abort);
  try {
    await session.ready;
    return new WebTransportSession(session, await session.createBidirectionalStream(), closure);
  } catch (error) {
    abort();
    throw new Error(`WebTransport to ${url} did not open`, { cause: error });
  } finally {
    signal.removeEventListener("abort", abort);
  }
}

function close(session: WebTransport): void {
  try {
    session.close();
  } catch {
    // Some browsers throw if it is still connecting. It then ends when the server finds it idle.
  }
}

/** Failures to read or write are not reported, since the session's closure follows and says more. */
const ignore = () => {};

class WebTransportSession implements Transport {
  readonly name = "webtransport";
  readonly queuesDatagrams = false;
  readonly #session: WebTransport;
  readonly #closure: Promise<Closure>;
  readonly #incoming: ReadableStream<Uint8Array>;
  readonly #stream: WritableStreamDefaultWriter<Uint8Array>;
  readonly #datagrams: WritableStreamDefaultWriter<Uint8Array>;
  #unsentDatagrams = 0;
  #receiver: Receiver | undefined;

  constructor(session: WebTransport, stream: WebTransportBidirectionalStream, closure: Promise<Closure>) {
    const datagrams: Datagrams = session.datagrams;
    const writable = datagrams.createWritable?.() ?? datagrams.writable;
    if (!writable) throw new Error("this browser's WebTransport has no datagrams");
    datagrams.outgoingMaxAge = MAX_DATAGRAM_AGE_MS;
    const limit =
      "incomingMaxBufferedDatagrams" in datagrams ? "incomingMaxBufferedDatagrams" : "incomingHighWaterMark";
    datagrams[limit] = MAX_INCOMING_DATAGRAMS;
    this.#session = session;
    this.#closure = closure;
    this.#incoming = stream.readable;
    this.#stream = stream.writable.getWriter();
    this.#datagrams = writable.getWriter();
  }

  listen(receiver: Receiver): void {
    this.#receiver = receiver;
    // A datagram of one byte is a ping, since no input or snapshot is that short.
    void this.#read(this.#session.datagrams.readable, (bytes) =>
      bytes.length === 1 ? receiver.pong(bytes[0] ?? 0) : receiver.datagram(bytes),
    );
    void this.#read(this.#incoming, (bytes) => receiver.stream(bytes)).then(() =>
      setTimeout(() => this.#end({ refused: false, reason: "the stream ended" }), CLOSE_REASON_WAIT_MS),
    );
    void this.#closure.then((closure) => this.#end(closure));
  }

  sendStream(bytes: Uint8Array): void {
    this.#stream.write(bytes).catch(ignore);
  }

  sendDatagram(bytes: Uint8Array): void {
    if (this.#unsentDatagrams >= MAX_OUTGOING_DATAGRAMS) return;
    const sent = () => this.#unsentDatagrams--;
    this.#unsentDatagrams++;
    this.#datagrams.write(bytes).then(sent, sent);
  }

  ping(number: number): void {
    this.sendDatagram(Uint8Array.of(number));
  }

  close(): void {
    this.#receiver = undefined;
    close(this.#session);
  }

  async #read(stream: ReadableStream<Uint8Array>, deliver: (bytes: Uint8Array) => void): Promise<void> {
    const reader = stream.getReader();
    for (;;) {
      const bytes = (await reader.read().catch(ignore))?.value;
      if (!bytes || !this.#receiver) return;
      deliver(bytes);
    }
  }

  #end(closure: Closure): void {
    const receiver = this.#receiver;
    if (!receiver) return;
    this.close();
    receiver.closed(closure);
  }
}
