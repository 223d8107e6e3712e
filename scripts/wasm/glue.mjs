// Turns the JavaScript that wasm-bindgen writes into the package's glue: one function for both builds, which holds the
// state of one instance and leaves loading to the caller.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { root, StepError } from '../toolchain/shell.mjs';

/** Each pattern must match, so that another version of wasm-bindgen cannot pass unnoticed. @type {[RegExp, string][]} */
const EDITS = [
  // Its loader fetches and compiles, which src/js/runtime does.
  [/^let wasmModule, wasmInstance, wasm;[\s\S]*/gm, 'let wasm;'],
  [/memory: memory \|\| .*/g, 'memory,'],
  [/\bwasm\.memory\b/g, 'memory'],
  // Enums are bundled as numbers.
  [/= Object\.freeze/g, '= /* @__PURE__ */ Object.freeze'],
  // Only the message of a crash is text. An AudioWorklet has no TextDecoder, so none may be made in advance.
  [
    /^let cachedTextDecoder[\s\S]*?^function decodeText[\s\S]*?^\}/gm,
    'const decodeText = (bytes) => new TextDecoder().decode(bytes.slice());',
  ],
];

/**
 * For wasm-bindgen-rayon's one class. Nothing is freed: a finalizer that called into a disposed instance could wait for
 * ever on a stopped worker's lock.
 * @type {[RegExp, string][]}
 */
const THREAD_EDITS = [
  [/^ {4}(__destroy_into_raw|free)\(\) \{[\s\S]*?^ {4}\}\n/gm, ''],
  [/^const \w+Finalization = [\s\S]*?\)\);\n/gm, ''],
  [/^.*(Finalization\.register|prototype\.free).*\n/gm, ''],
];

/** What wasm-bindgen calls the module that a build imports from. */
const IMPORTED_MODULE = './kernels_bg.js';
/** A call of an export with its arguments, or an import with its body. */
const CROSSING = /\bwasm\.\w+\(.*|\b__wb\w+: function[\s\S]*?^ {8}\}/gm;

/**
 * What each glue offers beside `imports` and `start`: the code and the type, by name. The caller's also has every
 * function of src/bindings.
 * @type {Record<string, Record<string, [string, string]>>}
 */
const OFFERS = {
  caller: {
    probeStack: ['(frames) => wasm.probeStack(frames)', '(frames: number) => void'],
    initThreadPool: ['(workers) => wasm.initThreadPool(workers)', '(workers: number) => Promise<() => void>'],
  },
  worker: {
    serve: ['(receiver) => wasm.wbg_rayon_start_worker(receiver)', '(receiver: number) => never'],
    buildPool: ['(builder) => wasm.wbg_rayon_poolbuilder_build(builder)', '(builder: number) => void'],
  },
};
const START = '(instance, stackBytes) => { wasm = instance.exports; wasm.__wbindgen_start(stackBytes); }';

/** The edited output of wasm-bindgen for one build. @param {string} folder @param {string} name */
function readSource(folder, name) {
  // The import is of wasm-bindgen-rayon's `startWorkers`, for which each pool passes its own.
  let source = readFileSync(join(folder, name, 'kernels.js'), 'utf8').replace(/^import .*/m, '');
  for (const [pattern, replacement] of name === 'threads' ? [...EDITS, ...THREAD_EDITS] : EDITS) {
    if (!source.match(pattern)) throw new StepError(`wasm-bindgen's output no longer matches ${pattern}.`);
    source = source.replace(pattern, replacement);
  }
  return source.replace(/^export /gm, '');
}

const found = (/** @type {string} */ text, /** @type {RegExp} */ pattern) => [...(text.match(pattern) ?? [])];

/**
 * A name for the imported module that follows from the version and the interface. It is as long as wasm-bindgen's.
 * @param {string} folder Holds wasm-bindgen's output, in a folder for each build.
 */
function interfaceName(folder) {
  const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const hash = createHash('sha256').update([version, ...found(readSource(folder, 'single'), CROSSING)].join());
  return `pooling-${hash.digest('hex')}`.slice(0, IMPORTED_MODULE.length);
}

/** Renames what a .wasm file imports from, so that another version's glue cannot link it. @param {Buffer} bytes @param {string} folder */
export const tieToGlue = (bytes, folder) =>
  Buffer.from(bytes.toString('latin1').replaceAll(IMPORTED_MODULE, interfaceName(folder)), 'latin1');

/** Whether the glue of the threads build can drive the single build too. @param {string} folder */
export function servesBoth(folder) {
  if (!existsSync(join(folder, 'threads', 'kernels.js'))) return false;
  const threads = readSource(folder, 'threads');
  return found(readSource(folder, 'single'), CROSSING).every((crossing) => threads.includes(crossing));
}

/** Writes the crate's exported enums as constants, so that the TypeScript names what it sends. @param {string} folder */
function writeEnums(folder) {
  const enums = readFileSync(join(folder, 'single', 'kernels.d.ts'), 'utf8').match(/^export enum [^}]*}/gm) ?? [];
  const [file, names] = [join(folder, 'glue', 'enums'), enums.map((text) => text.split(' ')[2])];
  // As TypeScript, each name is bundled as its number.
  writeFileSync(`${file}.bundled.ts`, enums.join('\n'));
  writeFileSync(`${file}.js`, "export * from './enums.bundled.ts';\n");
  writeFileSync(`${file}.d.ts`, `export { ${names.join(', ')} } from '../single/kernels.js';\n`);
}

/**
 * Writes caller.js, worker.js and enums.js, with their types, into `folder`/glue.
 * @param {string} folder @param {{ hasStackProbe: boolean }} options
 */
export async function writeGlue(folder, { hasStackProbe }) {
  // Until the threads build has caught up with the single one, the glue drives only that.
  const name = servesBoth(folder) ? 'threads' : 'single';
  const source = readSource(folder, name);
  const exported = found(readFileSync(join(folder, 'single', 'kernels.js'), 'utf8'), /(?<=^export function )\w+/gm);
  const functions = Object.fromEntries(exported.map((each) => [each, [each, `typeof single.${each}`]]));
  mkdirSync(join(folder, 'glue'), { recursive: true });
  for (const [role, offers] of Object.entries(OFFERS)) {
    const all = Object.entries(role === 'caller' ? { ...functions, ...offers } : offers);
    const members = (/** @type {0 | 1} */ part) => all.map(([key, each]) => `${key}: ${each[part]}`);
    const contents = `${source}\nglue = { imports: __wbg_get_imports(memory), start: ${START}, ${members(0)} };`
      .replace('wasm.probeStack(frames)', hasStackProbe ? '$&' : '{}')
      .replace(IMPORTED_MODULE, interfaceName(folder));
    await build({
      stdin: { contents },
      outfile: join(folder, 'glue', `${role}.js`),
      bundle: true,
      format: 'esm',
      banner: { js: 'export default function createGlue(wasmModule, memory, startWorkers) {\nlet glue;' },
      footer: { js: 'return glue;\n}' },
    });
    writeFileSync(
      join(folder, 'glue', `${role}.d.ts`),
      `import type * as single from '../single/kernels.js';
export default function createGlue(module: WebAssembly.Module, memory: WebAssembly.Memory, startWorkers?: (...args: never[]) => unknown): {
  imports: WebAssembly.Imports;
  start(instance: WebAssembly.Instance, stackBytes?: number): void;
  ${members(1).join(';\n  ')};
};\n`,
    );
  }
  writeEnums(folder);
}
