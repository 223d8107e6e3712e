// Compiles the crate into the two wasm builds, and their JavaScript glue.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { bindgenProgram, cargo, WASM_TARGET } from '../toolchain/rust.mjs';
import { announce, root, run, runAside, runTool, StepError } from '../toolchain/shell.mjs';
import { servesBoth, tieToGlue, writeGlue } from './glue.mjs';

const LINK = ['--import-memory', '--max-memory=4294967296', '-zstack-size=262144'];
const THREAD_EXPORTS = ['__wasm_init_tls', '__tls_size', '__tls_align', '__tls_base'];

/** Threads need atomic instructions and workers, which slow down and enlarge a build that has no use for them. */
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
 * The last edits to a build. Both then import shared memory, whose views outlast its growth: see src/js/runtime/memory.ts.
 * The linker would make it shared only with atomic instructions, which one thread has no use for.
 * @param {Buffer} bytes
 */
export const finish = (bytes) =>
  tieToGlue(
    Buffer.from(bytes.toString('latin1').replace('\x06memory\x02\x01', '\x06memory\x02\x03'), 'latin1'),
    builds,
  );

/** Runs `step`, unless it last ran on the same files. @param {string} stamp @param {(string | URL)[]} inputs @param {() => unknown} step */
async function unlessDone(stamp, inputs, step) {
  const digest = inputs.reduce((hash, file) => hash.update(readFileSync(file)), createHash('sha256')).digest('hex');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;
  rmSync(stamp, { force: true });
  await step();
  writeFileSync(stamp, digest);
}

/**
 * Compiles a build and runs wasm-bindgen on it. Returns the .wasm file.
 * @param {BuildName} name @param {string} folder @param {string[]} features Cargo's.
 */
async function compile(name, folder, features = []) {
  announce(`Compiling the ${name} build`);
  // Named in Cargo.toml beside the library that the tests link, a cdylib would get no link-time optimisation.
  cargoForWasm(name, 'rustc', ['--release', '--lib', '--crate-type', 'cdylib', '--features', features.join()]);
  const compiled = join(targetFolder(name), WASM_TARGET, 'release', 'wasm_pooling.wasm');
  await unlessDone(join(folder, 'bound.stamp'), [compiled], () => run(bindgenProgram(), [compiled, folder]));
  return join(folder, 'kernels_bg.wasm');
}

/** Optimises and rewrites what `compile` gave. Returns the new file. @param {BuildName} name @param {string} bound */
async function optimise(name, bound) {
  const [optimised, rewritten] = ['optimised.wasm', 'rewritten.wasm'].map((file) => join(dirname(bound), file));
  const steps = readdirSync(import.meta.dirname, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.mjs'))
    .map((file) => join(import.meta.dirname, file));
  await unlessDone(`${rewritten}.stamp`, [bound, ...steps, join(root, 'package-lock.json')], async () => {
    announce(`Optimising the ${name} build`);
    runTool('wasm-opt', ['-O2', isDebug ? '-g' : '--strip-debug', '--strip-producers', bound, '-o', optimised]);
    // Imported late, because loading binaryen takes seconds.
    const { rewriteWasm } = await import('./rewrite.mjs');
    writeFileSync(rewritten, await rewriteWasm(optimised, { hasThreads: name === 'threads', keepsNames: isDebug }));
  });
  return rewritten;
}

/** Builds a single.wasm whose kernels can be counted and switched off, for the package as built. Returns the file. */
export async function buildWithSwitches() {
  const file = join(builds, 'switches', 'single.wasm');
  const optimised = await optimise('single', await compile('single', dirname(file), ['switches']));
  writeFileSync(file, finish(readFileSync(optimised)));
  return file;
}

/** The slow part of a build, which touches no file of another. @param {BuildName} name */
export const prepareWasm = async (name) => optimise(name, await compile(name, join(builds, name)));

/** @param {BuildName} name @param {string} file */
function publish(name, file) {
  mkdirSync(join(root, 'dist'), { recursive: true });
  writeFileSync(join(root, 'dist', `${name}.wasm`), finish(readFileSync(file)));
}

/** Writes both builds to dist/, and their glue to build/glue. */
export async function buildWasm() {
  const names = /** @type {BuildName[]} */ (Object.keys(BUILDS));
  bindgenProgram();
  const preparing = names.map((name) => runAside(new URL('./prepare.mjs', import.meta.url), [name]));
  await Promise.allSettled(preparing);
  await Promise.all(preparing);
  if (!servesBoth(builds))
    throw new StepError(
      "The two builds share their glue, so the threads build must have all of the other's interface.",
    );
  await writeGlue(builds, { hasStackProbe: true });
  for (const name of names) publish(name, join(builds, name, 'rewritten.wasm'));
}

/** The same for one thread only, and as the compiler made it. */
export async function buildWasmQuickly() {
  const bound = await compile('single', join(builds, 'single'));
  await writeGlue(builds, { hasStackProbe: false });
  publish('single', bound);
  // It would run the old kernels.
  rmSync(join(root, 'dist', 'threads.wasm'), { force: true });
}
