// Fetches the title screen and its assets, which anyone may have before signing in.

import type { Player } from "./generated/player.js";

/** After this the form is shown without the game's theme, which follows when it comes. */
const MAX_WAIT_MS = 3000;

async function fetchBytes(path: string): Promise<Uint8Array | undefined> {
  const read = async (response: Response) => (response.ok ? new Uint8Array(await response.arrayBuffer()) : undefined);
  return fetch(path)
    .then(read)
    .catch(() => undefined);
}

export class Title {
  readonly #player: Player;
  readonly #assetsInFlight = new Set<string>();
  #latest: string | undefined;

  constructor(player: Player) {
    this.#player = player;
  }

  /** Fetches it afresh. It resolves once the player has it, or that has failed or is slow. */
  load(): Promise<unknown> {
    const path = this.#path();
    this.#latest = path;
    const loaded = fetchBytes(path).then((bytes) => bytes && this.#latest === path && this.#player.setTitle(bytes));
    return Promise.race([loaded, new Promise((resolve) => setTimeout(resolve, MAX_WAIT_MS))]);
  }

  /** Loads it again if it has been loaded in another language than the player's. */
  followLocale(): void {
    if (this.#latest !== undefined && this.#latest !== this.#path()) void this.load();
  }

  async fetchAsset(name: string): Promise<void> {
    if (this.#assetsInFlight.has(name)) return;
    this.#assetsInFlight.add(name);
    const bytes = await fetchBytes(`title/assets/${name.split("/").map(encodeURIComponent).join("/")}`);
    this.#assetsInFlight.delete(name);
    this.#player.titleAssetArrived(name, bytes);
  }

  #path(): string {
    const locale = this.#player.locale();
    return locale === undefined ? "title" : `title?${new URLSearchParams({ locale })}`;
  }
}
