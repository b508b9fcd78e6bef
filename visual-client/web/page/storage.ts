// What the page keeps between visits. A browser may forbid storage or have no room, and play then goes on without it.

type Area = "localStorage" | "sessionStorage";

/** One JSON value. `sessionStorage` lasts as long as the tab, and `localStorage` is shared by all tabs. */
export class Stored {
  readonly #area: Area;
  readonly #key: string;

  constructor(area: Area, name: string) {
    this.#area = area;
    // A proxy may serve several worlds from one origin.
    this.#key = `dee:${new URL(".", location.href).pathname}:${name}`;
  }

  read(): unknown {
    try {
      return JSON.parse(window[this.#area].getItem(this.#key) ?? "null");
    } catch {
      return null;
    }
  }

  /** Says whether the value was kept. */
  write(value: unknown): boolean {
    try {
      window[this.#area].setItem(this.#key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }
}
