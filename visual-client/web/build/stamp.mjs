// The stamp is a hash of every source of the bundle. It needs no Rust, so that anyone can check it.

import { createHash } from "node:crypto";
import { readdir, readFile, stat } from "node:fs/promises";
import { dirname, join, normalize } from "node:path/posix";

const SOURCES = ["Cargo.lock", "package-lock.json", "tsconfig.json", "build.mjs", "build", "page", "sdk/src"];
const CRATES = ["player", "sdk/crate"];
/** Generated files, tests, documents, and what editors and file managers leave behind. */
const IGNORED = /\/(generated\/|tests\/|tests\.rs$|\.[^./])|\.test\.\w+$|\.md$|~$/;
const STAMP_DIGITS = 16;

/** The workspace's manifest that a crate inherits from. */
const workspaceOf = (crate) => (crate.startsWith("../") ? "../../Cargo.toml" : "Cargo.toml");

/** The folders of the repository's crates that a crate links. */
async function dependenciesOf(crate) {
  const workspace = workspaceOf(crate);
  const [manifest, inherited] = await Promise.all(
    [join(crate, "Cargo.toml"), workspace].map((it) => readFile(it, "utf8")),
  );
  const tables = manifest.split(/^(?=\[)/m).filter((table) => /^\[(.*\.)?(build-)?dependencies\]/.test(table));
  return [...tables.join("").matchAll(/^(dee-[\w-]+)/gm)].map(([, name]) => {
    const path = inherited.match(new RegExp(`^${name} = \\{.*path = "([^"]+)"`, "m"))?.[1];
    if (!path) throw new Error(`${workspace} gives no path for ${name}, which ${crate} depends on`);
    // A path through the root may lead back to a folder beside this one.
    return normalize(join(dirname(workspace), path)).replace("../../visual-client/", "../");
  });
}

async function filesIn(path) {
  if (IGNORED.test(path)) return [];
  if (!(await stat(path)).isDirectory()) return [path];
  return (await Promise.all((await readdir(path)).map((name) => filesIn(join(path, name))))).flat();
}

/** Every source's path, from visual-client/web, which must be the working folder. */
export async function sourceFiles() {
  const crates = new Set(CRATES);
  for (const crate of crates) {
    for (const dependency of await dependenciesOf(crate)) crates.add(dependency);
  }
  const paths = [...crates].flatMap((crate) => [workspaceOf(crate), join(crate, "Cargo.toml"), join(crate, "src")]);
  return (await Promise.all([...new Set([...SOURCES, ...paths])].map(filesIn))).flat().sort();
}

export async function sourceStamp() {
  const hash = createHash("sha256");
  for (const path of await sourceFiles()) {
    const bytes = await readFile(path);
    hash.update(`${path}\0${bytes.length}\0`).update(bytes);
  }
  return hash.digest("hex").slice(0, STAMP_DIGITS);
}
