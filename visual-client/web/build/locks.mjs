// The browser must predict with the same code as the server, so the two workspaces must lock the same versions.

import { readFile } from "node:fs/promises";

async function lockedCrates(path) {
  const entries = (await readFile(path, "utf8")).matchAll(/^name = "(.+)"\nversion = "(.+)"$/gm);
  return [...entries].map(([, name, version]) => ({ name, version }));
}

/** The part of a version that Cargo treats as one series, of which a lock file has one release at most. */
const series = (version) => version.match(/^(0\.)*\d+/)[0];

export async function checkLocks(ours = "Cargo.lock", root = "../../Cargo.lock") {
  const theirs = await lockedCrates(root);
  const fixes = (await lockedCrates(ours)).flatMap(({ name, version }) => {
    const twin = theirs.find((it) => it.name === name && series(it.version) === series(version));
    return twin && twin.version !== version ? `  cargo update ${name}@${version} --precise ${twin.version}` : [];
  });
  if (fixes.length > 0) {
    throw new Error(`visual-client/web/Cargo.lock differs from the root's. In its folder, run:\n${fixes.join("\n")}`);
  }
}
