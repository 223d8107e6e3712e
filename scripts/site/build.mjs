// Builds the demo and the benchmark page into static files that work under any path.
import { cpSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { root } from '../toolchain/shell.mjs';

const www = join(root, 'www');

/** A page's script is `main.ts` in its folder, and whatever loads on its own, such as a worker, is `*.entry.ts`. */
const entryPoints = () =>
  ['demo', 'bench']
    .map((page) => join(www, page))
    .flatMap((folder) =>
      readdirSync(folder)
        .filter((name) => name === 'main.ts' || name.endsWith('.entry.ts'))
        .map((name) => join(folder, name)),
    );

/**
 * Leaves the package unbundled, so that the pages run the very files that are published. An import map would not
 * reach workers, hence a relative URL; one fits all, because every script lands one folder below the site's top.
 * @type {import('esbuild').Plugin}
 */
const importPackageByUrl = {
  name: 'import-package-by-url',
  setup(bundler) {
    bundler.onResolve({ filter: /^wasm-pooling(\/|$)/ }, ({ path }) => ({
      path: `../wasm-pooling/${path.split('/')[1] ?? 'index'}.js`,
      external: true,
    }));
  },
};

/** Replaces `folder` with the site. The package must be built. @param {string} [folder] */
export async function buildSite(folder = join(root, 'build', 'site'), { hasPeers = true } = {}) {
  rmSync(folder, { recursive: true, force: true });
  cpSync(www, folder, {
    recursive: true,
    filter: (path) => statSync(path).isDirectory() || /\.(html|css|svg)$/.test(path),
  });
  cpSync(join(root, 'dist'), join(folder, 'wasm-pooling'), {
    recursive: true,
    filter: (path) => !path.endsWith('.d.ts'),
  });
  await build({
    entryPoints: entryPoints(),
    outbase: www,
    outdir: folder,
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    format: 'esm',
    target: 'es2022',
    minify: true,
    plugins: [importPackageByUrl],
    logLevel: 'warning',
  });
  // Imported late, because loading binaryen takes seconds.
  if (hasPeers) await (await import('./peer-files.mjs')).writeBenchAssets(folder);
  return folder;
}
