// The API's replies, as far as the console reads them. /api/openapi.json describes them in full.

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
export type Values = Record<string, Json>;
export type Vector = [number, number, number];

export interface Field {
  name: string;
  type: "boolean" | "number" | "integer" | "string" | "vector" | "table" | "entity";
  default: Json;
  min: number | null;
  max: number | null;
  one_of: Json[];
  required: boolean;
  tuned: boolean;
  inherited: boolean;
}

export interface Form {
  name: string;
  title: string;
  method: string;
  href: string;
  fields: Field[];
  values: Values;
}

export interface Linked {
  links: Record<string, string | undefined>;
  forms: Form[];
}

export interface List<T> extends Linked {
  items: (T & Linked)[];
}

export interface Root extends Linked {
  title: string;
  content_version: number;
  caller: { name: string; role: string } | null;
}

export interface Mistake {
  file: string;
  line: number;
  message: string;
}

export interface Timing {
  count: number;
  seconds: number;
}

export interface Node {
  name: string;
  role: string;
  pid: number;
  answering: boolean;
  ready: boolean;
  draining: boolean;
  overloaded: boolean;
  load: number;
  zones: number;
  bodies: number;
  awake: number;
  players: number;
  queued: number;
  creatures: number;
  script_errors: number;
  ticks: Timing;
  commits: Timing;
}

export interface LostNode {
  name: string;
  role: string;
  pid: number;
  drained: boolean;
  seconds_ago: number;
}

export interface Zone {
  name: string;
  world: string;
  x: number;
  z: number;
  node: string;
  work: number;
}

export interface World {
  name: string;
  template: boolean;
  zone_size: number;
  spawn: Vector;
}

export interface Mark {
  id: number;
  name: string | null;
  type: string;
  position: Vector;
  yaw: number;
  avatar: boolean;
  asleep: boolean;
}

export interface Type {
  name: string;
  kind: string | null;
  min: Vector | null;
  max: Vector | null;
  color: string | null;
  population: number;
}

export interface Class {
  name: string;
  extends: string | null;
  mixins: string[];
  file: string;
  line: number;
  fields: Field[];
  verbs: { name: string; label: string; args: Field[] }[];
  population: number;
}

export interface EntityLine {
  id: number;
  name: string | null;
  label: string | null;
  type: string;
  world: string;
  position: Vector | null;
}

export interface Transaction {
  number: number;
  time: number;
  handler: string;
  failure: string | null;
  recorded: boolean;
}

export interface Entity extends Linked {
  id: number;
  body: { position: Vector; velocity: Vector; asleep: boolean; zone: string; node: string | null } | null;
  detail: {
    entity: EntityLine;
    class: string | null;
    fields: Values;
    written: string[];
    timers: { method: string; due: number; every: number | null }[];
    team: string | null;
    holder: number | null;
    contents: EntityLine[];
    dynamic: Values | null;
    visual: Values | null;
    brain: string | null;
    traced: boolean;
    transactions: Transaction[];
  };
}

export interface Mind {
  brain: string;
  state: string | null;
  queue: { entity: number; verb: string }[];
  options: { entity: number; type: string; verb: string; score: number; distance: number }[];
}

export interface Local {
  name: string;
  value: string;
}

export interface File {
  path: string;
  text: string;
}

export interface Recording {
  transaction: Transaction;
  steps: { file: string; line: number; depth: number; locals: Local[] }[];
  cut_short: boolean;
  effects: string[];
  files: File[];
}

export interface Fault {
  handler: string;
  message: string;
  traceback: string;
  locals: Local[];
  count: number;
  last: number;
}

export interface Sheet {
  name: string;
  file: string;
  columns: string[];
  rows: Json[][];
}

export interface Version {
  version: number;
  time: number;
  author: string;
  summary: string;
  files: string[];
  diff: string | null;
}

export interface Change {
  version: number;
  changed: boolean;
  changes: string[];
  entities: number;
  warnings: Mistake[];
}

export interface Player {
  name: string;
  avatar: number | null;
  role: string;
  guest: boolean;
  online: boolean;
  trust: number;
  muted: boolean;
  banned: boolean;
  name_approved: boolean | null;
  connection: { round_trip_ms: number; sent_bytes: number; received_bytes: number } | null;
}

export interface LogRecord {
  number: number;
  time: number;
  by: string;
  subject: string;
  text: string;
  closed_by: string | null;
}
