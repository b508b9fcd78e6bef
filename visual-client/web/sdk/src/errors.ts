/**
 * - `unreachable`: no server answered, or none let the player in before the timeout.
 * - `refused`: the server refused or disconnected the player, and the message is its reason.
 * - `outdated`: the server speaks another version of the protocol than this package.
 * - `left`: the player has left.
 * - `asset`: an asset does not exist or could not be downloaded.
 */
export type ErrorCode = "unreachable" | "refused" | "outdated" | "left" | "asset";

export class DeeError extends Error {
  override readonly name = "DeeError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}
