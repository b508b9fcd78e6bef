export type {
  Argument,
  Body,
  Button,
  Chat,
  Dialog,
  Entity,
  HeldEntity,
  MenuEntry,
  Panel,
  Row,
  Signal,
  Value,
  Values,
  Vector,
  Verb,
  World,
} from "../generated/sdk.js";
export { type AssetCache, IndexedDbCache } from "./asset-cache.js";
export type { ConnectionState, ConnectionStats, Credential, TransportName } from "./connection.js";
export { DeeError, type ErrorCode } from "./errors.js";
export { type JoinOptions, join, type Player, type PlayerEvents, type Reply, type Target } from "./player.js";
