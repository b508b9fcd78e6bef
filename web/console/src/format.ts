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

export function value(json: Json | undefined): string {
  if (json === null || json === undefined) return "nil";
  if (typeof json === "number") return number(json, 3);
  if (typeof json === "string") return json;
  if (Array.isArray(json) && json.every((item) => typeof item === "number")) {
    return json.map((item) => number(item).replaceAll(",", "")).join(", ");
  }
  return JSON.stringify(json, (_, inner) => (typeof inner === "number" ? Math.round(inner * 1000) / 1000 : inner));
}

const PALETTE = ["#5aa9e6", "#f2c14e", "#5fcf9a", "#e57fb0", "#a78bfa", "#f0925b", "#63d2d6", "#c4d35a"];

export function color(index: number): string {
  return PALETTE[Math.max(index, 0) % PALETTE.length] as string;
}
