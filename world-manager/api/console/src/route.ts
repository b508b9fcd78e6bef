// The parts of the address after `#/`, such as the view and an entity's id.

import { useLayoutEffect, useState } from "preact/hooks";
import type { Root } from "./resources";

export interface ViewProps {
  root: Root;
  /** What follows the view's name in the address. */
  route: string[];
}

function read(): string[] {
  try {
    return location.hash.slice(2).split("/").map(decodeURIComponent);
  } catch {
    return [];
  }
}

export function useRoute(): string[] {
  const [route, setRoute] = useState(read);
  useLayoutEffect(() => {
    const follow = () => setRoute(read());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}

export function routeTo(...parts: (string | number)[]): string {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}
