// The licences of the crates and npm packages that a bundle contains.

import { readdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { run, TARGET } from "./tools.mjs";

/** A package's licence texts. Of one that may be used under MIT or another, only MIT's. */
async function textsIn(folder, expression) {
  const entries = await readdir(folder, { withFileTypes: true });
  const names = entries
    .filter((it) => it.isFile() && /^(licen[cs]e|copying|notice)/i.test(it.name))
    .map((it) => it.name);
  const mit = / AND /.test(expression) ? [] : names.filter((name) => /mit/i.test(name));
  const chosen = (mit.length > 0 ? mit : names).sort();
  return (await Promise.all(chosen.map((name) => readFile(join(folder, name), "utf8")))).join("\n").trim();
}

async function credit(name, version, folder, expression, authors = []) {
  const text = (await textsIn(folder, expression)) || `Under ${expression}, by ${authors.join(", ") || "its authors"}.`;
  return { title: `${name} ${version}`, text };
}

export function crateLicences(metadata, crate) {
  const linked = ["--edges", "normal,no-proc-macro", "--target", TARGET, "--package", crate];
  const tree = run("cargo", ["tree", "--quiet", "--prefix", "none", ...linked]).split("\n");
  const listed = new Set(tree.map((line) => line.split(" ", 2).join(" ")));
  const crates = metadata.packages.filter((it) => it.source && listed.has(`${it.name} v${it.version}`));
  return Promise.all(
    crates.map((it) => credit(it.name, it.version, dirname(it.manifest_path), it.license, it.authors)),
  );
}

/** The licences of the packages that these bundled files are from. */
export function packageLicences(paths) {
  const folders = new Set(paths.flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
  return Promise.all(
    [...folders].map(async (folder) => {
      const { name, version, license } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
      return credit(name, version, folder, license);
    }),
  );
}

/** Packages with the same text share it. */
export function formatLicences(credits) {
  const titlesByText = new Map();
  for (const { title, text } of credits.toSorted((a, b) => (a.title < b.title ? -1 : 1))) {
    titlesByText.set(text, [...(titlesByText.get(text) ?? []), title]);
  }
  return [...titlesByText].map(([text, titles]) => `== ${titles.join(", ")}\n\n${text}\n\n`).join("");
}
