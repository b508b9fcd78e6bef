// The page's own lines in the player's language. The game's catalogue has them, and the wasm has that.

let lookUp = (line: string) => line;

export function translateWith(translate: (line: string) => string): void {
  lookUp = translate;
}

/** `dee locales` finds the lines by this name, so pass it a literal. */
export const tr = (line: string) => lookUp(line);
