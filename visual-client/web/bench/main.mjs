// Measures the browser client in a real world of `keep`. DEE names the binary, whose page is the one that is measured.

import { parseArgs } from "node:util";
import { measureCrowd } from "./crowd.mjs";
import { measureDownload } from "./download.mjs";
import { measureJoin } from "./join.mjs";

const USAGE = `Usage: npm run bench -- [download] [join] [crowd] [OPTIONS]
With no names, it runs all three.
  --runs N            join: the visits to take the median of [3]
  --round-trip-ms MS  join: the relay's delay, besides its queue [20]
  --quality PRESET    crowd: lowest, low, medium or high [lowest]
  --seconds S         crowd: how long to watch [600]
  --skip-drawing      crowd: makes every draw call draw nothing, which lets a machine with no GPU run any preset
  --profile FILE      crowd: also saves a CPU profile, for a browser's developer tools
  --json              Prints one JSON value, and nothing else.`;

const BENCHMARKS = { download: measureDownload, join: measureJoin, crowd: measureCrowd };

function wholeNumber(values, name, least) {
  const number = Number(values[name]);
  if (!Number.isInteger(number) || number < least) throw new Error(`--${name} must be a whole number from ${least}`);
  return number;
}

async function main() {
  const [flag, text] = [{ type: "boolean" }, (value) => ({ type: "string", default: value })];
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      runs: text("3"),
      "round-trip-ms": text("20"),
      quality: text("lowest"),
      seconds: text("600"),
      profile: { type: "string" },
      "skip-drawing": flag,
      json: flag,
      help: flag,
    },
  });
  if (values.help) return console.log(USAGE);
  const unknown = positionals.find((name) => !Object.hasOwn(BENCHMARKS, name));
  if (unknown) throw new Error(`There is no benchmark called "${unknown}".\n${USAGE}`);
  const options = {
    ...values,
    skipsDrawing: values["skip-drawing"] === true,
    runs: wholeNumber(values, "runs", 1),
    roundTripMs: wholeNumber(values, "round-trip-ms", 0),
    seconds: wholeNumber(values, "seconds", 1),
  };
  const results = {};
  for (const name of positionals.length > 0 ? positionals : Object.keys(BENCHMARKS)) {
    const rows = await BENCHMARKS[name](options);
    results[name] = rows;
    if (!values.json) console.table(rows.length === 1 ? rows[0] : rows);
  }
  if (values.json) console.log(JSON.stringify(results));
}

try {
  await main();
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
