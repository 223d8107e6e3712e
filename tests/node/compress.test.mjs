// The steps that make a build compress better change no result.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { root } from '../../scripts/toolchain/shell.mjs';
import { finish } from '../../scripts/wasm/build.mjs';
import { rewriteWasm } from '../../scripts/wasm/rewrite.mjs';
import { everyCall, FLOAT_TYPES, INTEGER_TYPES, LAYOUTS, randomTensor, testPool } from '../support/tensors.mjs';

const uncompressed = finish(await rewriteWasm(join(root, 'build', 'single', 'optimised.wasm'), { compresses: false }));
const [built, plain] = [await testPool({ threads: 1 }), await testPool({ threads: 1, singleWasm: uncompressed })];

const WINDOWS = [
  { kernel: 2 },
  { kernel: 3, stride: 2, padding: 1 },
  { kernel: 3, stride: 1, dilation: 2 },
  { kernel: 13, stride: 1, padding: 'same' },
  { outputSize: 5 },
  { outputSize: 1 },
];

test('they make the download smaller', () => {
  assert.ok(gzipSync(readFileSync(join(root, 'dist', 'single.wasm'))).length < 0.95 * gzipSync(uncompressed).length);
});

function assertAlike(method, ...args) {
  assert.deepEqual(built[method](...args), plain[method](...args), `${method} ${JSON.stringify(args.at(-1))}`);
}

for (const layout of LAYOUTS) {
  test(`${layout}: every method on floats`, () => {
    for (const Type of FLOAT_TYPES)
      for (const window of WINDOWS)
        for (const [method, ...args] of everyCall([2, 5, 23, 37], window, { layout, Type }))
          assertAlike(method, ...args);
  });

  test(`${layout}: every type of cell, with and without missing ones`, () => {
    for (const Type of [...FLOAT_TYPES, ...INTEGER_TYPES]) {
      const x = randomTensor(layout === 'NCHW' ? [1, 3, 23, 37] : [1, 23, 37, 3], { Type, layout, density: 0.9 });
      for (const ignore of [undefined, 0])
        for (const window of WINDOWS)
          for (const method of ['maxPool', 'minPoolWithIndices', 'avgPool', 'medianPool', 'modePool'])
            assertAlike(method, x, { ...window, ignore });
      for (const window of WINDOWS) assertAlike('statsPool', x, { ...window, stats: ['argmin', 'max', 'std', 'sum'] });
      assertAlike('shrink', x, { fit: 10 });
    }
  });
}
