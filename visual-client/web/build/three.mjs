// Leaves out the shaders of three.js's own materials, and its environment maps. The page has its own shaders, and a
// bundler cannot tell that these are unused, since the renderer refers to them all.

import { readFile } from "node:fs/promises";

const SHADER = /^((?:var \w+|const (?:vertex|fragment)\$\w+) = )".*\\n.*";$/gm;
const ENVIRONMENT_MAPS = /new (PMREMGenerator|WebGLCubeRenderTarget)\(|getDFGLUT\((?=\);)/g;
/** A new version of three.js that lays its shaders out otherwise fails the build, rather than growing the page. */
const MIN_SHADERS = 100;

export const withoutStockShaders = {
  name: "without-stock-shaders",
  setup(build) {
    build.onLoad({ filter: /three\.module\.js$/ }, async ({ path }) => {
      const source = await readFile(path, "utf8");
      if ((source.match(SHADER)?.length ?? 0) < MIN_SHADERS) throw new Error(`found too few shaders in ${path}`);
      return { contents: source.replace(SHADER, '$1"";').replace(ENVIRONMENT_MAPS, "unavailable(") };
    });
  },
};
