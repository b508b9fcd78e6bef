// The fixed parts of index.html.

function find<T extends HTMLElement>(id: string, type: new () => T): T {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no #${id}`);
  return element;
}

export const elements = {
  build: find("build", HTMLMetaElement),
  wasm: find("wasm", HTMLLinkElement),
  stage: find("stage", HTMLElement),
  canvas: find("world", HTMLCanvasElement),
  interface: find("interface", HTMLElement),
  safeArea: find("safe-area", HTMLElement),
  loading: find("loading", HTMLElement),
  message: find("message", HTMLElement),
};
