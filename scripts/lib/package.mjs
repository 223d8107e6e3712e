// Builds the npm package into dist/.
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { minify } from 'terser';
import { announce, root, runTool } from './shell.mjs';
import { buildWasm } from './wasm.mjs';

/** Each is one file that imports nothing, so a browser or a bundler can take it as it is. */
const ENTRIES = ['index', 'worker', 'compat', 'tfjs'];

export async function buildScripts() {
  announce('Bundling the JavaScript');
  const { outputFiles } = await build({
    entryPoints: ENTRIES.map((name) => join(root, 'src', 'js', `${name}.ts`)),
    outdir: join(root, 'dist'),
    bundle: true,
    format: 'esm',
    target: 'es2022',
    minify: true,
    write: false,
  });
  // Terser takes off 3% more. It must not move a function into its caller, where each call would make a closure.
  const compress = { passes: 2, inline: /** @type {const} */ (1), reduce_funcs: false, hoist_funs: true };
  for (const { path, text } of outputFiles)
    writeFileSync(path, `${(await minify(text, { module: true, ecma: 2020, compress })).code}`);
  for (const file of readdirSync(join(root, 'dist'), { recursive: true, encoding: 'utf8' }))
    if (file.endsWith('.d.ts')) rmSync(join(root, 'dist', file));
  runTool('tsc', ['-p', join('src', 'js', 'tsconfig.json')]);
}

export async function buildPackage() {
  await buildWasm('single');
  await buildWasm('threads');
  await buildScripts();
}
