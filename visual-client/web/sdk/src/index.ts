export type {
  Argument,
  Body,
  Button,
  Call,
  Camera,
  Chat,
  Dialog,
  Entity,
  HeldEntity,
  Land,
  Mark,
  MenuEntry,
  Mode,
  Panel,
  Posture,
  Row,
  Screen,
  Signal,
  Situation,
  Value,
  Values,
  Vector,
  Verb,
  Weather,
  Widget,
  WidgetStyle,
  World,
} from "../generated/sdk.js";
export { type AssetCache, IndexedDbCache } from "./asset-cache.js";
export type { ConnectionState, ConnectionStats, Credential, TransportName } from "./connection.js";
export type { Steering } from "./controls.js";
export { DeeError, type ErrorCode } from "./errors.js";
export { type JoinOptions, join, type Player, type PlayerEvents, type Reply, type Target } from "./player.js";
