// Signing in with a real OpenID Connect provider, as a browser and as a native client do.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFile, cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { CLIENT, newKey, startProvider } from "./provider.mjs";
import { DEE, startWorld, until } from "./world.mjs";

const STATE = "a-state-of-the-pages-own";
let folder, world, page, studio, other;

const callbackOf = (name) => `${page}sign-in/${name}/callback`;

before(async () => {
  [studio, other] = await Promise.all([startProvider(), startProvider()]);
  folder = await mkdtemp(join(tmpdir(), "dee-sign-in-"));
  const game = join(folder, "game");
  await cp(new URL("game", import.meta.url), game, { recursive: true });
  const providers = [
    ["studio", studio.issuer, "STUDIO_SECRET"],
    ["other", other.issuer, "STUDIO_SECRET"],
    ["mistyped", studio.issuer, "WRONG_SECRET"],
    ["unset", studio.issuer, "NO_SUCH_SECRET"],
    ["misnamed", `${studio.issuer}/`, "STUDIO_SECRET"],
  ];
  for (const [name, issuer, secret] of providers) {
    const keys = `issuer = "${issuer}"\nclient_id = "${CLIENT.id}"\nsecret_env = "${secret}"`;
    await appendFile(join(game, "game.toml"), `[sign_in.${name}]\n${keys}\n`);
  }
  Object.assign(process.env, { STUDIO_SECRET: CLIENT.secret, WRONG_SECRET: "wrong" });
  world = await startWorld(game, []);
  page = (await world.dee("status")).web;
  studio.open(["studio", "mistyped"].map(callbackOf));
  other.open([callbackOf("other")]);
});

after(async () => {
  for (const provider of [studio, other]) provider.stop();
  await world?.stop();
  await rm(folder, { recursive: true });
});

/** Follows redirects and keeps cookies, and signs in wherever a provider asks. */
class Browser {
  #cookies = new Map();

  constructor(login) {
    this.login = login;
  }

  async #fetch(url, options) {
    const cookie = [...this.#cookies].map((pair) => pair.join("=")).join("; ");
    const reply = await fetch(url, { ...options, headers: { cookie }, redirect: "manual" });
    for (const line of reply.headers.getSetCookie()) this.#cookies.set(...line.split(";")[0].split("="));
    return reply;
  }

  /** Gives the address at which it stops. */
  async visit(start, stopsAt = (url) => url.includes("#")) {
    for (let url = start; ; ) {
      let reply = await this.#fetch(url);
      const prompt = /name="prompt" value="(\w+)"/.exec(await reply.text())?.[1];
      const form = new URLSearchParams({ prompt, login: this.login, password: "any" });
      if (prompt) reply = await this.#fetch(url, { method: "POST", body: form });
      if (!reply.headers.has("location")) return url;
      url = new URL(reply.headers.get("location"), url).href;
      if (stopsAt(url)) return url;
    }
  }
}

const outcomeAt = (url) => Object.fromEntries(new URLSearchParams(new URL(url).hash.slice(1)));
const startOf = (provider) => `${page}sign-in/${provider}?state=${STATE}`;
const trip = async (login, provider = "studio") => outcomeAt(await new Browser(login).visit(startOf(provider)));
const upToCallback = (browser) => browser.visit(startOf("studio"), (url) => url.startsWith(page));

async function post(path, body) {
  const headers = { "content-type": "application/json" };
  const reply = await fetch(page + path, { method: "POST", headers, body: JSON.stringify(body) });
  return { status: reply.status, ...(await reply.json().catch(() => ({}))) };
}
const redeem = ({ ticket }, name) => post("api/provider-sessions", { ticket, name });

test("a new player picks a name, and comes back to the same account", async () => {
  const first = await trip("alice");
  assert.deepEqual([first.state, first.new], [STATE, "1"]);
  await world.signUp("taken");
  for (const name of ["taken", "TAKEN", "owner"]) assert.equal((await redeem(first, name)).status, 409);
  const { token } = await redeem(first, "Alice B");
  assert.equal((await world.api("GET", "/api/me", undefined, token)).avatar.label, "Alice B");
  assert.equal((await redeem(first, "again")).status, 401);

  const second = await trip("alice");
  assert.deepEqual([second.name, second.new], ["Alice B", undefined]);
  assert.equal((await world.send("GET", "/api/me", undefined, second.ticket)).status, 401);
  assert.equal((await redeem(second, "taken")).name, "Alice B");
  assert.equal((await post("api/accounts", { name: "Alice B", password: "a stranger's" })).status, 409);
  assert.equal((await trip("alice", "other")).new, "1", "the same subject at another issuer is someone else");
  const { links } = await world.dee("account", "export", "Alice B");
  assert.deepEqual(links, [{ issuer: studio.issuer, subject: "alice" }]);

  await world.api("POST", "/api/accounts/Alice%20B/actions", { action: "ban", reason: "rude" });
  assert.equal((await redeem(await trip("alice"))).status, 403);
  await world.dee("account", "erase", "Alice B");
  assert.equal((await trip("alice")).new, "1");
});

test("a provider is linked only to an account that the player can open", async () => {
  const [token, stranger] = [await world.signUp("bob"), await world.signUp("stranger")];
  const { ticket } = await trip("robert");
  assert.equal((await post("api/links", { name: "bob", token: stranger, ticket })).status, 401);
  assert.equal((await post("api/links", { name: "bob", token, ticket })).status, 204);
  const again = await trip("robert");
  assert.equal((await post("api/links", { name: "stranger", token: stranger, ticket: again.ticket })).status, 409);
  assert.equal((await redeem(again)).name, "bob");
});

test("a wrong issuer, audience, nonce, signature or expiry time is refused", async () => {
  const forgeries = [
    ["issuer", { claims: { iss: other.issuer } }],
    ["audience", { claims: { aud: "another-game" } }],
    ["audience", { claims: { aud: [CLIENT.id, "another-game"] } }],
    ["audience", { claims: { azp: "another-game" } }],
    ["nonce", { claims: { nonce: "another" } }],
    ["nonce", { claims: { nonce: undefined } }],
    ["signature", { key: newKey() }],
    ["signature", { header: { alg: "none" } }],
    ["expiry time", { claims: { exp: 1 } }],
  ];
  for (const [wrong, forgery] of forgeries) {
    studio.forgery = forgery;
    assert.deepEqual(await trip("carol"), { state: STATE, error: `the provider's ID token has the wrong ${wrong}` });
  }
  studio.forgery = { claims: { email: "robert" } };
  assert.equal((await trip("carol")).new, "1", "a token that is only signed again passes");
  studio.forgery = undefined;
});

test("a provider's answer counts once, and only in the browser that asked", async () => {
  const [asker, victim] = [new Browser("mallory"), new Browser("dave")];
  const answer = await upToCallback(asker);
  assert.equal((await fetch(answer, { redirect: "manual" })).status, 400);
  await upToCallback(victim);
  assert.match(outcomeAt(await victim.visit(answer)).error, /not begun in this browser/);

  const [own, stolen] = [new URL(await upToCallback(victim)), new URL(await upToCallback(new Browser("robert")))];
  own.searchParams.set("code", stolen.searchParams.get("code"));
  assert.match(outcomeAt(await victim.visit(own.href)).error, /refused the code/);

  assert.ok(outcomeAt(await asker.visit(answer)).ticket);
  assert.equal(await asker.visit(answer), answer);
  assert.equal((await fetch(`${startOf("studio")}&port=host`, { redirect: "manual" })).status, 400);
});

test("a provider may rotate its key", async () => {
  assert.ok((await trip("erin")).ticket);
  studio.open(["studio", "mistyped"].map(callbackOf));
  assert.ok((await trip("erin")).ticket);
});

test("a mistake in the settings is named, and the secret is never shown", async () => {
  assert.match((await trip("frank", "mistyped")).error, /refused the client's id or secret/);
  assert.match((await trip("frank", "unset")).error, /NO_SUCH_SECRET is not set/);
  assert.match((await trip("frank", "misnamed")).error, /another issuer/);
  assert.match((await trip("frank", "nowhere")).error, /no such way to sign in/);
  const log = JSON.stringify(await world.api("GET", "/api/log"));
  assert.ok(log.includes("a sign-in with mistyped has failed") && !log.includes(CLIENT.secret));
});

/** Plays from a computer of this name, by the game's address alone, and gives what was printed. */
async function play(computer, login, ...options) {
  const { play: address, fingerprint } = await world.dee("status");
  const env = { HOME: join(folder, computer), USER: "nobody" };
  const client = spawn(DEE, ["play", address, "--fingerprint", fingerprint, "--text", ...options], { env });
  let printed = "";
  for (const stream of [client.stdout, client.stderr]) {
    stream.on("data", (text) => {
      printed += text;
    });
  }
  client.stdin.end();
  const ended = once(client, "close");
  if (login) await new Browser(login).visit(await until(async () => /http:\S+(?=\n)/.exec(printed)?.[0]));
  await ended;
  return printed;
}

test("a native client signs in through the browser, and links a guest's account", async () => {
  const signIn = ["--sign-in", "studio"];
  assert.match(await play("desk", "grace", ...signIn, "--name", "gracie"), /You are gracie/);
  assert.match(await play("laptop", "grace", ...signIn), /You are gracie/);
  assert.match(await play("laptop", null, "--name", "gracie"), /sign in with your provider/);

  assert.match(await play("desk", null, "--name", "heidi"), /You are heidi/);
  assert.match(await play("laptop", "heidi", ...signIn, "--name", "heidi", "--link"), /token is not for/);
  assert.match(await play("desk", "heidi", ...signIn, "--name", "heidi", "--link"), /You are heidi/);
  assert.match(await play("laptop", "heidi", ...signIn), /You are heidi/);
});
