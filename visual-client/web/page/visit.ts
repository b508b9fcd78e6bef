// Getting into the world and out of it: the connection's life, and what the player is told of it.

import { Connection, type Credential, type TransportName } from "../sdk/src/connection.js";
import { nameToResume, remember, signOut, tokenOf } from "./accounts.js";
import { elements } from "./elements.js";
import { Core, type Player } from "./generated/player.js";
import { describe, disconnected, OUTDATED, showMessage, tokenRefused, unreachable } from "./messages.js";
import { reloadForUpgrade } from "./upgrade.js";

interface Attempt {
  connection: Connection;
  name: string;
  kind: Credential["kind"];
  isAdmitted: boolean;
}

/** The connection refuses a name that is no transport's. */
const forcedTransport = () =>
  (new URLSearchParams(location.search).get("transport") || undefined) as TransportName | undefined;

export class Visit {
  readonly #player: Player;
  readonly #onChange: () => void;
  #attempt: Attempt | undefined;

  /** Joins at once if it knows as whom. `onChange` is called when the player has entered or left the world. */
  constructor(player: Player, onChange: () => void) {
    this.#player = player;
    this.#onChange = onChange;
    const name = nameToResume();
    if (name === undefined) this.#showForm("");
    else this.#resume(name);
  }

  /** The connection, from when the player is admitted until the visit ends. */
  get connection(): Connection | undefined {
    return this.#attempt?.isAdmitted ? this.#attempt.connection : undefined;
  }

  /** Whether an attempt to join has yet to succeed or fail. */
  get isJoining(): boolean {
    return this.#attempt?.isAdmitted === false;
  }

  join(name: string, credential: Credential): void {
    this.#hangUp();
    // The connection reports from within its own calls, and is not closed until they have returned.
    const onChange = () => queueMicrotask(() => this.#follow());
    const onOutdated = () => this.#upgrade();
    const [url, build, transport] = [location.href, elements.build.content, forcedTransport()];
    try {
      const connection = new Connection(Core, { url, name, credential, build, transport, onChange, onOutdated });
      this.#attempt = { connection, name, kind: credential.kind, isAdmitted: false };
    } catch (error) {
      this.#showForm(name);
      this.#player.showRefusal(describe(error));
    }
  }

  cancel(): void {
    elements.loading.hidden = true;
    this.#hangUp();
  }

  keepToken(token: string): void {
    if (this.#attempt) remember(this.#attempt.name, token);
  }

  #resume(name: string): void {
    const token = tokenOf(name);
    this.#player.resetForm(location.host, name, true);
    elements.loading.hidden = false;
    this.join(name, token === undefined ? { kind: "guest" } : { kind: "token", token });
  }

  #follow(): void {
    const attempt = this.#attempt;
    if (!attempt) return;
    const { connection, name } = attempt;
    if (connection.state === "ended") {
      this.#end(attempt, connection.endReason ?? "");
    } else if (connection.state === "connecting") {
      const cancel = () => this.#showForm(name);
      if (connection.lastError !== undefined) showMessage("connection", unreachable(connection.lastError, cancel));
    } else if (!attempt.isAdmitted) {
      attempt.isAdmitted = true;
      remember(name);
      showMessage("connection", undefined);
      elements.loading.hidden = true;
      this.#player.enterWorld(attempt.kind === "signUp");
      this.#onChange();
    }
  }

  #end({ name, kind, isAdmitted }: Attempt, reason: string): void {
    const rejoin = () => this.#resume(name);
    const leave = () => {
      signOut(name);
      this.#showForm(name);
    };
    const signIn = () => {
      leave();
      this.#player.askForPassword();
    };
    this.#hangUp();
    if (isAdmitted && reason === "") {
      leave();
    } else if (isAdmitted) {
      // It never joins again by itself, or two tabs would take the account from each other for ever.
      showMessage("connection", disconnected(reason, rejoin, leave));
    } else if (kind === "token") {
      // The token may still be good, as when the world is full.
      showMessage("connection", tokenRefused(reason, rejoin, signIn));
    } else {
      elements.loading.hidden = true;
      this.#player.showRefusal(reason);
    }
    this.#onChange();
  }

  #upgrade(): void {
    this.#hangUp();
    elements.loading.hidden = false;
    if (!reloadForUpgrade()) showMessage("page", OUTDATED);
  }

  #showForm(name: string): void {
    this.#hangUp();
    elements.loading.hidden = true;
    this.#player.resetForm(location.host, name, false);
  }

  #hangUp(): void {
    this.#attempt?.connection.close();
    this.#attempt = undefined;
    showMessage("connection", undefined);
  }
}
