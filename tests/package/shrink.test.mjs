// `wasm-pooling/shrink` as it is packed: one small file that needs no other, under a bundler and in Node.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { runTool } from '../../scripts/toolchain/shell.mjs';
import { INSTALLED, installProject } from '../support/installed.mjs';
import { ENTRY, served, testBrowser } from '../support/pages.mjs';

const project = installProject();
const { open } = await testBrowser();

const MOST_GZIPPED_BYTES = 12_000;
const WHITE_AND_CLEAR = [255, 255, 255, 255, 0, 0, 0, 0];

async function bundle(code, options) {
  const stdin = { contents: `import { shrink } from 'wasm-pooling/shrink'; ${code}`, resolveDir: project.folder };
  const { outputFiles, warnings } = await build({ stdin, bundle: true, minify: true, write: false, ...options });
  assert.deepEqual([warnings, outputFiles.length], [[], 1]);
  return outputFiles[0].text;
}

test('the entry, and a bundle of it, are at most 12 KB gzipped', async () => {
  for (const file of [project.read(`${INSTALLED}/dist/shrink.js`), await bundle('globalThis.shrink = shrink;')])
    assert.ok(gzipSync(file).length <= MOST_GZIPPED_BYTES, `${gzipSync(file).length} bytes`);
});

test('it runs in Node, as it is and from a cjs bundle', async () => {
  const code = `shrink({ data: Uint8Array.of(${WHITE_AND_CLEAR}), width: 2, height: 1 }, { fit: 1 })
    .then(({ data }) => console.log(data.join()));`;
  project.write('shrink.js', `import { shrink } from 'wasm-pooling/shrink'; ${code}`);
  project.write('shrink.cjs', await bundle(code, { format: 'cjs', platform: 'node' }));
  for (const file of ['shrink.js', 'shrink.cjs']) assert.equal((await project.node(file)).trim(), '255,255,255,128');
});

test('on a page an ImageData gives an ImageData in its colour space, as it does in a pool', async (t) => {
  project.write('shrink.html', `<!doctype html><script src="shrink-bundle.js"></script>`);
  project.write('shrink-bundle.js', await bundle('globalThis.shrink = shrink;', { format: 'iife' }));
  const page = await open(t, `${await served(t, project.folder)}shrink.html`);
  const results = await page.evaluate(
    async (entry, bytes) => {
      const image = new ImageData(Uint8ClampedArray.from(bytes), 2, 1, { colorSpace: 'display-p3' });
      const pool = await (await import(entry)).Pooling.create();
      return [await shrink(image, { fit: 1 }), pool.shrink(image, { fit: 1 })].map((result) => {
        const { data, colorSpace, shape, layout } = result;
        return { isImageData: result instanceof ImageData, data: [...data], colorSpace, shape, layout };
      });
    },
    ENTRY,
    WHITE_AND_CLEAR,
  );
  const [data, shape] = [
    [255, 255, 255, 128],
    [1, 1, 1, 4],
  ];
  assert.deepEqual(
    results,
    Array(2).fill({ isImageData: true, data, colorSpace: 'display-p3', shape, layout: 'NHWC' }),
  );
});

test('the types of both let a canvas take the result, and need no DOM otherwise', () => {
  const imports = `import type { Pooling } from 'wasm-pooling'; import { shrink } from 'wasm-pooling/shrink';
    declare const pool: Pooling;`;
  const withDom = `declare const image: ImageData; declare const context: CanvasRenderingContext2D;
    context.putImageData(await shrink(image, { fit: 320 }), 0, 0);
    context.putImageData(pool.shrink(image, { fit: [Infinity, 320], linear: true }), 0, 0);
    // @ts-expect-error A resident tensor is no ImageData.
    context.putImageData(pool.shrink(image, { fit: 320, resident: true }), 0, 0);
    // @ts-expect-error Nor is the result for an object that only looks like one.
    context.putImageData(await shrink({ data: image.data, width: 1, height: 1 }, { fit: 1 }), 0, 0);`;
  const without = `const info = { width: 1, height: 1, channels: 3 }, data = new Uint8Array(3);
    export const bytes: Uint8Array = (await shrink({ data, info }, { outputSize: 1 })).data;
    // @ts-expect-error The entry has no such option.
    await shrink({ data, ...info }, { fit: 1, ignore: 0 });`;
  for (const [code, lib] of [
    [imports + withDom, ['es2022', 'dom']],
    [`import { shrink } from 'wasm-pooling/shrink'; ${without}`, ['es2022']],
  ]) {
    const compilerOptions = { module: 'nodenext', target: 'es2022', lib, strict: true, types: [], noEmit: true };
    project.write('shrink-typed.ts', code);
    project.write('tsconfig.json', JSON.stringify({ compilerOptions, files: ['shrink-typed.ts'] }));
    assert.doesNotThrow(() => runTool('tsc', ['-p', project.folder]));
  }
});
