// A network between a player and a gateway, on loopback, that a test can slow down, break and change.

import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer } from "node:net";

const HOST = "127.0.0.1";

/** The same numbers from 0 to 1 in every run. */
function seededRandom() {
  let state = 1;
  return () => {
    state = (state * 48_271) % 0x7fff_ffff;
    return state / 0x7fff_ffff;
  };
}

async function udpSocket() {
  const socket = createSocket("udp4");
  socket.bind(0, HOST).unref();
  await once(socket, "listening");
  return socket;
}

/** Passes on a gateway's page and WebSocket over TCP, and its QUIC and WebTransport over UDP. */
export class Relay {
  /** How long everything takes each way. */
  delayMs = 0;
  /** The share of UDP packets that is lost each way. */
  loss = 0;
  /** UDP packets from players, whether or not they were passed on. */
  packets = 0;
  #udp;
  #tcp;
  #gateway;
  #random = seededRandom();
  /** One for each TCP connection and each UDP sender: whether it still passes data up and down, and how to end it. */
  #flows = new Map();

  static async start() {
    const relay = new Relay();
    relay.#udp = (await udpSocket()).on("message", (packet, from) => relay.#sendUp(packet, from.port));
    relay.#tcp = createServer({ noDelay: true }, (socket) => relay.#accept(socket));
    await once(relay.#tcp.listen(0, HOST).unref(), "listening");
    return relay;
  }

  get url() {
    return `http://${HOST}:${this.#tcp.address().port}/`;
  }

  get udpAddress() {
    return `${HOST}:${this.#udp.address().port}`;
  }

  /** The options of `dee run` that send browsers' WebTransport through it. */
  get args() {
    return ["--advertise-webtransport", this.udpAddress];
  }

  /** Leads to this world's gateway until the test ends. */
  async leadTo(world, context) {
    const { play, web } = await world.dee("status");
    this.#gateway = { udp: Number(play.split(":")[1]), tcp: Number(new URL(web).port) };
    context.after(() => {
      for (const flow of this.#flows.values()) flow.end();
      this.#flows.clear();
    });
  }

  /** From now on, nothing reaches a player on the game connections that are open. New ones work. */
  dropReplies() {
    for (const flow of this.#flows.values()) flow.down &&= !flow.isGame;
  }

  /** The game connections that are open go silent both ways, as when a phone leaves its Wi-Fi. New ones work. */
  changeNetwork() {
    this.dropReplies();
    for (const flow of this.#flows.values()) flow.up &&= !flow.isGame;
  }

  /** UDP goes on from other ports, as when a NAT forgets a mapping. */
  changePorts() {
    for (const [key, flow] of this.#flows) {
      if (typeof key !== "number") continue;
      flow.end();
      this.#flows.delete(key);
    }
  }

  #later(action) {
    if (this.delayMs > 0) setTimeout(action, this.delayMs);
    else action();
  }

  #carry(isOpen, send) {
    if (isOpen() && this.#random() >= this.loss) this.#later(() => isOpen() && send());
  }

  #sendUp(packet, port) {
    this.packets++;
    const flow = this.#flows.get(port) ?? this.#addUdpFlow(port);
    this.#carry(
      () => flow.up,
      () => flow.socket.send(packet, this.#gateway.udp, HOST),
    );
  }

  #addUdpFlow(port) {
    const socket = createSocket("udp4").bind(0, HOST).unref();
    const end = () => {
      flow.up = flow.down = false;
      socket.close();
    };
    const flow = { isGame: true, up: true, down: true, socket, end };
    socket.on("message", (packet) =>
      this.#carry(
        () => flow.down,
        () => this.#udp.send(packet, port, HOST),
      ),
    );
    this.#flows.set(port, flow);
    return flow;
  }

  #accept(player) {
    const gateway = connect({ host: HOST, port: this.#gateway.tcp, noDelay: true });
    const end = () => {
      player.destroy();
      gateway.destroy();
    };
    const flow = { isGame: false, up: true, down: true, end };
    this.#flows.set(player, flow);
    player.once("data", (request) => {
      flow.isGame = request.toString("latin1").startsWith("GET /connect");
    });
    for (const [from, to, direction] of [
      [player, gateway, "up"],
      [gateway, player, "down"],
    ]) {
      from.on("data", (bytes) => flow[direction] && this.#later(() => to.write(bytes)));
      from.on("close", () => flow.up && this.#later(() => to.end()));
      // The close that follows is passed on.
      from.on("error", () => {});
    }
  }
}
