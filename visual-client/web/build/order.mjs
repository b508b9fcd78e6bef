// Orders a module's functions so that alike ones are neighbours. gzip looks back only 32 KB, and much of Rust's code
// is copies of generic functions.

/** Two functions are alike by how many runs of this many bytes they share. */
const RUN_BYTES = 6;
const WINDOW_BYTES = 30_000;
/** A run that more functions than this have is never far away, whatever the order. */
const MAX_SHARERS = 60;
const [CUSTOM_SECTION, IMPORT_SECTION, CODE_SECTION, FUNCTION_NAMES] = [0, 2, 10, 1];

/** Reads WebAssembly's variable-length numbers, and the byte strings whose lengths they give. */
function readerOf(bytes) {
  let at = 0;
  const number = () => {
    const byte = bytes[at++];
    return byte < 128 ? byte : byte - 128 + 128 * number();
  };
  const string = () => {
    const length = number();
    at += length;
    return bytes.subarray(at - length, at);
  };
  return { number, string, isDone: () => at >= bytes.length };
}

const number = (value) => (value < 128 ? [value] : [128 + (value % 128), ...number(value >> 7)]);
const string = (bytes) => [...number(bytes.length), ...bytes];

function runsOf(body) {
  const runs = new Set();
  for (let at = 0; at + RUN_BYTES <= body.length; at++) runs.add(body.readUIntLE(at, RUN_BYTES));
  return [...runs];
}

/** Each next function is the one that shares most, for its size, with those just before it. */
function orderOf(bodies) {
  const sharers = new Map();
  const allRuns = bodies.map(runsOf);
  allRuns.forEach((runs, index) => {
    for (const run of runs) (sharers.get(run) ?? sharers.set(run, { inWindow: 0, of: [] }).get(run)).of.push(index);
  });
  const isTelling = ({ of }) => of.length > 1 && of.length <= MAX_SHARERS;
  const shared = allRuns.map((runs) => runs.map((run) => sharers.get(run)).filter(isTelling));
  const scores = new Float64Array(bodies.length);
  const count = (index, change) => {
    for (const run of shared[index]) {
      run.inWindow += change;
      if (run.inWindow !== Math.max(change, 0)) continue;
      for (const other of run.of) scores[other] += change / run.of.length / bodies[other].length;
    }
    return change * bodies[index].length;
  };
  const order = [];
  for (let [oldest, windowBytes] = [0, 0]; order.length < bodies.length; ) {
    const next = scores.reduce((best, score, index) => (score > scores[best] ? index : best), 0);
    order.push(next);
    scores[next] = -Infinity;
    windowBytes += count(next, 1);
    while (windowBytes > WINDOW_BYTES && oldest < order.length - 1) windowBytes += count(order[oldest++], -1);
  }
  return order;
}

/** Takes a module with no names, and names its functions in that order, for `wasm-opt --reorder-functions-by-name`. */
export function withOrderedNames(module) {
  const [reader, sections] = [readerOf(module.subarray(8)), new Map()];
  while (!reader.isDone()) sections.set(reader.number(), readerOf(reader.string()));
  // wasm-bindgen imports nothing but functions, and they are numbered first.
  const [imports, code] = [sections.get(IMPORT_SECTION).number(), sections.get(CODE_SECTION)];
  const order = orderOf(Array.from({ length: code.number() }, code.string));
  const names = [];
  order.forEach((index, rank) => {
    names[index] = [...number(imports + index), ...string(Buffer.from(String(rank).padStart(6, "0")))];
  });
  const section = [
    ...string(Buffer.from("name")),
    FUNCTION_NAMES,
    ...string([...number(names.length), ...names.flat()]),
  ];
  return Buffer.concat([module, Buffer.from([CUSTOM_SECTION, ...string(section)])]);
}
