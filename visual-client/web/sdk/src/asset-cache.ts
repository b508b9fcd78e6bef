/** Keeps assets between visits, by the hexadecimal SHA-256 of their bytes. The core verifies whatever it reads. */
export interface AssetCache {
  read(hash: string): Promise<Uint8Array | undefined>;
  write(hash: string, bytes: Uint8Array): Promise<void>;
}

/** Past this, the assets that were used longest ago are removed. */
const MAX_CACHE_BYTES = 256 << 20;
/** A browser may never answer, as when another tab blocks the database. Downloads wait no longer than this. */
const OPEN_TIMEOUT_MS = 2000;
const DATABASE = "dee-assets";
const [CONTENTS, USES] = ["contents", "uses"];

/** Kept apart from the contents, so that choosing what to remove reads none of them. */
interface Use {
  hash: string;
  bytes: number;
  usedAt: number;
}

function result<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

function openDatabase(): Promise<IDBDatabase> {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(DATABASE, 1);
    request.onupgradeneeded = () => {
      request.result.createObjectStore(CONTENTS);
      request.result.createObjectStore(USES, { keyPath: "hash" });
    };
    result(request).then((database) => {
      database.onversionchange = () => database.close();
      resolve(database);
    }, reject);
    setTimeout(() => reject(new Error("IndexedDB does not answer")), OPEN_TIMEOUT_MS);
  });
}

/** The browser's cache. Its methods reject where storage is forbidden or full. */
export class IndexedDbCache implements AssetCache {
  readonly #maxBytes: number;
  #database: Promise<IDBDatabase> | undefined;

  constructor(maxBytes = MAX_CACHE_BYTES) {
    this.#maxBytes = maxBytes;
  }

  async read(hash: string): Promise<Uint8Array | undefined> {
    const transaction = await this.#begin();
    const found: unknown = await result(transaction.objectStore(CONTENTS).get(hash));
    if (!(found instanceof Uint8Array)) return undefined;
    transaction.objectStore(USES).put({ hash, bytes: found.length, usedAt: Date.now() } satisfies Use);
    return found;
  }

  async write(hash: string, bytes: Uint8Array): Promise<void> {
    if (bytes.length > this.#maxBytes) return;
    const transaction = await this.#begin();
    const [contents, uses] = [transaction.objectStore(CONTENTS), transaction.objectStore(USES)];
    const others = (await result<Use[]>(uses.getAll())).filter((use) => use.hash !== hash);
    let keptBytes = bytes.length;
    for (const use of others.sort((a, b) => b.usedAt - a.usedAt)) {
      keptBytes += use.bytes;
      if (keptBytes <= this.#maxBytes) continue;
      contents.delete(use.hash);
      uses.delete(use.hash);
    }
    contents.put(bytes, hash);
    uses.put({ hash, bytes: bytes.length, usedAt: Date.now() } satisfies Use);
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
  }

  async #begin(): Promise<IDBTransaction> {
    this.#database ??= openDatabase();
    return (await this.#database).transaction([CONTENTS, USES], "readwrite", { durability: "relaxed" });
  }
}

let shared: AssetCache | undefined;

/** The cache that a page's connections share, or none where there is no IndexedDB. */
export function defaultCache(): AssetCache | undefined {
  if ("indexedDB" in globalThis) shared ??= new IndexedDbCache();
  return shared;
}
