// Signing out. The page stops using a token at once, and keeps asking the world to end it until the world has.

import { type Problem, ROOT, request, token } from "./api";
import { notify } from "./notices";
import { Store } from "./store";

const STORAGE_KEY = "dee-signing-out";
const RETRY_MS = 2000;

/** The tokens that have yet to be ended. They outlast a reload of the page. */
export const signingOut = new Store<string[]>(JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "[]"));
signingOut.subscribe(() => sessionStorage.setItem(STORAGE_KEY, JSON.stringify(signingOut.value)));
/** Why the last attempt failed. */
export const signOutProblem = new Store<string | undefined>(undefined);

async function end(bearer: string): Promise<void> {
  const read = async () => {};
  try {
    // The root is asked first because it fails soonest when the world is frozen.
    await request({ method: "GET", href: ROOT, bearer, read });
    await request({ method: "DELETE", href: "/api/sessions/current", bearer, read });
  } catch (error) {
    if ((error as Problem).status !== 401) {
      signOutProblem.value = (error as Problem).message;
      setTimeout(end, RETRY_MS, bearer);
      return;
    }
  }
  notify("You have signed out.", "good");
  signOutProblem.value = undefined;
  signingOut.value = signingOut.value.filter((other) => other !== bearer);
}

export function signOut(): void {
  const bearer = token.value;
  if (bearer === null) return;
  signingOut.value = [...signingOut.value, bearer];
  token.value = null;
  end(bearer);
}

function takeTokenFromLink(): void {
  const linked = new URLSearchParams(location.hash.slice(1)).get("token");
  if (linked === null) return;
  history.replaceState(null, "", location.pathname);
  takeToken(linked);
}

/** Signs in with a token that was pasted or linked, without what a header cannot hold. */
export function takeToken(text: string): void {
  token.value = text.replace(/[^!-~]/g, "") || null;
}

export function resumeSession(): void {
  takeTokenFromLink();
  addEventListener("hashchange", takeTokenFromLink);
  for (const bearer of signingOut.value) end(bearer);
  addEventListener("beforeunload", (event) => signingOut.value.length > 0 && event.preventDefault());
}
