// The assertion that the other tests lean on must be able to fail.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertSameBits } from '../support/compare.mjs';

test('assertSameBits tells values, classes, shapes, layouts and parts apart', () => {
  const x = { data: Float32Array.of(0, NaN), shape: [1, 2], layout: 'HW' };
  assertSameBits({ min: x }, { min: structuredClone(x) });
  for (const [a, b] of [
    [
      [1, 2],
      [1, 3],
    ],
    [[0], [-0]],
    [Float32Array.of(1), Float64Array.of(1)],
    [x, { ...x, shape: [2, 1] }],
    [x, { ...x, layout: 'CW' }],
    [x, x.data],
    [{ min: x }, { min: x, max: x }],
    [{}, {}],
  ])
    assert.throws(() => assertSameBits(a, b), assert.AssertionError);
});
