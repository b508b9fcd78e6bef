// Bundles the page, names its files by their content, and compresses them.

import { createHash } from "node:crypto";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import zopfli from "@gfx/zopfli";
import { build } from "esbuild";
import { formatLicences, packageLicences } from "./licences.mjs";
import { withoutStockShaders } from "./three.mjs";

/** What a first visit may download with gzip. Browsers ask for no brotli over plain HTTP. */
const MAX_DOWNLOAD_BYTES = 1_000_000;
const HASH_DIGITS = 10;
/** How the SDK names its worker, beside its own script. */
const WORKER_URL = "./ticker-worker.js";
/** More gain almost nothing. */
const ZOPFLI_ITERATIONS = 5;

async function bundle(entryPoint, dev) {
  const { outputFiles, metafile } = await build({
    entryPoints: [entryPoint],
    absWorkingDir: process.cwd(),
    outdir: "dist",
    format: "esm",
    target: ["es2022", "safari16"],
    bundle: true,
    minify: !dev,
    legalComments: "none",
    // The names in the output then do not depend on where node_modules really is.
    preserveSymlinks: true,
    plugins: [withoutStockShaders],
    metafile: true,
    write: false,
  });
  if (outputFiles.length > 1) throw new Error(`${entryPoint} makes several files; import styles from page/style.css`);
  return { text: outputFiles[0].text, inputs: Object.keys(metafile.inputs) };
}

/** Returns the page's files, by name. */
export async function buildPage(stamp, { dev }) {
  const files = new Map();
  const add = (stem, extension, content) => {
    const name = `${stem}-${createHash("sha256").update(content).digest("hex").slice(0, HASH_DIGITS)}.${extension}`;
    files.set(name, Buffer.from(content));
    return name;
  };
  const entryPoints = ["page/main.tsx", "page/style.css", "sdk/src/ticker-worker.ts"];
  const [script, style, worker] = await Promise.all(entryPoints.map((path) => bundle(path, dev)));
  if (!script.text.includes(WORKER_URL)) throw new Error(`the page's script no longer refers to ${WORKER_URL}`);

  const crates = dev ? "" : await readFile("page/generated/licences.txt", "utf8");
  const licences = add("licences", "txt", formatLicences(await packageLicences(script.inputs)) + crates);
  const linked = script.text.replaceAll(WORKER_URL, `./${add("ticker", "js", worker.text)}`);
  const blanks = {
    script: `assets/${add("page", "js", `// The licences of the libraries in here are in ${licences}\n${linked}`)}`,
    style: `assets/${add("page", "css", style.text)}`,
    wasm: `assets/${add("player", "wasm", await readFile("page/generated/player_bg.wasm"))}`,
    icon: `assets/${add("icon", "svg", await readFile("page/icon.svg"))}`,
    licences: `assets/${licences}`,
    stamp,
  };
  const html = (await readFile("page/index.html", "utf8")).replace(/\{\{(\w+)\}\}/g, (blank, name) => {
    if (!Object.hasOwn(blanks, name)) throw new Error(`page/index.html has ${blank}, which nothing fills`);
    return blanks[name];
  });
  return files.set("index.html", Buffer.from(html));
}

/** Zopfli's gzip is a twentieth smaller than zlib's. */
async function compress(bytes, dev) {
  const gz = dev ? gzipSync(bytes, { level: 1 }) : await zopfli.gzipAsync(bytes, { numiterations: ZOPFLI_ITERATIONS });
  return { gz, br: brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: dev ? 0 : 11 } }) };
}

/** Replaces an earlier build's files, and leaves any others in the folder. */
export async function writePage(folder, files, stamp, { dev }) {
  await mkdir(folder, { recursive: true });
  for (const name of await readdir(folder)) {
    if (/^(stamp|(index\.html|\w+-[0-9a-f]+\.\w+)\.(gz|br))$/.test(name)) await rm(join(folder, name));
  }
  const sizes = {};
  let downloadBytes = 0;
  for (const [name, bytes] of files) {
    const { gz, br } = await compress(bytes, dev);
    await writeFile(join(folder, `${name}.gz`), gz);
    await writeFile(join(folder, `${name}.br`), br);
    sizes[name] = { bytes: bytes.length, gzip: gz.length, brotli: br.length };
    if (!name.startsWith("licences-")) downloadBytes += gz.length;
  }
  await writeFile(join(folder, "stamp"), stamp);
  if (dev) return;
  console.table(sizes);
  console.log(`A first visit downloads ${downloadBytes} bytes with gzip.`);
  if (downloadBytes > MAX_DOWNLOAD_BYTES) throw new Error(`That is over the limit of ${MAX_DOWNLOAD_BYTES}.`);
}
