// Reloading the page when the server has another build of it.

import { Stored } from "./storage.js";

/** A stale proxy, or gateways with different builds, could otherwise reload the page without end. */
const MAX_RELOADS = 2;
const RELOAD_WINDOW_MS = 5 * 60_000;

const reloadTimes = new Stored("sessionStorage", "reloads");

/** Reloads, unless that has not helped lately or cannot be counted. Says whether it did. */
export function reloadForUpgrade(): boolean {
  const [stored, now] = [reloadTimes.read(), Date.now()];
  const recent = Array.isArray(stored) ? stored.filter((time) => now - time < RELOAD_WINDOW_MS) : [];
  const mayReload = recent.length < MAX_RELOADS && reloadTimes.write([...recent, now]);
  if (mayReload) location.reload();
  return mayReload;
}
