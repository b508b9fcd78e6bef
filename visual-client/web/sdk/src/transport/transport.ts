export type TransportName = "webtransport" | "websocket";

/** Why a connection ended. After a refusal, dialling again would not help. */
export interface Closure {
  refused: boolean;
  reason: string;
}

export interface Receiver {
  stream(bytes: Uint8Array): void;
  datagram(bytes: Uint8Array): void;
  pong(number: number): void;
  /** Called at most once, and not after `Transport.close`. */
  closed(closure: Closure): void;
}

/** An open connection to a gateway: one reliable stream, and datagrams. */
export interface Transport {
  readonly name: TransportName;
  /** Whether datagrams are reliable too, so that a stale one would delay all that follows it. */
  readonly queuesDatagrams: boolean;
  /** Starts delivering what arrives, including anything that has already. Call it once. */
  listen(receiver: Receiver): void;
  sendStream(bytes: Uint8Array): void;
  /** Drops the datagram if it cannot go at once. */
  sendDatagram(bytes: Uint8Array): void;
  /** The number is one byte, and comes back in `Receiver.pong`. */
  ping(number: number): void;
  close(): void;
}

export function describe(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error ? `${error.message}: ${error.cause.message}` : error.message;
}
