// Gradients whose windows are vast, or whose cells each gather from very many windows.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { outputShape } from 'wasm-pooling';
import { check } from '../support/compare.mjs';
import { FLOAT_TYPES, MIB, testPool } from '../support/tensors.mjs';

const tensor = (shape, valueAt, Type) => ({
  shape,
  data: new Type(shape.reduce((a, b) => a * b)).map((_, i) => valueAt(i)),
});

for (const Type of FLOAT_TYPES)
  test(`no value makes the Lp gradient of a vast window take more memory: ${Type.name}`, async () => {
    const [huge, tiny] = Type === Float32Array ? [1e30, 1e-40] : [1e300, 1e-305];
    const pool = await testPool();
    const before = pool.memoryBytes;
    for (const [p, valueAt] of [
      [2, (i) => (i === 5 ? NaN : i % 3)],
      [3, (i) => (i === 5 ? Infinity : i % 3)],
      [2, (i) => (i % 3) * huge],
      [2.5, (i) => (i % 3) * tiny],
      [3, (i) => [huge, tiny, 0][i % 3]],
      [2, () => 0],
    ]) {
      const [x, options] = [tensor([1, 1, 1000, 1000], valueAt, Type), { outputSize: 1, p }];
      check(
        pool,
        'lpPoolBackward',
        x,
        tensor(outputShape(x, { outputSize: 1 }), () => 1, Type),
        options,
      );
    }
    assert.ok(pool.memoryBytes - before <= 64 * MIB, `${pool.memoryBytes - before} bytes`);
  });

for (const Type of FLOAT_TYPES)
  test(`the gradient of a cell that wins every window does not drift: ${Type.name}`, async () => {
    const [pool, tolerance] = [await testPool(), Type === Float32Array ? 1e-5 : 1e-12];
    for (const [layout, shape, kernel, centre] of [
      ['NCHW', [1, 1, 13, 13], 13, 84],
      ['NCHW', [1, 1, 511, 511], 511, (511 * 511 - 1) / 2],
      ['NHWC', [1, 61, 61, 5], 61, (5 * (61 * 61 - 1)) / 2],
      ['NCW', [1, 1, 200_001], 200_001, 100_000],
    ]) {
      const x = { ...tensor(shape, (i) => Number(i === centre), Type), layout };
      const window = { kernel, stride: 1, padding: 'same' };
      const windows = kernel ** (shape.length - 2);
      for (const options of [window, { ...window, indices: pool.maxPoolWithIndices(x, window).indices }]) {
        const dy = tensor(shape, () => 0.1, Type);
        const error = pool.maxPoolBackward(x, dy, options).data[centre] / (windows * dy.data[0]) - 1;
        assert.ok(Math.abs(error) <= tolerance, `[${shape}] is off by ${error}`);
        dy.data[0] = Infinity;
        assert.equal(pool.maxPoolBackward(x, dy, options).data[centre], Infinity);
      }
    }
  });
