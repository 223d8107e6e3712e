// Compiles the crate into the two wasm builds, each with its JavaScript glue.
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { cargo, WASM_TARGET, wasmBindgenProgram } from './rust.mjs';
import { announce, root, run, runTool } from './shell.mjs';

const LINK = ['--import-memory', '--max-memory=4294967296', '-zstack-size=262144'];
const EXPORTS = ['Engine', 'allocate', 'release'];
const THREAD_EXPORTS = ['__wasm_init_tls', '__tls_size', '__tls_align', '__tls_base'];

/** Threads need shared memory, which a page without cross-origin isolation cannot have. */
const BUILDS = {
  single: { features: '+simd128', link: LINK, exports: EXPORTS },
  threads: {
    features: '+simd128,+atomics,+bulk-memory',
    exports: [...EXPORTS, 'initThreadPool', 'initSync'],
    link: [...LINK, '--shared-memory', ...THREAD_EXPORTS.map((name) => `--export=${name}`)],
  },
};

/** Keeps panic messages, which console_error_panic_hook prints, and function names. */
const isDebug = Boolean(process.env.WASM_POOLING_DEBUG);

/** @typedef {keyof typeof BUILDS} BuildName */

const targetFolder = (/** @type {BuildName} */ name) => resolve(root, process.env.CARGO_TARGET_DIR ?? 'target', name);

/** The compiler flags that shape a build's kernels. @param {BuildName} name */
export const codeFlags = (name) => [
  `-Ctarget-feature=${BUILDS[name].features}`,
  // Strength reduction turns the constant offsets of loads and stores into additions.
  '-Cllvm-args=-disable-lsr',
];

/** Runs a cargo command on one of the builds. @param {BuildName} name @param {string} command @param {string[]} args */
export function cargoForWasm(name, command, args) {
  const flags = [
    ...codeFlags(name),
    ...BUILDS[name].link.map((argument) => `-Clink-arg=${argument}`),
    // A panic traps at once. Its message would cost a sixth of the download.
    ...(isDebug ? ['-Cdebug-assertions'] : ['-Zunstable-options', '-Cpanic=immediate-abort']),
  ];
  // The shipped standard library has no atomics, and is not built for size. Rebuilding it needs unstable flags.
  const std = ['-Zbuild-std=std,panic_abort', '-Zbuild-std-features=optimize_for_size'];
  cargo([command, '--locked', '--target', WASM_TARGET, '--target-dir', targetFolder(name), ...std, ...args], {
    RUSTC_BOOTSTRAP: '1',
    CARGO_ENCODED_RUSTFLAGS: flags.join('\x1f'),
  });
}

/**
 * wasm-bindgen's glue holds one instance in module state, and imports wasm-bindgen-rayon's own `startWorkers`.
 * This wraps it in a function, so that each pool has its own state and supplies its own `startWorkers`.
 * @param {BuildName} name @param {string} folder
 */
async function wrapGlue(name, folder) {
  const outfile = join(root, 'build', 'glue', `${name}.js`);
  const used = BUILDS[name].exports.join(', ');
  await build({
    stdin: {
      contents: `import load, { ${used} } from './kernels.js'; glue = { default: load, ${used} };`,
      resolveDir: folder,
    },
    outfile,
    bundle: true,
    format: 'esm',
    banner: { js: 'export default function createGlue(hooks) {\nlet glue;' },
    footer: { js: 'return glue;\n}' },
    plugins: [
      {
        name: 'own-workers',
        setup(plugin) {
          plugin.onLoad({ filter: /workerHelpers\.js$/ }, () => ({
            contents: 'export const startWorkers = (...args) => hooks.startWorkers(...args);',
          }));
        },
      },
    ],
    // A finalizer that called into a disposed instance could wait for ever on a lock that a stopped worker held.
    define: { FinalizationRegistry: 'undefined' },
  });
  const names = ['default', ...BUILDS[name].exports].map((each) => `'${each}'`).join(' | ');
  const signature = `export default function createGlue(hooks?: object): Pick<typeof import('../${name}/kernels.js'), ${names}>;\n`;
  writeFileSync(outfile.replace(/js$/, 'd.ts'), signature);
}

/**
 * Writes the crate's exported enums as a module of constants, so that the TypeScript names what it sends.
 * @param {string} folder
 */
function writeEnums(folder) {
  const enums = readFileSync(join(folder, 'kernels.d.ts'), 'utf8').match(/^export enum [^}]*}/gm) ?? [];
  const [file, names] = [join(root, 'build', 'glue', 'enums'), enums.map((text) => text.split(' ')[2])];
  // As TypeScript, each name is bundled as its number.
  writeFileSync(`${file}.bundled.ts`, enums.join('\n'));
  writeFileSync(`${file}.js`, "export * from './enums.bundled.ts';\n");
  writeFileSync(`${file}.d.ts`, `export { ${names.join(', ')} } from '../single/kernels.js';\n`);
}

/** Writes dist/NAME.wasm, and its glue to build/glue/NAME.js. @param {BuildName} name */
export async function buildWasm(name) {
  announce(`Compiling the ${name} build`);
  cargoForWasm(name, 'build', ['--release']);
  const compiled = join(targetFolder(name), WASM_TARGET, 'release', 'wasm_pooling.wasm');
  const folder = join(root, 'build', name);
  const [optimised, stamp] = [join(folder, 'optimised.wasm'), join(folder, 'stamp')];

  const inputs = [
    compiled,
    new URL(import.meta.url),
    new URL('isolate-waits.mjs', import.meta.url),
    join(root, 'package-lock.json'),
  ];
  const digest = inputs.reduce((hash, file) => hash.update(readFileSync(file)), createHash('sha256')).digest('hex');
  if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== digest) {
    announce(`Optimising the ${name} build`);
    run(wasmBindgenProgram('wasm-bindgen'), [
      compiled,
      '--target',
      'web',
      '--out-dir',
      folder,
      '--out-name',
      'kernels',
      '--omit-default-module-path',
    ]);
    runTool('wasm-opt', [
      '-Os',
      '--converge',
      // Like functions then stay alike, and lie close enough together for gzip to see it.
      '--one-caller-inline-max-function-size=0',
      '--reorder-functions-by-name',
      isDebug ? '-g' : '--strip-debug',
      '--strip-producers',
      join(folder, 'kernels_bg.wasm'),
      '-o',
      optimised,
    ]);
    // Imported late, because loading binaryen takes seconds.
    if (name === 'threads') (await import('./isolate-waits.mjs')).isolateWaits(optimised, isDebug);
    writeFileSync(stamp, digest);
  }
  await wrapGlue(name, folder);
  if (name === 'single') writeEnums(folder);
  mkdirSync(join(root, 'dist'), { recursive: true });
  copyFileSync(optimised, join(root, 'dist', `${name}.wasm`));
}
