// The plain screens that say why the game cannot be played just now. They need neither WebAssembly nor WebGL.

import { render } from "preact";
import { elements } from "./elements.js";
import { tr } from "./language.js";

export interface Message {
  heading: string;
  text: string;
  /** The technical cause. */
  detail?: string | undefined;
  /** The label of a field for a new password, which the choices are given. */
  password?: string;
  /** The ways on, by their buttons' labels. The first is the usual one. */
  choices: Record<string, (password: string) => void>;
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
  if (shown?.heading !== before?.heading)
    [...elements.message.querySelectorAll<HTMLElement>(".message, input")].at(-1)?.focus();
}

export const isMessageShown = () => shown !== undefined;

function MessageScreen({ message }: { message: Message }) {
  const typed = () => elements.message.querySelector("input")?.value ?? "";
  const [usual] = Object.values(message.choices);
  return (
    <div class="cover">
      <div class="message" role="alertdialog" aria-labelledby="heading" aria-describedby="text" tabIndex={-1}>
        <h1 id="heading">{message.heading}</h1>
        <p id="text">{message.text}</p>
        {message.detail && <p class="detail">{sentence(message.detail)}</p>}
        {message.password && (
          <input
            type="password"
            autocomplete="new-password"
            aria-label={message.password}
            placeholder={message.password}
            onKeyDown={(event) => event.key === "Enter" && usual?.(typed())}
          />
        )}
        <div class="choices">
          {Object.entries(message.choices).map(([label, choose]) => (
            <button type="button" key={label} onClick={() => choose(typed())}>
              {label}
            </button>
          ))}
        </div>
      </div>
    </div>
  );
}

function sentence(clause: string): string {
  return tr(clause)
    .replace(/^./u, (first) => first.toUpperCase())
    .replace(/(?<!\p{Sentence_Terminal})$/u, ".");
}

export const describe = (error: unknown) => (error instanceof Error ? error.message : String(error));

const reload = () => ({ [tr("Reload")]: () => location.reload() });

// The first four are shown when the wasm, and so the catalogue, cannot be used.

export const NO_WEBASSEMBLY: Message = {
  heading: "This browser cannot run the game",
  text: "The game needs WebAssembly. Update the browser, or turn off its strictest security mode for this site.",
  choices: reload(),
};

export const NO_WEBGL: Message = {
  heading: "This browser cannot draw the game",
  text: "The game needs WebGL 2. Turn on graphics acceleration in the browser's settings, or try another browser.",
  choices: reload(),
};

export const notLoaded = (error: unknown): Message => ({
  heading: "The game could not be loaded",
  text: "Check your connection, and reload the page.",
  detail: describe(error),
  choices: reload(),
});

export const crashed = (error: unknown): Message => ({
  heading: "The game has stopped",
  text: "Something went wrong in this page. Reload it to carry on where you were.",
  detail: describe(error),
  choices: reload(),
});

export const contextLost = (): Message => ({
  heading: tr("The picture has been lost"),
  text: tr(
    "The browser has taken back its graphics. You are still in the world, and the picture should return shortly.",
  ),
  choices: reload(),
});

export const outdated = (): Message => ({
  heading: tr("The game has been updated"),
  text: tr("This page does not match the server, and reloading has not helped yet. Try again in a moment."),
  choices: reload(),
});

export const unreachable = (detail: string | undefined, cancel: () => void): Message => ({
  heading: tr("The world cannot be reached"),
  text: tr(
    "Its server may be down or full, or you may be offline. This page keeps trying, and will let you in when it can.",
  ),
  detail,
  choices: { [tr("Cancel")]: cancel },
});

export const tokenRefused = (reason: string, retry: () => void, signIn: () => void): Message => ({
  heading: tr("You could not be let in"),
  text: sentence(reason),
  choices: { [tr("Sign in")]: signIn, [tr("Try again")]: retry },
});

export const disconnected = (reason: string, rejoin: () => void, signOut: () => void): Message => ({
  heading: tr("You have been disconnected"),
  text: sentence(reason),
  choices: { [tr("Join again")]: rejoin, [tr("Sign out")]: signOut },
});

export const newPassword = (
  detail: string | undefined,
  save: (password: string) => void,
  cancel: () => void,
): Message => ({
  heading: tr("Choose a new password"),
  text: tr("It has at least 8 characters. This link works once."),
  detail,
  password: tr("New password"),
  choices: { [tr("Save")]: save, [tr("Cancel")]: cancel },
});

export const linked = (carryOn: () => void): Message => ({
  heading: tr("Your accounts are linked"),
  text: tr("From now on you can sign in with either."),
  choices: { [tr("Continue")]: carryOn },
});

export const notLinked = (reason: string, carryOn: () => void): Message => ({
  heading: tr("Your accounts could not be linked"),
  text: sentence(reason),
  choices: { [tr("Continue")]: carryOn },
});
