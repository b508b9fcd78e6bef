/** Imports a module that only Node needs. Its name is not a literal here, so that bundlers leave it alone. */
export function importUnderNode<Module>(name: string): Promise<Module> {
  return import(/* @vite-ignore */ /* webpackIgnore: true */ name);
}
