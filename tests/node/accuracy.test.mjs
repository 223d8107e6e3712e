// The documented accuracy where plain sums would lose it: huge windows, and values near the ends of their type.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { outputShape, toCsr } from 'wasm-pooling';
import { check } from '../support/compare.mjs';
import { FLOAT_TYPES, LAYOUTS, randomTensor, shapeIn, testPool } from '../support/tensors.mjs';

const pool = await testPool();

const mapped = (tensor, change) => ({ ...tensor, data: tensor.data.map(change) });

/** Small, wide and global windows, which take different kernels. */
const SHAPE = [1, 5, 23, 41];
const WINDOWS = [
  { kernel: 2 },
  { kernel: 3, stride: 1, padding: 1 },
  { kernel: [13, 21], stride: 1 },
  { outputSize: 1 },
];

/** Values are up to 4 times these. */
const SCALES = {
  Float32Array: {
    'sums overflow': 8e37,
    'squares overflow': 1e25,
    'squares underflow': 1e-25,
    'cells are tiny': 1e-36,
  },
  Float64Array: {
    'sums overflow': 4e307,
    'squares overflow': 1e200,
    'squares underflow': 1e-200,
    'cells are tiny': 1e-305,
  },
};

for (const Type of FLOAT_TYPES)
  for (const layout of LAYOUTS) {
    const tensor = (shape, values) => randomTensor(shapeIn(layout, shape), { Type, layout, ...values });

    test(`rounding does not pile up in a window of a million cells: ${Type.name}, ${layout}`, () => {
      for (const shape of [
        [1, 1, 1_000_003],
        [1, 2, 250_001, 2],
        [1, 5, 59, 60, 61],
      ]) {
        // Equal terms round the same way each time.
        const x = mapped(tensor(shape), () => 0.1);
        check(pool, 'globalAvgPool', x);
        check(pool, 'lpPool', x, { outputSize: 1 });
      }
    });

    test(`rounding does not pile up along wide, sliding windows: ${Type.name}, ${layout}`, () => {
      const [length, kernel] = [150_000, 100_000];
      const x = mapped(tensor([1, 2, length]), () => 0.1);
      const isMean = (value) => Math.abs(value / x.data[0] - 1) <= (Type === Float32Array ? 1e-5 : 1e-12);
      assert.ok(pool.avgPool(x, { kernel, stride: 1 }).data.every(isMean));
    });

    test(`a huge value leaves no rounding error in its neighbours: ${Type.name}, ${layout}`, () => {
      const x = mapped(tensor(SHAPE), (value, i) => (i % 1201 === 7 ? 1e30 : value));
      for (const window of WINDOWS) for (const method of ['avgPool', 'lpPool']) check(pool, method, x, window);
    });

    for (const [name, scale] of Object.entries(SCALES[Type.name]))
      test(`averages and norms are right where ${name}: ${Type.name}, ${layout}`, () => {
        for (const density of [1, 0.003]) {
          const dense = mapped(tensor(SHAPE, { density }), (value) => Math.abs(value) * scale);
          const x = density < 1 ? toCsr(dense) : dense;
          for (const window of WINDOWS) {
            check(pool, 'avgPool', x, window);
            for (const p of [1, 2, 3, 40]) check(pool, 'lpPool', x, { ...window, p });
            const dy = randomTensor(outputShape(x, window), { Type, layout });
            // The reference has no gradient for a norm that overflows.
            if (name !== 'sums overflow')
              for (const p of [2, 3]) check(pool, 'lpPoolBackward', x, dy, { ...window, p });
          }
        }
      });
  }

test('a norm of extreme order is right', () => {
  const x = { data: Float32Array.of(3, -4, 0, 0, 0, -2), shape: [1, 1, 6] };
  for (const p of [0.02, 1000, 1e300]) check(pool, 'lpPool', x, { kernel: 2, p });
  assert.deepEqual([...pool.lpPool(x, { kernel: 2, p: 1e-300 }).data], [Infinity, 0, 2]);
});

test('the average of millions of bytes does not overflow', () => {
  const image = { data: new Uint8Array(4200 * 4200).fill(255), shape: [1, 1, 4200, 4200] };
  assert.ok(Math.abs(pool.globalAvgPool(image).data[0] - 255) <= 255e-5);
});
