// A proxy that keeps WebSocket clients in a queue as a full gateway does, since a real one needs thousands of players.

import { once } from "node:events";
import { createServer, request } from "node:http";
import { WebSocket, WebSocketServer } from "ws";

const [STREAM, PING, PONG] = [0, 4, 5];
const PREAMBLE_BYTES = 8;

function queuedMessage(place) {
  const encoded = Buffer.from([0x81, 0xa6, ...Buffer.from("Queued"), place]);
  return Buffer.from([STREAM, 0, 0, 0, encoded.length, ...encoded]);
}

function admit(client, held, world) {
  const gateway = new WebSocket(new URL("connect", world.replace("http", "ws")));
  let toSkip = PREAMBLE_BYTES;
  gateway.on("open", () => {
    for (const message of held) gateway.send(message);
    client.removeAllListeners("message").on("message", (message) => gateway.send(message));
  });
  gateway.on("message", (message) => {
    const skipped = message[0] === STREAM ? Math.min(toSkip, message.length - 1) : 0;
    toSkip -= skipped;
    client.send(Buffer.concat([message.subarray(0, 1), message.subarray(1 + skipped)]));
  });
  gateway.on("close", () => client.close());
  client.on("close", () => gateway.terminate());
}

/** Everyone is told that they have this place, until `admit` is called. */
export async function startFullGateway(context, world, place) {
  const server = createServer((asked, reply) => {
    const onReply = (answer) => answer.pipe(reply.writeHead(answer.statusCode, answer.headers));
    request(new URL(asked.url, world), { headers: { "accept-encoding": "gzip" } }, onReply).end();
  }).listen(0, "127.0.0.1");
  const waiting = new Map();
  const sockets = new WebSocketServer({ server }).on("connection", (client) => {
    const held = [];
    waiting.set(client, held);
    client.on("close", () => waiting.delete(client));
    client.on("message", (message) => {
      if (message[0] === PING) client.send(Buffer.from([PONG, message[1]]));
      if (message[0] !== STREAM || held.push(message) > 1) return;
      client.send(message.subarray(0, 1 + PREAMBLE_BYTES));
      client.send(queuedMessage(place));
    });
  });
  await once(server, "listening");
  context.after(() => {
    for (const client of sockets.clients) client.terminate();
    server.close().closeAllConnections();
  });
  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    admit() {
      for (const [client, held] of waiting) admit(client, held, world);
    },
  };
}
