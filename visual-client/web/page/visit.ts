// Getting into the world and out of it: the connection's life, and what the player is told of it.

import { Connection, type Credential, type TransportName } from "../sdk/src/connection.js";
import { nameToResume, remember, signOut, tokenOf } from "./accounts.js";
import { elements } from "./elements.js";
import { type AccountRequest, Core, type Player } from "./generated/player.js";
import {
  describe,
  disconnected,
  linked,
  newPassword,
  notLinked,
  outdated,
  showMessage,
  tokenRefused,
  unreachable,
} from "./messages.js";
import { type Arrival, changePassword, goToProvider, link, resetPassword, takeArrival } from "./sign-in.js";
import type { Title } from "./title.js";
import { reloadForUpgrade } from "./upgrade.js";

interface Attempt {
  connection: Connection;
  name: string;
  kind: Credential["kind"];
  isAdmitted: boolean;
  isQueued: boolean;
}

/** The connection refuses a name that is no transport's. */
const forcedTransport = () =>
  (new URLSearchParams(location.search).get("transport") || undefined) as TransportName | undefined;

export class Visit {
  readonly #player: Player;
  readonly #title: Title;
  readonly #onChange: () => void;
  #attempt: Attempt | undefined;
  /** The ticket of a player who is new from a provider, and is choosing a name. */
  #newTicket: string | undefined;
  /** Changing it disconnects the player, who is told of it once back in the world. */
  #hasChangedPassword = false;

  /** Joins at once if it knows as whom. `onChange` is called when the player has entered or left the world. */
  constructor(player: Player, title: Title, onChange: () => void) {
    this.#player = player;
    this.#title = title;
    this.#onChange = onChange;
    const [arrival, name] = [takeArrival(), nameToResume()];
    if (arrival === undefined && name !== undefined) this.#resume(name);
    else void this.#showForm("").then(() => arrival && this.#arrive(arrival));
    // A link that differs from the open page only in its fragment does not load it again.
    addEventListener("hashchange", () => location.hash.startsWith("#reset=") && location.reload());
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
    const isNew = credential.kind === "token" && credential.token === this.#newTicket;
    try {
      const locale = this.#player.locale();
      const connection = new Connection(Core, {
        url,
        name,
        credential,
        locale,
        build,
        transport,
        onChange,
        onOutdated,
      });
      this.#attempt = {
        connection,
        name,
        kind: isNew ? "signUp" : credential.kind,
        isAdmitted: false,
        isQueued: false,
      };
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

  /** Does what the player has asked of their account, from within the world. */
  async serve(request: AccountRequest): Promise<void> {
    const name = this.#attempt?.name;
    if (name === undefined) return;
    if (request.kind === "linkProvider") return goToProvider(request.name, name);
    try {
      await changePassword(name, request.old, request.new);
    } catch (error) {
      return this.#player.accountAnswered(describe(error));
    }
    this.#hasChangedPassword = true;
    this.#resume(name, { kind: "password", password: request.new });
  }

  #arrive(arrival: Arrival): void {
    if (arrival.kind === "reset") {
      this.#offerReset(arrival.code);
      return;
    }
    const carryOn = () => this.#resume(arrival.name ?? "");
    if (arrival.kind === "link") {
      link(arrival.name, arrival.ticket).then(
        () => showMessage("connection", linked(carryOn)),
        (error) => showMessage("connection", notLinked(describe(error), carryOn)),
      );
    } else if (arrival.kind === "failure") {
      if (arrival.name === undefined) this.#player.showRefusal(arrival.reason);
      else showMessage("connection", notLinked(arrival.reason, carryOn));
    } else if (arrival.isNew) {
      this.#newTicket = arrival.ticket;
      this.#player.askForName(arrival.name, arrival.ticket);
    } else {
      this.#resume(arrival.name, { kind: "token", token: arrival.ticket });
    }
  }

  #offerReset(code: string, refusal?: string): void {
    const save = (password: string) =>
      resetPassword(code, password).then(
        ({ name, token }) => {
          remember(name, token);
          this.#resume(name);
        },
        (error) => this.#offerReset(code, describe(error)),
      );
    showMessage(
      "connection",
      newPassword(refusal, save, () => this.#hangUp()),
    );
  }

  #resume(name: string, given?: Credential): void {
    const token = tokenOf(name);
    this.#player.resetForm(location.host, name, true);
    elements.loading.hidden = false;
    this.join(name, given ?? (token === undefined ? { kind: "guest" } : { kind: "token", token }));
  }

  #follow(): void {
    const attempt = this.#attempt;
    if (!attempt) return;
    const { connection, name } = attempt;
    if (connection.state === "ended") {
      this.#end(attempt, connection.endReason ?? "");
    } else if (connection.state === "connecting") {
      const cancel = () => this.#showForm(name);
      const { queuePlace, lastError } = connection;
      this.#player.setQueuePlace(queuePlace);
      if (queuePlace === undefined) {
        if (lastError !== undefined) showMessage("connection", unreachable(lastError, cancel));
        return;
      }
      showMessage("connection", undefined);
      if (!attempt.isQueued) void this.#uncoverTitle();
      attempt.isQueued = true;
    } else if (!attempt.isAdmitted) {
      attempt.isAdmitted = true;
      remember(name);
      showMessage("connection", undefined);
      elements.loading.hidden = true;
      this.#player.enterWorld(attempt.kind === "signUp");
      if (this.#hasChangedPassword) this.#player.accountAnswered(undefined);
      this.#hasChangedPassword = false;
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
      void this.#uncoverTitle();
      this.#player.showRefusal(reason);
    }
    this.#onChange();
  }

  #upgrade(): void {
    this.#hangUp();
    elements.loading.hidden = false;
    if (!reloadForUpgrade()) showMessage("page", outdated());
  }

  #showForm(name: string): Promise<void> {
    this.#hangUp();
    this.#player.resetForm(location.host, name, false);
    return this.#uncoverTitle();
  }

  /** A player who goes straight in never sees the title screen, and so does not wait for it. */
  async #uncoverTitle(): Promise<void> {
    await this.#title.load();
    elements.loading.hidden = true;
  }

  #hangUp(): void {
    this.#attempt?.connection.close();
    this.#attempt = undefined;
    showMessage("connection", undefined);
  }
}
