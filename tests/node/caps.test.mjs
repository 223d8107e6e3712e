// Calls under a cap on memory: what they need, what they leave behind, and what happens when it runs out.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { outputShape, toDense } from 'wasm-pooling';
import { assertSameBits } from '../support/compare.mjs';
import { product } from '../support/reference.mjs';
import { MIB, randomTensor, testPool } from '../support/tensors.mjs';

const filled = (shape, value, Type = Float32Array, layout = 'NCHW') => ({
  data: new Type(product(shape)).fill(value),
  shape,
  layout,
});
const sliding = (kernel, more) => ({ kernel, stride: 1, padding: 'same', ...more });
const isAll = ({ data }, value) => data.every((cell) => Math.abs(cell - value) <= 1e-5 * value);

test('small and global windows work under a cap of 8 MiB', async () => {
  const pool = await testPool({ threads: 4, maxMemoryBytes: 8 * MIB });
  for (const [shape, layout, small] of [
    [[1, 1, 600_000], 'NCHW', sliding(127)],
    [[1, 25, 8000, 3], 'NHWC', { kernel: 8, padding: 'same' }],
    [[1, 17, 12, 12, 300], 'NHWC', { kernel: [4, 4, 5], padding: 'same' }],
    [[1, 40, 40, 384], 'NHWC', sliding(3)],
  ])
    for (const window of [small, { outputSize: 1 }]) {
      const [x, options] = [filled(shape, 7, Float64Array, layout), { ...window, ignore: 0 }];
      const dy = filled(outputShape(x, window), 1, Float64Array, layout);
      assert.ok(isAll(pool.maxPool(filled(shape, 7, Uint8Array, layout), window), 7));
      assert.ok(isAll(pool.maxPoolWithIndices(x, options).values, 7) && isAll(pool.avgPool(x, options), 7));
      // Each of these poolings scales with x, so by Euler's theorem dx·x is dy·y.
      for (const [method, own] of [['maxPool'], ['avgPool'], ['lpPool', { p: 3 }]]) {
        const [y, dx] = [
          pool[method](x, { ...options, ...own }),
          pool[`${method}Backward`](x, dy, { ...options, ...own }),
        ];
        const [expected, actual] = [y, dx].map(({ data }) => data.reduce((sum, cell) => sum + cell));
        assert.ok(Math.abs((7 * actual) / expected - 1) < 1e-9, `${method} of [${shape}]`);
      }
    }
});

test('a wide blur takes memory for a band of rows, not for the image', async () => {
  const pool = await testPool({ threads: 2, maxMemoryBytes: 64 * MIB });
  const x = filled([1, 9000, 500, 4], 0, Uint8Array, 'NHWC');
  for (let row = 0; row < 9000; row++) x.data.fill(row % 183, row * 2000, (row + 1) * 2000);
  const { data } = pool.avgPool(x, sliding(183, { keepType: true }));
  assert.ok(data.subarray(91 * 2000, -91 * 2000).every((cell) => cell === 91));
});

test('no call keeps memory that the next one lacks', async () => {
  const pool = await testPool({ threads: 4, maxMemoryBytes: 16 * MIB });
  pool.maxPool(randomTensor([1, 1, 2000, 2000]), sliding(3));
  assert.ok(isAll(toDense(pool.maxPool(filled([1, 1, 1000, 1000], 7), { kernel: 2, sparse: true })), 7));
  assert.equal(pool.tensor({ shape: [14 * MIB], dtype: 'uint8' }).data.length, 14 * MIB);
});

test('a call that runs out of memory has written nothing', async (t) => {
  for (const [name, shape, window] of [
    ['one step', [1, 1, 300_000], sliding(100_001)],
    ['two steps in bands', [9, 1, 700, 700], sliding(301)],
    ['strips', [1, 1, 600_000], sliding(21, { dilation: 20_011 })],
  ])
    await t.test(name, async () => {
      const [x, bytes] = [filled(shape, 7), 4 * product(shape)];
      let refusals = 0;
      for (let spare = MIB; ; spare *= 1.2) {
        const pool = await testPool({ threads: 1, maxMemoryBytes: bytes + spare });
        const out = pool.tensor(filled(shape, 5));
        try {
          pool.maxPool(x, { ...window, out });
        } catch (error) {
          assert.match(`${error}`, /^RangeError: out of memory/);
          assert.ok(isAll(out, 5));
          refusals++;
          pool.dispose();
          continue;
        }
        return assert.ok(refusals > 0 && isAll(out, 7));
      }
    });
});

test('a gradient that needs no x has the same bits whatever was pooled before', async () => {
  const [pool, small] = [await testPool(), filled([1, 1, 4], 7)];
  const [dy, window] = [randomTensor([1, 65, 65, 256], { layout: 'NHWC' }), sliding(3, { dilation: 6 })];
  const [afterPlain, afterResident] = [small, pool.tensor(small)].map((before) => {
    pool.maxPool(before, { kernel: 2 });
    return pool.avgPoolBackward({ shape: dy.shape, layout: 'NHWC' }, dy, window);
  });
  assertSameBits(afterPlain, afterResident);
});

test('a vast window among short ones, or far from the next, goes in pieces', async () => {
  const [pool, n] = [await testPool({ threads: 2, maxMemoryBytes: 8 * MIB }), 4_000_000];
  const signal = new Float32Array(n).fill(7);
  assert.ok(isAll(pool.avgPool(signal, { edges: [0, 1, 2, 3, 4, 8, n], countIncludePad: true, ignore: NaN }), 7));
  const rows = { data: signal, shape: [2, n / 2], layout: 'HW' };
  assert.ok(isAll(pool.maxPool(rows, { kernel: [2, 40_000], stride: [1, n / 2 - 40_000] }), 7));
});
