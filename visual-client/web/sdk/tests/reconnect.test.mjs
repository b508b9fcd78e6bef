import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, test } from "node:test";
import { join } from "dee-sdk";
import { record, startRelay, startWorld, until } from "./world.mjs";

let world;
before(async () => {
  world = await startWorld();
});
after(() => world.stop());

/** The first verb runs, but the fault takes its reply. */
async function countAcross(context, name, fault) {
  const relay = await startRelay(world.url);
  const [player, witness] = [
    await join({ url: relay.url, name }),
    await join({ url: world.url, name: `${name}_witness` }),
  ];
  context.after(() => Promise.all([player.leave(), witness.leave()]).then(relay.stop));
  const [avatar, states] = [player.avatar, record(player, "state")];

  relay.deafen();
  const first = player.call(avatar, "count");
  await until(() => witness.entity(avatar)?.fields.tally === 1);
  await fault(relay);
  await until(() => states.includes("reconnecting"));
  assert.deepEqual(await Promise.all([first, player.call(avatar, "count")]), [{ ok: true }, { ok: true }]);
  await until(() => player.entity(avatar)?.fields.tally >= 2);
  assert.deepEqual([player.avatar, player.entity(avatar).fields.tally, player.state], [avatar, 2, "connected"]);

  player.move(0, 1);
  await until(() => witness.entity(avatar)?.position[2] > 3);
}

test("a cut connection resumes the avatar and repeats no verb", (context) =>
  countAcross(context, "ada", (it) => it.cut()));

test("so does one that only goes silent", (context) => countAcross(context, "bea", () => {}));

test("so does a killed gateway", (context) => countAcross(context, "cy", (it) => world.killGateway().then(it.cut)));

test("a backlog of calls that is longer than a message may be is sent whole after a cut", async (context) => {
  const relay = await startRelay(world.url);
  const player = await join({ url: relay.url, name: "di" });
  context.after(() => player.leave().then(relay.stop));
  const states = record(player, "state");
  relay.cut();
  await until(() => states.includes("reconnecting"));
  const long = Array.from({ length: 8 }, () => player.call(player.avatar, "say", { text: "a".repeat(12_000) }));
  assert.deepEqual(await player.call(player.avatar, "count"), { ok: true });
  await Promise.all(long);
  assert.deepEqual(states, ["reconnecting", "connected"]);
});

async function serve(context, status, body) {
  const server = createServer((_, response) => response.writeHead(status, { connection: "close" }).end(body));
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}/`;
}

test("a failure to join names its cause", async (context) => {
  const fails = (options, expected) => assert.rejects(join({ url: world.url, name: "dot", ...options }), expected);
  const newer = await serve(context, 200, JSON.stringify({ build: "x", protocol: 999 }));
  await fails({ url: newer }, { code: "outdated", message: /protocol version 999/ });
  await fails(
    { url: await serve(context, 200, "<html>") },
    { code: "unreachable", message: /not describe a DEE world/ },
  );
  await fails({ url: await serve(context, 502, "") }, { code: "unreachable", message: /status 502/ });
  const info = await (await fetch(new URL("client.json", world.url))).text();
  await fails({ url: await serve(context, 200, info) }, { code: "unreachable", message: /WebSocket .* did not open/ });

  await fails({ transport: "webtransport" }, { code: "refused", message: /WebTransport/ });
  await fails({ transport: "pigeon" }, /not "pigeon"/);
  await fails({ url: "localhost:8080" }, /starts with http/);
  await fails({ name: "" }, /a name has 1 to 32 characters/);
  await fails({ credential: { kind: "password" } }, /needs a string as its password/);
});
