// Integer types: exact averages, `keepType`, and the types that are refused.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { check } from '../support/compare.mjs';
import { RANGES } from '../support/reference.mjs';
import { INTEGER_TYPES, randomTensor, testPool } from '../support/tensors.mjs';

const pool = await testPool();

for (const Type of INTEGER_TYPES) {
  test(`a constant image of ${Type.name} stays constant, at either end of its range`, () => {
    for (const value of RANGES[Type.name])
      for (const channels of [1, 3]) {
        const image = { data: new Type(333 * 1001 * channels).fill(value), width: 1001, height: 333 };
        const blur = (kernel) => ({ kernel, stride: 1, padding: 'same' });
        for (const window of [{ outputSize: 1 }, { outputSize: [7, 13] }, { kernel: 3 }, blur(7), blur(301)])
          for (const keepType of [false, true]) {
            const { data } = pool.avgPool(image, { ...window, keepType });
            assert.equal(
              data.findIndex((cell) => cell !== value),
              -1,
              JSON.stringify([value, channels, window, keepType]),
            );
          }
      }
  });

  test(`images of ${Type.name} are shrunk, blurred and eroded as the reference does`, () => {
    for (const channels of [1, 2, 3, 4]) {
      const { data } = randomTensor([37, 211, channels], { Type, special: 0.2, seed: channels });
      const image = { data, width: 211, height: 37 };
      const blur = (kernel) => ({ kernel, stride: 1, padding: 'same' });
      for (const window of [{ kernel: 2 }, { kernel: 3, ceilMode: true }, { kernel: 8 }, blur(3), blur([5, 15])]) {
        check(pool, 'avgPool', image, { ...window, keepType: true, alpha: false });
        check(pool, 'minPool', image, window);
      }
    }
  });
}

test('keepType rounds halves away from zero and stops at the ends of the range', () => {
  const average = (data, options) => Array.from(pool.avgPool(data, { kernel: 2, keepType: true, ...options }).data);
  assert.deepEqual(average(Int16Array.of(-2, -3, 2, 3, -1, 0, 0, 1)), [-3, 3, -1, 1]);
  assert.deepEqual(average(Uint8ClampedArray.of(0, 1, 2, 3)), [1, 3]);
  assert.deepEqual(average(Int8Array.of(100, 100, -100, -100), { divisor: 1 }), [127, -128]);
  assert.deepEqual(average(Uint32Array.of(2 ** 32 - 1, 5, 1, 1), { divisor: -0.5 }), [0, 0]);
  assert.deepEqual(average(Float32Array.of(0, 1)), [0.5]);
});

test('an out of the type of x implies keepType, and one of another integer type is refused', () => {
  const x = Uint8Array.of(1, 2);
  for (const [Type, expected] of [
    [Uint8Array, 2],
    [Uint8ClampedArray, 2],
    [Float32Array, 1.5],
  ])
    assert.deepEqual(pool.avgPool(x, { kernel: 2, out: new Type(1) }), Type.of(expected));
  assert.throws(() => pool.avgPool(x, { kernel: 2, out: new Int16Array(1) }), /^TypeError: out\.data is an Int16Array/);
  assert.throws(() => pool.lpPool(x, { kernel: 2, out: new Uint8Array(1) }), /but must be float32/);
});
