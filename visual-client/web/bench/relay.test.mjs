// The benchmark's figures mean nothing unless its relay keeps to its rate. A slow machine only makes it slower.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { Relay } from "./relay.mjs";

test("the relay delivers TCP whole, behind the datagrams that share its rate", async (context) => {
  const [file, datagram, bitsPerS] = [randomBytes(50_000), randomBytes(1000), 1e6];
  const [tcp, udp] = [createServer((socket) => socket.end(file)), createSocket("udp4")];
  await Promise.all([tcp.listen(0, "127.0.0.1"), udp.bind(0, "127.0.0.1")].map((it) => once(it, "listening")));
  udp.on("message", (_, { port }) => {
    for (let count = 0; count < 20; count++) udp.send(datagram, port, "127.0.0.1");
  });
  const [relay, client] = [await Relay.listen(), createSocket("udp4")];
  context.after(() => {
    for (const each of [relay, client, tcp, udp]) each.close();
  });
  relay.reset({ ports: { tcp: tcp.address().port, udp: udp.address().port }, bitsPerS, roundTripMs: 0 });

  const startMs = performance.now();
  client.send("start", relay.ports.udp, "127.0.0.1");
  assert.deepEqual((await once(client, "message"))[0], datagram);
  assert.deepEqual(await buffer(connect(relay.ports.tcp, "127.0.0.1")), file);
  assert.ok(performance.now() - startMs >= ((file.length + 20 * datagram.length) * 8000) / bitsPerS);
});
