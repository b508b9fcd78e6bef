// Compiles a crate to WebAssembly, and generates its JavaScript bindings.

import { readFile, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { crateLicences, formatLicences } from "./licences.mjs";
import { withOrderedNames } from "./order.mjs";
import { cargoMetadata, run, TARGET } from "./tools.mjs";

export const PLAYER = { crate: "dee-web-player", folder: "page/generated", name: "player" };
export const SDK = { crate: "dee-web-sdk", folder: "sdk/generated", name: "sdk" };

/** Panics name their source files, which would otherwise say where they are on this machine. */
function remappedPaths(metadata) {
  const registries = metadata.packages.filter((it) => it.source).map((it) => resolve(it.manifest_path, "../.."));
  const sysroot = run("rustc", ["--print", "sysroot"]).trim();
  // The last prefix that matches is used.
  const prefixes = [`${homedir()}=home`, `${resolve("../..")}=dee`, `${sysroot}=rust`];
  return [...prefixes, ...new Set(registries.map((folder) => `${folder}=crates`))].map(
    (it) => `--remap-path-prefix=${it}`,
  );
}

export async function buildWasm({ crate, folder, name }, { dev }) {
  const metadata = cargoMetadata();
  const release = () => [
    "--release",
    "--locked",
    "--config",
    `target.${TARGET}.rustflags=${JSON.stringify(remappedPaths(metadata))}`,
  ];
  if (!dev && (process.env.RUSTFLAGS || process.env.CARGO_ENCODED_RUSTFLAGS)) {
    throw new Error("Unset RUSTFLAGS, which would replace the flags that keep this machine's paths out of the bundle.");
  }
  run("cargo", ["build", "--quiet", "--target", TARGET, "--package", crate, ...(dev ? [] : release())]);

  const compiled = join(
    metadata.target_directory,
    TARGET,
    dev ? "debug" : "release",
    `${crate.replaceAll("-", "_")}.wasm`,
  );
  await rm(folder, { recursive: true, force: true });
  const bindings = ["--target", "web", "--omit-default-module-path", "--out-dir", folder, "--out-name", name];
  run("wasm-bindgen", [...bindings, ...(dev ? ["--no-demangle"] : []), compiled]);
  await rm(join(folder, `${name}_bg.wasm.d.ts`));
  // The declarations use `Symbol.dispose`, which a user's compiler options may not include.
  const types = join(folder, `${name}.d.ts`);
  await writeFile(types, `/// <reference lib="esnext.disposable" />\n${await readFile(types, "utf8")}`);
  if (dev) return;

  const wasm = join(folder, `${name}_bg.wasm`);
  // Inlining makes the file smaller, but it then compresses far worse.
  run("wasm-opt", ["-Os", "--skip-pass=inlining-optimizing", "--strip-debug", "--strip-producers", wasm, "-o", wasm]);
  await writeFile(wasm, withOrderedNames(await readFile(wasm)));
  run("wasm-opt", ["--reorder-functions-by-name", "--strip-debug", wasm, "-o", wasm]);
  await writeFile(join(folder, "licences.txt"), formatLicences(await crateLicences(metadata, crate)));
}
