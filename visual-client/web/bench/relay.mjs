// A slow link between a browser and a gateway on this machine. TCP and UDP share its rate.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const HOST = "127.0.0.1";
const SEGMENT_BYTES = 1448;
/** The IP header with each protocol's own, which take their time on the link too. */
const HEADER_BYTES = { tcp: 52, udp: 28 };
/** A TCP sender waits while this much is queued. A datagram is dropped only when more is, as by a router. */
const [TCP_QUEUE_MS, MAX_QUEUE_MS] = [40, 200];

/** One direction of the link: a queue that is drained at a fixed rate, and then a delay. */
class Direction {
  #msPerByte;
  #delayMs;
  /** When the last packet will have left. */
  #freeAtMs = 0;
  #packets = [];

  constructor(bitsPerS, delayMs) {
    this.#msPerByte = 8000 / bitsPerS;
    this.#delayMs = delayMs;
  }

  get queuedMs() {
    return Math.max(0, this.#freeAtMs - performance.now());
  }

  send(bytes, deliver) {
    this.#freeAtMs = performance.now() + this.queuedMs + bytes * this.#msPerByte;
    if (this.#packets.push({ dueMs: this.#freeAtMs + this.#delayMs, deliver }) === 1) this.#wait();
  }

  #wait() {
    setTimeout(() => {
      while (this.#packets[0]?.dueMs <= performance.now()) this.#packets.shift().deliver();
      if (this.#packets.length > 0) this.#wait();
    }, this.#packets[0].dueMs - performance.now());
  }

  sendDatagram(datagram, deliver) {
    if (this.queuedMs < MAX_QUEUE_MS) this.send(datagram.length + HEADER_BYTES.udp, deliver);
  }

  /** Passes on all that one socket receives, and then its end. */
  async pipe(from, to) {
    try {
      for await (const chunk of from.iterator({ destroyOnReturn: false })) {
        for (let start = 0; start < chunk.length; start += SEGMENT_BYTES) {
          if (this.queuedMs > TCP_QUEUE_MS) await sleep(this.queuedMs - TCP_QUEUE_MS / 2);
          const segment = chunk.subarray(start, start + SEGMENT_BYTES);
          this.send(segment.length + HEADER_BYTES.tcp, () => to.write(segment));
        }
      }
      this.send(HEADER_BYTES.tcp, () => to.end());
    } catch {
      to.destroy();
    }
  }
}

export class Relay {
  #tcp = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => this.#relayConnection(socket));
  #udp = createSocket("udp4").on("message", (datagram, { port }) => this.#relayDatagram(datagram, port));
  #connections = new Set();
  /** The socket that stands for each of the browser's UDP ports. */
  #flows = new Map();
  #gateway;
  #roundTripMs;
  #up;
  #down;

  /** Binds two free ports. */
  static async listen() {
    const relay = new Relay();
    const listeners = [relay.#tcp.listen(0, HOST), relay.#udp.bind(0, HOST)];
    await Promise.all(listeners.map((listener) => once(listener, "listening")));
    return relay;
  }

  get ports() {
    return { tcp: this.#tcp.address().port, udp: this.#udp.address().port };
  }

  /** Drops what it was relaying, and becomes an idle link to these ports, with this rate each way. */
  reset({ ports, bitsPerS, roundTripMs }) {
    this.#disconnect();
    [this.#gateway, this.#roundTripMs] = [ports, roundTripMs];
    [this.#up, this.#down] = [0, 1].map(() => new Direction(bitsPerS, roundTripMs / 2));
  }

  close() {
    this.#disconnect();
    this.#tcp.close();
    this.#udp.close();
  }

  #disconnect() {
    for (const socket of this.#connections) socket.destroy();
    for (const socket of this.#flows.values()) socket.close();
    this.#connections.clear();
    this.#flows.clear();
  }

  async #relayConnection(browser) {
    const gateway = connect({ host: HOST, port: this.#gateway.tcp, allowHalfOpen: true, noDelay: true });
    for (const socket of [browser, gateway]) {
      this.#connections.add(socket);
      socket.on("error", () => {
        browser.destroy();
        gateway.destroy();
      });
    }
    // The browser's own handshake was with the relay, and took no time.
    await sleep(this.#roundTripMs);
    this.#up.pipe(browser, gateway);
    this.#down.pipe(gateway, browser);
  }

  #relayDatagram(datagram, port) {
    const flow = this.#flows.get(port) ?? this.#openFlow(port);
    this.#up.sendDatagram(
      datagram,
      () => this.#flows.get(port) === flow && flow.send(datagram, this.#gateway.udp, HOST),
    );
  }

  #openFlow(port) {
    const flow = createSocket("udp4").bind(0, HOST);
    flow.on("message", (datagram) => {
      this.#down.sendDatagram(datagram, () => this.#flows.get(port) === flow && this.#udp.send(datagram, port, HOST));
    });
    this.#flows.set(port, flow);
    return flow;
  }
}
