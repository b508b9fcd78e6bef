// A real OpenID Connect provider on loopback, for these tests and the browser client's. Its sign-in page takes any
// login and password. A test may forge its ID tokens, or rotate its key.

import { generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

export const CLIENT = { id: "the-game", secret: "s3cret/of+the:game" };

export const newKey = () => generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;

function forged(token, { claims, header, key }) {
  const edit = (part, changes) => JSON.stringify({ ...JSON.parse(Buffer.from(part, "base64url")), ...changes });
  const [head, body] = token.split(".");
  const signed = [edit(head, header), edit(body, claims)].map((it) => Buffer.from(it).toString("base64url")).join(".");
  return `${signed}.${header?.alg === "none" ? "" : sign("sha256", Buffer.from(signed), key).toString("base64url")}`;
}

/** It answers once `open` has been given the addresses that it may send a browser back to. */
export async function startProvider() {
  let handler;
  const server = createServer((...exchange) => handler(...exchange)).listen(0, "127.0.0.1");
  await once(server, "listening");
  const provider = {
    issuer: `http://127.0.0.1:${server.address().port}`,
    /** The `claims`, `header` and `key` to change in ID tokens from now on. */
    forgery: undefined,
    /** Each call makes a new signing key. */
    open(redirects) {
      const key = newKey();
      const real = new Provider(provider.issuer, {
        clients: [{ client_id: CLIENT.id, client_secret: CLIENT.secret, redirect_uris: redirects }],
        jwks: { keys: [{ ...key.export({ format: "jwk" }), kid: randomUUID() }] },
        cookies: { keys: [randomUUID()] },
        pkce: { required: () => true },
        ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
        findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
      });
      real.use(async (context, next) => {
        await next();
        if (context.body?.id_token && provider.forgery) {
          context.body.id_token = forged(context.body.id_token, { key, ...provider.forgery });
        }
        // Its own pages would fetch a font from the internet.
        if (typeof context.body === "string") context.body = context.body.replace(/@import url\(.*?\);/, "");
      });
      handler = real.callback();
    },
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
  return provider;
}
