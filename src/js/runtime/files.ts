// Finds and compiles the package's files: given by the caller, at a given address, or beside this script.
import { type Fields, reasonOf, typedArrayName, wrongKind } from '../args/errors.js';
import { asServed, BESIDE_SCRIPT, type File } from './addresses.js';
import { isShared, withUnsharedImport } from './memory.js';
import { readBytes, resolveUrl, tagOf, whyNodeIsUnfit } from './platform.js';

export type Build = 'single' | 'threads';

export const FILE_OPTIONS = ['singleWasmUrl', 'threadsWasmUrl', 'workerUrl', 'singleWasm', 'threadsWasm'];

/** What the options say of the files, checked. */
export type Files = { [Name in File as `${Name}Url`]?: string } & {
  [Name in Build as `${Name}Wasm`]?: BufferSource | WebAssembly.Module;
};

/** A wasm file could not be used. */
export class LoadError extends Error {}

export const isCompiled = (build: unknown): build is WebAssembly.Module => tagOf(build) === 'WebAssembly.Module';

export function readFiles(options: Fields): Files {
  const files: Record<string, unknown> = {};
  for (const name of FILE_OPTIONS) {
    const value = options[name];
    if (value === undefined) continue;
    if (name.endsWith('Url')) {
      files[name] = (value as URL | null)?.href ?? value;
      if (typeof files[name] !== 'string') throw wrongKind(name, value, 'a string or a URL');
    } else if (typedArrayName(value) || /^(ArrayBuffer|WebAssembly.Module)$/.test(tagOf(value))) files[name] = value;
    else throw wrongKind(name, value, `bytes or a WebAssembly.Module. An address goes in ${name}Url`);
  }
  return files;
}

export function locate(files: Files, file: File): URL {
  const obstacle = whyNodeIsUnfit();
  if (obstacle) throw new Error(`wasm-pooling cannot read its files: ${obstacle}`);
  const given = files[`${file}Url`];
  try {
    return given === undefined ? asServed(BESIDE_SCRIPT[file]()) : resolveUrl(given);
  } catch (cause) {
    throw new Error(
      `wasm-pooling has no ${given === undefined ? '' : 'usable '}${file}Url: ${reasonOf(cause)}. Serve its files, and pass singleWasmUrl, threadsWasmUrl and workerUrl in full, or pass the bytes as singleWasm`,
    );
  }
}

const modules = new Map<string, Promise<WebAssembly.Module>>();

/** Passes a build's module, fit for `memory`, to `use`, whose failure also counts as one of the file. */
export async function withModule<T>(
  files: Files,
  build: Build,
  memory: WebAssembly.Memory,
  use: (module: WebAssembly.Module) => Promise<T>,
): Promise<T> {
  const option = `${build}Wasm` as const;
  const given = files[option];
  const url = given ? undefined : locate(files, option);
  const key = `${isShared(memory)} ${url}`;
  // From bytes, not from the stream, so that the server's MIME type does not matter.
  const compile = (bytes: BufferSource) => WebAssembly.compile(isShared(memory) ? bytes : withUnsharedImport(bytes));
  try {
    if (!url) return await use(isCompiled(given) ? given : await compile(given as never));
    const compiling = modules.get(key) ?? readBytes(url).then(compile);
    modules.set(key, compiling);
    return await use(await compiling);
  } catch (cause) {
    // A later attempt may succeed.
    modules.delete(key);
    throw new LoadError(
      `wasm-pooling could not load ${url ?? option}: ${reasonOf(cause)}. ${url ? 'Serve' : 'Pass'} this version's ${build}.wasm unchanged${url ? ` beside its script, or pass ${option}Url, or pass the bytes as ${option}` : ''}. A CSP must allow 'wasm-unsafe-eval'`,
      { cause },
    );
  }
}
