// Compiles the crate into the two wasm builds, and their JavaScript glue.
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { servesBoth, shortNames, writeGlue } from './glue.mjs';
import { cargo, WASM_TARGET, wasmBindgenProgram } from './rust.mjs';
import { announce, root, run, runTool, StepError } from './shell.mjs';

const LINK = ['--import-memory', '--max-memory=4294967296', '-zstack-size=262144'];
const THREAD_EXPORTS = ['__wasm_init_tls', '__tls_size', '__tls_align', '__tls_base'];

/** Threads need shared memory, which a page without cross-origin isolation cannot have. */
const BUILDS = {
  single: { features: '+simd128', link: LINK },
  threads: {
    features: '+simd128,+atomics,+bulk-memory',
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

/** Together they save about 4 KB of the download. */
const SIZE_FLAGS = [
  // Little more than what kernels mark, and what has one caller.
  '-Cllvm-args=-inline-threshold=18',
  // Engines rotate loops themselves.
  '-Cllvm-args=-rotation-max-header-size=0',
  // A function that is pruned must not stand in for another.
  '-Zmerge-functions=disabled',
];

/** Runs a cargo command on one of the builds. @param {BuildName} name @param {string} command @param {string[]} args */
export function cargoForWasm(name, command, args) {
  const flags = [
    ...codeFlags(name),
    ...BUILDS[name].link.map((argument) => `-Clink-arg=${argument}`),
    // A panic traps at once. Its message would cost a sixth of the download, and its place names the builder's folders.
    ...(isDebug ? ['-Cdebug-assertions'] : ['-Zunstable-options', '-Cpanic=immediate-abort', '-Zlocation-detail=none']),
  ];
  // The shipped standard library has no atomics, and is not built for size. Rebuilding it needs unstable flags.
  const std = ['-Zbuild-std=std,panic_abort', '-Zbuild-std-features=optimize_for_size'];
  cargo([command, '--locked', '--target', WASM_TARGET, '--target-dir', targetFolder(name), ...std, ...args], {
    RUSTC_BOOTSTRAP: '1',
    CARGO_ENCODED_RUSTFLAGS: flags.join('\x1f'),
  });
}

const builds = join(root, 'build');

/**
 * Compiles and optimises a build, and returns the file.
 * @param {BuildName} name @param {string} folder
 * @param {{ feature?: string, ownExports?: string[] }} [variant] A cargo feature, and the exports that it adds.
 */
async function compile(name, folder, { feature, ownExports = [] } = {}) {
  announce(`Compiling the ${name} build`);
  // Named in Cargo.toml beside the library that the tests link, a cdylib would get no link-time optimisation.
  const library = ['--release', '--lib', '--crate-type', 'cdylib', ...(feature ? ['--features', feature] : [])];
  cargoForWasm(name, 'rustc', [...library, '--', ...SIZE_FLAGS]);
  const compiled = join(targetFolder(name), WASM_TARGET, 'release', 'wasm_pooling.wasm');
  const [optimised, stamp] = [join(folder, 'optimised.wasm'), join(folder, 'stamp')];

  const inputs = [
    compiled,
    ...[
      'wasm',
      'glue',
      'prune-threads',
      'rewrite-wasm',
      'arrange-wasm',
      'number-locals',
      'find-variables',
      'isolate-waits',
      'bulk-memory',
      'stack-probe',
    ].map((step) => new URL(`${step}.mjs`, import.meta.url)),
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
    // Imported late, because loading binaryen takes seconds.
    if (name === 'threads') (await import('./prune-threads.mjs')).pruneThreads(join(folder, 'kernels_bg.wasm'));
    runTool('wasm-opt', [
      // Rebuilt from its graph, control flow takes the same form in like functions.
      '--flatten',
      '--rereloop',
      '-Os',
      '-Os',
      // A repeated expression compresses better than a local for it.
      '--skip-pass=local-cse',
      // Like functions then stay alike, which gzip can use.
      '--one-caller-inline-max-function-size=0',
      isDebug ? '-g' : '--strip-debug',
      '--strip-producers',
      join(folder, 'kernels_bg.wasm'),
      '-o',
      optimised,
    ]);
    const { rewriteWasm } = await import('./rewrite-wasm.mjs');
    const names = shortNames(builds, name);
    for (const kept of ownExports) names.exports.set(kept, kept);
    await rewriteWasm(optimised, names, { hasThreads: name === 'threads', keepsNames: isDebug });
    writeFileSync(stamp, digest);
  }
  return optimised;
}

/** Builds a single.wasm whose kernels can be counted and switched off, for the package as built. Returns the file. */
export const buildWithSwitches = () =>
  compile('single', join(builds, 'switches'), {
    feature: 'switches',
    ownExports: ['kernel_count', 'kernel_name', 'kernel_name_bytes', 'kernel_runs', 'switch_kernel'],
  });

/** Writes dist/NAME.wasm, and the glue to build/glue. The single build comes first. @param {BuildName} name */
export async function buildWasm(name) {
  const optimised = await compile(name, join(builds, name));
  if (name === 'threads' && !servesBoth(builds))
    throw new StepError(
      "The two builds share their glue, so the threads build must have all of the other's interface.",
    );
  await writeGlue(builds);
  mkdirSync(join(root, 'dist'), { recursive: true });
  copyFileSync(optimised, join(root, 'dist', `${name}.wasm`));
}
