// What `build.mjs --check` notices, in a copy of the bundle's sources.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cp, mkdir, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { sourceFiles, sourceStamp } from "./stamp.mjs";

test("the check fails when a source or a locked version changes, and not for a test or a document", async (context) => {
  const [original, root] = [fileURLToPath(new URL("..", import.meta.url)), await mkdtemp(join(tmpdir(), "dee-stamp-"))];
  const web = join(root, "visual-client/web");
  context.after(() => rm(root, { recursive: true }));
  process.chdir(original);
  for (const path of [...(await sourceFiles()), "../../Cargo.lock"]) await cp(path, join(web, path));
  await symlink(join(original, "node_modules"), join(web, "node_modules"));
  await mkdir(join(web, "dist"));
  await writeFile(join(web, "dist/stamp"), await sourceStamp());

  /** With no PATH, so with no Rust. */
  async function checkAfter(path, edit = (text) => `${text}\n`) {
    const file = join(root, path);
    const before = await readFile(file, "utf8").catch(() => undefined);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, edit(before ?? ""));
    const { status, stderr } = spawnSync(process.execPath, [join(web, "build.mjs"), "--check"], { env: {} });
    await (before === undefined ? rm(file) : writeFile(file, before));
    return `${status} ${stderr}`.trim();
  }

  for (const path of ["geometry/tests/new.rs", "visual-client/web/page/README.md"]) {
    assert.equal(await checkAfter(path), "0");
  }
  for (const path of ["geometry/src/lib.rs", "visual-client/replica/src/new.rs", "visual-client/web/page/main.tsx"]) {
    assert.match(await checkAfter(path), /^1 .*stale; run scripts\/bundle/);
  }
  const newerLibm = (lock) => lock.replace(/(name = "libm"\nversion = "\d+\.\d+\.)\d+/, "$1999");
  assert.match(await checkAfter("Cargo.lock", newerLibm), /^1 .*cargo update libm@\S+ --precise \S+999/s);
});
