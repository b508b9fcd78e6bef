import { describe, type Transport } from "./transport.js";

/** An attempt to connect, which aborting gives up. */
export type Attempt = (signal: AbortSignal) => Promise<Transport>;

/**
 * Begins each attempt when the one before has failed or has had its head start, and returns the first to open. A
 * blocked UDP port gives no error for many seconds, so waiting for a failure would not do.
 */
export function race(attempts: Attempt[], headStartMs: number, signal: AbortSignal): Promise<Transport> {
  return new Promise((resolve, reject) => {
    const losers = new AbortController();
    const failures: string[] = [];
    let begun = 0;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const finish = () => {
      clearTimeout(timer);
      losers.abort();
    };
    const opened = (transport: Transport) => {
      if (losers.signal.aborted) return transport.close();
      finish();
      resolve(transport);
    };
    const failed = (error: unknown) => {
      if (failures.push(describe(error)) < attempts.length) return beginNext();
      finish();
      reject(new Error(failures.join("; ")));
    };
    const beginNext = () => {
      clearTimeout(timer);
      const attempt = attempts[begun++];
      if (!attempt || losers.signal.aborted) return;
      timer = setTimeout(beginNext, headStartMs);
      attempt(losers.signal).then(opened, failed);
    };
    signal.throwIfAborted();
    signal.addEventListener("abort", () => {
      finish();
      reject(signal.reason);
    });
    beginNext();
  });
}
