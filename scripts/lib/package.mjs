// Builds the npm package into dist/.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { announce, root, runTool } from './shell.mjs';
import { buildWasm } from './wasm.mjs';

/** Each is one file that imports nothing, so a browser or a bundler can take it as it is. */
const ENTRIES = ['index', 'worker', 'compat', 'tfjs'];

export async function buildScripts() {
  announce('Bundling the JavaScript');
  await build({
    entryPoints: ENTRIES.map((name) => join(root, 'src', 'js', `${name}.ts`)),
    outdir: join(root, 'dist'),
    bundle: true,
    format: 'esm',
    target: 'es2022',
    minify: true,
  });
  for (const file of readdirSync(join(root, 'dist'), { recursive: true, encoding: 'utf8' }))
    if (file.endsWith('.d.ts')) rmSync(join(root, 'dist', file));
  runTool('tsc', ['-p', join('src', 'js', 'tsconfig.json')]);
}

export async function buildPackage() {
  await buildWasm('single');
  await buildWasm('threads');
  await buildScripts();
}
