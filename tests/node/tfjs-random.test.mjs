// Random calls through the plug-in, against the forward kernels of TensorFlow.js's own cpu backend.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import fc from 'fast-check';
import { Pooling } from 'wasm-pooling';
import { BACKENDS, tf, useBackend, withPlugin } from '../support/tfjs-setup.mjs';

const pool = await Pooling.create({ threads: 1 });
after(() => pool.dispose());

const upTo = (min, max) => fc.integer({ min, max });
const several = (length, each) => fc.array(each, { minLength: length, maxLength: length });
const plain = (tensor) => ({ shape: tensor.shape, dtype: tensor.dtype, values: [...tensor.dataSync()] });
const signed = (shape) =>
  tf.tensor(
    Float32Array.from({ length: tf.util.sizeFromShape(shape) }, (_, i) => Math.sin(1 + i * i)),
    shape,
  );

const explicitPad = several(2, several(2, upTo(0, 1))).map((pairs) => [[0, 0], ...pairs, [0, 0]]);

/** Windows of at least 2 with strides of at most 3, which keeps clear of the calls that the cpu backend gets wrong. */
const aCall = (rank) =>
  fc
    .record({
      shape: fc.tuple(upTo(1, 2), several(rank, upTo(4, 7)), upTo(1, 5)).map((parts) => parts.flat()),
      window: several(rank, upTo(2, 4)),
      strides: several(rank, upTo(1, 3)),
      padding: fc.oneof(
        fc.tuple(fc.constantFrom('valid', 'same')),
        fc.tuple(
          rank === 2 ? fc.oneof(upTo(0, 1), explicitPad) : upTo(0, 1),
          fc.constantFrom(undefined, 'floor', 'round', 'ceil'),
        ),
      ),
    })
    .filter(
      ({ window, strides, padding }) =>
        rank === 2 || padding[0] !== 'same' || strides.every((stride, axis) => stride <= window[axis]),
    );

/** Runs `actual` with the plug-in on each backend, and `expected` without it on the cpu backend. */
function forRandomCalls(calls, { expected, actual = expected, compare }) {
  const property = fc.asyncProperty(calls, async (call) => {
    await useBackend('cpu');
    const reference = tf.tidy(() => expected(call));
    for (const backend of BACKENDS) {
      await useBackend(backend);
      compare(
        withPlugin(pool, () => actual(call)),
        reference,
      );
    }
  });
  return fc.assert(property, { seed: 7, numRuns: 150 });
}

function assertClose(actual, expected) {
  assert.deepEqual([actual.shape, actual.dtype], [expected.shape, expected.dtype]);
  for (const [i, value] of expected.values.entries()) {
    // The average of a window with no cell is NaN there, and 0 here.
    const right = Number.isNaN(value) ? 0 : value;
    assert.ok(
      actual.values[i] === right || Math.abs(actual.values[i] - right) <= 1e-5,
      `cell ${i} is ${actual.values[i]}, not ${right}`,
    );
  }
}

for (const [op, rank] of [
  ['maxPool', 2],
  ['avgPool', 2],
  ['maxPool3d', 3],
  ['avgPool3d', 3],
]) {
  const pooled = (x, { window, strides, padding }) => tf[op](x, window, strides, ...padding);

  test(`${op} keeps the shapes and values of TensorFlow.js`, () =>
    forRandomCalls(aCall(rank), { expected: (call) => plain(pooled(signed(call.shape), call)), compare: assertClose }));

  // Around x, pooling is a linear map A, and its gradient is Aᵀ·dy. So ⟨y, dy⟩ = ⟨x, dx⟩, which needs no gradient kernel.
  const dot = (a, b) => a.reduce((sum, value, i) => sum + (Number.isFinite(value) ? value * b[i] : 0), 0);
  test(`the gradient of ${op} is the transpose of its forward pass`, () =>
    forRandomCalls(aCall(rank), {
      expected(call) {
        const y = pooled(signed(call.shape), call);
        return dot(y.dataSync(), signed(y.shape).dataSync());
      },
      actual(call) {
        const x = signed(call.shape);
        const dx = tf.grad((input) => pooled(input, call))(x, signed(pooled(x, call).shape));
        return dot(x.dataSync(), dx.dataSync());
      },
      compare: (actual, expected) => assert.ok(Math.abs(actual - expected) <= 1e-4, `${actual} is not ${expected}`),
    }));
}

test('maxPoolWithArgmax keeps the indices of TensorFlow.js, with and without the batch', () =>
  forRandomCalls(fc.tuple(aCall(2), fc.boolean()), {
    expected: ([{ shape, window, strides, padding }, includeBatch]) =>
      Object.values(tf.maxPoolWithArgmax(signed(shape), window, strides, padding[0], includeBatch)).map(plain),
    compare: assert.deepEqual,
  }));
