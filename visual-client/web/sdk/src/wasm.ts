import init, { type InitInput } from "../generated/sdk.js";
import { importUnderNode } from "./node.js";

export type WasmSource = InitInput;

let loading: Promise<unknown> | undefined;

/** Loads the WebAssembly once. Every player in a page or a process shares it. */
export async function loadWasm(source: WasmSource | undefined): Promise<void> {
  loading ??= init({ module_or_path: source ?? packagedWasm() }).catch((error) => {
    loading = undefined;
    throw error;
  });
  await loading;
}

async function packagedWasm(): Promise<WasmSource> {
  const url = new URL("../generated/sdk_bg.wasm", import.meta.url);
  if (url.protocol !== "file:") return fetch(url);
  const files = await importUnderNode<{ readFile(url: URL): Promise<BufferSource> }>("node:fs/promises");
  return files.readFile(url);
}
