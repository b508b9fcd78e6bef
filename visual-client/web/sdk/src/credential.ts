import type { Core } from "../generated/sdk.js";
import { toHex } from "./hex.js";

/** How a player proves who they are. */
export type Credential =
  /** No password. The first visit ties the name to `guestToken`, which by default is made and kept for you. */
  | { kind: "guest"; guestToken?: string }
  /** Gives this password to a new name, or to a guest of your own. */
  | { kind: "signUp"; password: string; guestToken?: string }
  | { kind: "password"; password: string }
  /** A token from an earlier sign-in, or from `dee token`. */
  | { kind: "token"; token: string };

const GUEST_TOKEN_BYTES = 32;
/** The tokens that could not be stored, by storage key. They last as long as the page or the process. */
const unstoredTokens = new Map<string, string>();

/**
 * This browser's guest token for one server, which is sent to no other. It is stored before it is first sent, so a
 * visit whose reply is lost cannot lock its player out.
 */
export function guestToken(page: URL): string {
  const key = `dee.guest-token.${new URL(".", page)}`;
  const fresh = unstoredTokens.get(key) ?? toHex(crypto.getRandomValues(new Uint8Array(GUEST_TOKEN_BYTES)));
  try {
    const stored = localStorage.getItem(key);
    if (stored) return stored;
    localStorage.setItem(key, fresh);
  } catch {
    unstoredTokens.set(key, fresh);
  }
  return fresh;
}

export function useCredential(core: Core, credential: Credential, page: URL): void {
  const text = (value: unknown, name: string) => {
    if (typeof value === "string") return value;
    throw new TypeError(`a credential of the kind "${credential.kind}" needs a string as its ${name}`);
  };
  const ownToken = (given: string | undefined) => text(given ?? guestToken(page), "guestToken");
  switch (credential.kind) {
    case "guest":
      core.useGuestToken(ownToken(credential.guestToken));
      break;
    case "signUp":
      core.useNewPassword(text(credential.password, "password"), ownToken(credential.guestToken));
      break;
    case "password":
      core.usePassword(text(credential.password, "password"));
      break;
    case "token":
      core.useToken(text(credential.token, "token"));
      break;
    default:
      throw new TypeError('a credential\'s kind is "guest", "signUp", "password" or "token"');
  }
}
