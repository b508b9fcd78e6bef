// The plain screens that say why the game cannot be played just now. They need neither WebAssembly nor WebGL.

import { render } from "preact";
import { elements } from "./elements.js";

export interface Message {
  heading: string;
  text: string;
  /** The technical cause. */
  detail?: string | undefined;
  /** The ways on, by their buttons' labels. The first is the usual one. */
  choices: Record<string, () => void>;
}

/** A message is shown only while there is none from an earlier source. */
const SOURCES = ["page", "connection", "graphics"] as const;
type Source = (typeof SOURCES)[number];

const raised = new Map<Source, Message>();
let shown: Message | undefined;

export function showMessage(source: Source, message: Message | undefined): void {
  if (message) raised.set(source, message);
  else raised.delete(source);
  const before = shown;
  shown = SOURCES.map((it) => raised.get(it)).find(Boolean);
  elements.stage.inert = elements.loading.inert = shown !== undefined;
  render(shown && <MessageScreen message={shown} />, elements.message);
  // The focus is not on a button, since the player may be in the middle of pressing Space or Enter.
  if (shown?.heading !== before?.heading) elements.message.querySelector<HTMLElement>(".message")?.focus();
}

export const isMessageShown = () => shown !== undefined;

function MessageScreen({ message }: { message: Message }) {
  return (
    <div class="cover">
      <div class="message" role="alertdialog" aria-labelledby="heading" aria-describedby="text" tabIndex={-1}>
        <h1 id="heading">{message.heading}</h1>
        <p id="text">{message.text}</p>
        {message.detail && <p class="detail">{sentence(message.detail)}</p>}
        <div class="choices">
          {Object.entries(message.choices).map(([label, choose]) => (
            <button type="button" key={label} onClick={choose}>
              {label}
            </button>
          ))}
        </div>
      </div>
    </div>
  );
}

function sentence(clause: string): string {
  return clause.replace(/^./u, (first) => first.toUpperCase()).replace(/(?<![.!?])$/, ".");
}

export const describe = (error: unknown) => (error instanceof Error ? error.message : String(error));

const RELOAD = { Reload: () => location.reload() };

export const NO_WEBASSEMBLY: Message = {
  heading: "This browser cannot run the game",
  text: "The game needs WebAssembly. Update the browser, or turn off its strictest security mode for this site.",
  choices: RELOAD,
};

export const NO_WEBGL: Message = {
  heading: "This browser cannot draw the game",
  text: "The game needs WebGL 2. Turn on graphics acceleration in the browser's settings, or try another browser.",
  choices: RELOAD,
};

export const CONTEXT_LOST: Message = {
  heading: "The picture has been lost",
  text: "The browser has taken back its graphics. You are still in the world, and the picture should return shortly.",
  choices: RELOAD,
};

export const OUTDATED: Message = {
  heading: "The game has been updated",
  text: "This page does not match the server, and reloading has not helped yet. Try again in a moment.",
  choices: RELOAD,
};

export const notLoaded = (error: unknown): Message => ({
  heading: "The game could not be loaded",
  text: "Check your connection, and reload the page.",
  detail: describe(error),
  choices: RELOAD,
});

export const crashed = (error: unknown): Message => ({
  heading: "The game has stopped",
  text: "Something went wrong in this page. Reload it to carry on where you were.",
  detail: describe(error),
  choices: RELOAD,
});

export const unreachable = (detail: string | undefined, cancel: () => void): Message => ({
  heading: "The world cannot be reached",
  text: "Its server may be down or full, or you may be offline. This page keeps trying, and will let you in when it can.",
  detail,
  choices: { Cancel: cancel },
});

export const tokenRefused = (reason: string, retry: () => void, signIn: () => void): Message => ({
  heading: "You could not be let in",
  text: sentence(reason),
  choices: { "Sign in": signIn, "Try again": retry },
});

export const disconnected = (reason: string, rejoin: () => void, signOut: () => void): Message => ({
  heading: "You have been disconnected",
  text: sentence(reason),
  choices: { "Join again": rejoin, "Sign out": signOut },
});
