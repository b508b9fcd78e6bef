// What the page asks of the players' HTTP API: passwords, and the round trip to an OpenID Connect provider.

import { guestToken } from "../sdk/src/credential.js";
import { toHex } from "../sdk/src/hex.js";
import { tokenOf } from "./accounts.js";
import { Stored } from "./storage.js";

const STATE_BYTES = 16;

/** The round trip that this tab has begun. */
const trip = new Stored("sessionStorage", "sign-in");

/** What the address's fragment has brought the page. */
export type Arrival =
  | { kind: "reset"; code: string }
  | { kind: "signIn"; ticket: string; name: string; isNew: boolean }
  | { kind: "link"; ticket: string; name: string }
  /** `name` is the account that the provider was to be linked to. */
  | { kind: "failure"; reason: string; name: string | undefined };

/** Leaves the page. The provider then signs the player in or, given an account's name, is linked to that. */
export function goToProvider(provider: string, linkTo?: string): void {
  const state = toHex(crypto.getRandomValues(new Uint8Array(STATE_BYTES)));
  trip.write({ state, linkTo });
  location.assign(`sign-in/${encodeURIComponent(provider)}?state=${state}`);
}

/** Reads the fragment and removes it. A ticket counts only if this tab asked for it, so no link can plant one. */
export function takeArrival(): Arrival | undefined {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const [code, ticket, name] = [fragment.get("reset"), fragment.get("ticket"), fragment.get("name") ?? ""];
  if (code === null && !fragment.has("state")) return undefined;
  history.replaceState(null, "", location.pathname + location.search);
  if (code !== null) return { kind: "reset", code };

  const { state, linkTo } = Object(trip.read()) as { state?: string; linkTo?: string };
  if (state !== fragment.get("state")) return undefined;
  trip.write(null);
  if (ticket === null) return { kind: "failure", reason: fragment.get("error") ?? "", name: linkTo };
  return linkTo ? { kind: "link", ticket, name: linkTo } : { kind: "signIn", ticket, name, isNew: fragment.has("new") };
}

/** Throws the server's reason if it refuses. */
async function post(path: string, body: object): Promise<{ name: string; token: string }> {
  const headers = { "content-type": "application/json" };
  const response = await fetch(`api/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(reply.detail ?? `the server answers with the status ${response.status}`);
  return reply;
}

const proofOf = (name: string) => tokenOf(name) ?? guestToken(new URL(location.href));

export const link = (name: string, ticket: string) => post("links", { name, token: proofOf(name), ticket });

export const resetPassword = (code: string, password: string) => post("password-resets", { code, password });

/** An account that has no password yet is given one, on the strength of its token. */
export function changePassword(name: string, old: string, password: string): Promise<unknown> {
  return old === ""
    ? post("accounts", { name, password, token: proofOf(name) })
    : post("passwords", { name, password: old, new_password: password });
}
