// Builds the npm package into dist/.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { announce, root, runTool } from '../toolchain/shell.mjs';
import { buildWasm, buildWasmQuickly } from '../wasm/build.mjs';
import { buildShrinkWasm } from '../wasm/shrink.mjs';
import { declareAsyncMethods } from './async-methods.mjs';

/** Each is one file that imports nothing, so a browser or a bundler can take it as it is. */
const ENTRIES = ['index', 'worker', 'compat', 'shrink', 'tfjs', 'async', 'async-worker'];

const dist = join(root, 'dist');

/** Vite turns a smaller file into a data: URL, from which a strict CSP lets no worker start. */
const LEAST_WORKER_BYTES = 4096;

/** @param {{ minify: boolean }} options */
async function bundle({ minify }) {
  await buildShrinkWasm({ isQuick: !minify });
  announce('Bundling the JavaScript');
  await build({
    entryPoints: ENTRIES.map((name) => join(root, 'src', 'js', `${name}.ts`)),
    outdir: dist,
    bundle: true,
    format: 'esm',
    target: 'es2022',
    minify,
  });
}

/** Terser takes off 3% more than esbuild. */
async function minifyFurther() {
  const { minify } = await import('terser');
  // It must not move a function into its caller, where each call would make a closure.
  const compress = { passes: 2, inline: /** @type {const} */ (1), reduce_funcs: false, hoist_funs: true };
  for (const file of ENTRIES.map((name) => join(dist, `${name}.js`)))
    writeFileSync(file, `${(await minify(readFileSync(file, 'utf8'), { module: true, ecma: 2020, compress })).code}`);
}

/** Spaces cost a few bytes once they are compressed. */
function padWorker() {
  const file = join(dist, 'worker.js');
  writeFileSync(file, readFileSync(file, 'utf8').padEnd(LEAST_WORKER_BYTES + 1));
}

function writeDeclarations() {
  for (const file of readdirSync(dist, { recursive: true, encoding: 'utf8' }))
    if (file.endsWith('.d.ts')) rmSync(join(dist, file));
  runTool('tsc', ['-p', join('src', 'js', 'tsconfig.json')]);
  declareAsyncMethods(dist);
}

/** Bundles the JavaScript again, readably and with no check of its types. */
export const buildScripts = () => bundle({ minify: false });

/** For trying a change: one thread only, and nothing made small. */
export async function buildQuickly() {
  await buildWasmQuickly();
  await buildScripts();
}

export async function buildPackage() {
  await buildWasm();
  await bundle({ minify: true });
  await minifyFurther();
  padWorker();
  writeDeclarations();
}
