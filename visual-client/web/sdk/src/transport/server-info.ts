import { describe } from "./transport.js";

export interface WebTransportAddress {
  /** Null means the page's own host. */
  host: string | null;
  port: number;
  /** SHA-256 in hexadecimal. With none, an authority must vouch for the certificate. */
  certificateHashes: string[];
}

/** A gateway's `client.json`. */
export interface ServerInfo {
  build: string;
  protocol: number;
  webtransport?: WebTransportAddress | null;
}

/** Its certificates rotate and its build may change, so this is fetched for every dial. */
export async function fetchServerInfo(page: URL, signal: AbortSignal): Promise<ServerInfo> {
  const url = new URL("client.json", page);
  const response = await fetch(url, { cache: "no-store", signal }).catch((error) => {
    throw new Error(`no server answers at ${page.origin} (${describe(error)})`);
  });
  const info: Partial<ServerInfo> | null = await response.json().catch(() => null);
  if (!response.ok) throw new Error(`${url} answers with the status ${response.status}`);
  if (typeof info?.build !== "string" || typeof info.protocol !== "number") {
    throw new Error(`${url} does not describe a DEE world`);
  }
  return { build: info.build, protocol: info.protocol, webtransport: info.webtransport };
}
