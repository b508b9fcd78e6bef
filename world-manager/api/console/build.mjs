// Bundles src into dist, which is committed so that building DEE needs no Node. `--check` fails if dist is stale.

import { readFile, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const { outputFiles, metafile } = await build({
  entryPoints: { console: "src/main.tsx", style: "src/style.css", index: "src/index.html", icon: "src/icon.svg" },
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: "dist",
  format: "esm",
  bundle: true,
  minify: true,
  metafile: true,
  write: false,
});

const packages = Object.keys(metafile.inputs).flatMap((path) => path.match(/^node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
const licences = [...new Set(packages)].sort().map(async (folder) => {
  return `${folder.replace("node_modules/", "")}\n\n${await readFile(`${folder}/LICENSE`, "utf8")}`;
});
const credits = { path: "dist/licences.txt", text: (await Promise.all(licences)).join("\n\n") };

for (const { path, text } of [...outputFiles, credits]) {
  if (!process.argv.includes("--check")) {
    await writeFile(path, text);
  } else if ((await readFile(path, "utf8")) !== text) {
    throw new Error(`${path} is stale; run \`npm run build\``);
  }
}
