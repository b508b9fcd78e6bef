// Values as they are typed: the text for one, and the value of some text or the reason why it has none.

import type { Field, Json, Values } from "./resources";

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

export function fieldOf(name: string, type: Field["type"], more: Partial<Field> = {}): Field {
  const nothing = { default: null, min: null, max: null, one_of: [], required: false, tuned: false, inherited: false };
  return { name, type, ...nothing, ...more };
}

export function isNumber(field: Field): boolean {
  return field.type === "number" || field.type === "integer";
}

/** A number alone is shortened. One in a vector or a table is not, since it is sent back with any other's edit. */
export function textOf(field: Field, value: Json | undefined): string {
  if (value === null || value === undefined) return "";
  if (field.type === "entity") return String((value as Values).id ?? value);
  if (field.type === "vector" && Array.isArray(value)) return value.join(", ");
  if (typeof value === "number") return String(Number(Math.abs(value) < 1 ? value.toPrecision(6) : value.toFixed(6)));
  return typeof value === "object" || field.type === "table" ? JSON.stringify(value) : String(value);
}

export function numberOf(text: string): number | undefined {
  const plain = text.normalize("NFKC").trim().replace(/^−/, "-");
  return NUMBER.test(plain) && Number.isFinite(Number(plain)) ? Number(plain) : undefined;
}

/** Whether a browser would round this whole number on its way to the server. */
function isRounded(value: unknown): boolean {
  return Number.isInteger(value) && !Number.isSafeInteger(value);
}

function tableOf(text: string): Json | undefined {
  try {
    const table = JSON.parse(text);
    return typeof table === "object" && table !== null ? table : undefined;
  } catch {
    return undefined;
  }
}

function holdsRounded(json: Json): boolean {
  return typeof json === "object" && json !== null ? Object.values(json).some(holdsRounded) : isRounded(json);
}

const WANTED: Record<Field["type"], string> = {
  boolean: "true or false",
  number: "a number, such as 1.5",
  integer: "a whole number",
  string: "some text",
  vector: "three numbers, such as 0, 1.5, -2",
  table: 'a table in JSON, such as {"gold": 3} or [1, 2]',
  entity: "an entity's id, such as 12",
};

function valueOfType(type: Field["type"], text: string): Json | undefined {
  switch (type) {
    case "string":
      return text;
    case "boolean":
      return /^(true|false)$/i.test(text.trim()) ? text.trim().toLowerCase() === "true" : undefined;
    case "number":
      return numberOf(text);
    case "integer":
      return Number.isInteger(numberOf(text)) ? numberOf(text) : undefined;
    case "entity":
      return /^#?\d+$/.test(text.trim()) ? numberOf(text.replace("#", "")) : undefined;
    case "vector": {
      const bare = text.replace(/^\s*[[({]|[\])}]\s*$/g, "").trim();
      const axes = bare.split(bare.includes(",") ? "," : /\s+/).map(numberOf);
      return axes.length === 3 && axes.every((axis) => axis !== undefined) ? axes : undefined;
    }
    case "table":
      return tableOf(text);
  }
}

/** The value typed for a field; null if an optional one is empty. For anything else it throws an error that names it. */
export function parse(field: Field, text: string, name = field.name): Json {
  if (text.trim() === "") {
    if (field.required) throw new Error(`${name} needs ${WANTED[field.type]}; it cannot be empty.`);
    return null;
  }
  const value = valueOfType(field.type, text);
  if (value === undefined) throw new Error(`${name} needs ${WANTED[field.type]}, not “${text.trim()}”.`);
  if (["integer", "entity", "table"].includes(field.type) && holdsRounded(value)) {
    throw new Error(`${name} has a number too large for a browser to keep exactly; set it from the Lua prompt.`);
  }
  if (typeof value === "number" && field.min !== null && value < field.min) {
    throw new Error(`${name} must be at least ${field.min}.`);
  }
  if (typeof value === "number" && field.max !== null && value > field.max) {
    throw new Error(`${name} must be at most ${field.max}.`);
  }
  return value;
}

/** An edited vector, in which each axis that was not touched has its present value. */
export function withPresentAxes(edited: Json, began: Json | undefined, present: Json | undefined): Json {
  if (!Array.isArray(edited) || !Array.isArray(began) || !Array.isArray(present)) return edited;
  return edited.map((axis, index) => (axis === began[index] ? (present[index] ?? axis) : axis));
}
