// Numbers, times and values as people read them.

import type { Json } from "./resources";

export function number(value: number, digits = 2): string {
  return value.toLocaleString("en", { maximumFractionDigits: digits }).replace(/^-0$/, "0");
}

export function bytes(count: number): string {
  if (count >= 1e6) return `${number(count / 1e6, 1)} MB`;
  return count >= 1e3 ? `${number(count / 1e3, 1)} kB` : `${number(count, 0)} B`;
}

export function time(seconds: number): string {
  const date = new Date(seconds * 1000);
  const clock = date.toLocaleTimeString("en-GB");
  return date.toDateString() === new Date().toDateString() ? clock : `${date.toLocaleDateString()} ${clock}`;
}

export function ago(seconds: number): string {
  if (seconds < 120) return `${Math.round(seconds)} s ago`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min ago` : `${Math.round(seconds / 3600)} h ago`;
}

/** A count with its noun, given in the singular. */
export function count(many: number, noun: string): string {
  return `${number(many)} ${many === 1 ? noun : `${noun.replace(/y$/, "ie")}s`}`;
}

/** One of the server's reasons, which have no capital or full stop. A name that begins one keeps its case. */
export function sentence(reason: string): string {
  const begun = reason.replace(/^(the|there|this|that|an?|no|only) /, (word) => word[0]?.toUpperCase() + word.slice(1));
  return /[.?!]$/.test(begun) ? begun : `${begun}.`;
}

export function value(json: Json | undefined): string {
  if (json === null || json === undefined) return "nil";
  if (typeof json === "number") return number(json, 3);
  if (typeof json === "string") return json;
  if (Array.isArray(json) && json.every((item) => typeof item === "number")) {
    return json.map((item) => number(item).replaceAll(",", "")).join(", ");
  }
  const nested = (inner: Json) => (typeof inner === "object" && inner !== null ? `(${value(inner)})` : value(inner));
  if (Array.isArray(json)) return json.map(nested).join(", ");
  if (typeof json === "boolean") return String(json);
  return Object.entries(json)
    .map(([key, inner]) => `${key}: ${nested(inner)}`)
    .join(", ");
}

const PALETTE = ["#5aa9e6", "#f2c14e", "#5fcf9a", "#e57fb0", "#a78bfa", "#f0925b", "#63d2d6", "#c4d35a"];

export function color(index: number): string {
  return PALETTE[Math.max(index, 0) % PALETTE.length] as string;
}
