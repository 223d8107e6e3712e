// Relations between the package's own results, which need no reference.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { outputShape } from 'wasm-pooling';
import { assertSameBits } from '../support/compare.mjs';
import { everyCall, LAYOUTS, randomTensor, shapeIn, testPool } from '../support/tensors.mjs';

const pool = await testPool();

const GEOMETRIES = [
  [[2, 3, 19], { kernel: 4, stride: 3, padding: [[3, 1]], ceilMode: true }],
  [[1, 2, 40], { kernel: 17, stride: 1, padding: 'same' }],
  [[2, 5, 7, 9], { kernel: 3, stride: 2, padding: 1 }],
  [[1, 9, 6, 7], { kernel: [2, 3], stride: 1, dilation: [3, 2], padding: 'same-lower' }],
  [[1, 2, 7, 5], { outputSize: [3, 8] }],
  [[1, 2, 7, 5], { bins: [3, 2] }],
  [[1, 3, 4, 5, 6], { kernel: [2, 3, 2], stride: [1, 2, 3], padding: [0, 1, 2] }],
];

const dot = (a, b) => a.data.reduce((sum, value, i) => sum + value * b.data[i], 0);
const magnitudes = ({ data }) => ({ data: data.map(Math.abs) });

function transposed({ data, shape: [batch, channels, ...sizes] }) {
  const cells = data?.length / batch / channels;
  const source = (i) =>
    (Math.floor(i / channels / cells) * channels + (i % channels)) * cells + (Math.floor(i / channels) % cells);
  return { data: data?.map((_, i) => data[source(i)]), shape: [batch, ...sizes, channels], layout: 'NHWC' };
}

function transposedArgument(value) {
  if (value.layout) return transposed(value);
  return {
    ...value,
    indices: value.indices && transposed(value.indices),
    shape: value.shape && transposed(value).shape,
  };
}

function floatPair(shape, window, layout) {
  const x = randomTensor(shapeIn(layout, shape), { Type: Float64Array, layout });
  return [x, randomTensor(outputShape(x, window), { Type: Float64Array, layout, seed: 2 })];
}

for (const [shape, window] of GEOMETRIES) {
  const name = `${JSON.stringify(window)} on [${shape}]`;

  test(`NHWC equals transposed NCHW: ${name}`, () => {
    for (const [method, ...args] of everyCall(shape, window, { Type: Float64Array, ties: true })) {
      if (!/pool/i.test(method)) continue;
      const [first, last] = [pool[method](...args), pool[method](...args.map(transposedArgument))];
      if (first.values) assertSameBits(last.indices, transposed(first.indices));
      const [expected, actual] = [transposed(first.values ?? first), last.values ?? last];
      assert.deepEqual([actual.shape, actual.layout], [expected.shape, 'NHWC']);
      // The layouts may add in different orders. Every value here is near 1.
      const differs = (value, i) => value !== expected.data[i] && !(Math.abs(value - expected.data[i]) <= 1e-12);
      assert.equal(actual.data.findIndex(differs), -1, method);
    }
  });

  test(`average backward is the adjoint of forward: ${name}`, () => {
    for (const layout of LAYOUTS)
      for (const own of [{}, { countIncludePad: true }, window.outputSize ? {} : { divisor: 3 }]) {
        const [[x, dy], options] = [floatPair(shape, window, layout), { ...window, ...own }];
        const [y, dx] = [pool.avgPool(x, options), pool.avgPoolBackward(x, dy, options)];
        assert.ok(Math.abs(dot(y, dy) - dot(x, dx)) <= 1e-12 * dot(magnitudes(y), magnitudes(dy)));
      }
  });

  test(`gradients match finite differences: ${name}`, () => {
    const STEP = 1e-6;
    const calls = [
      ['maxPool', {}],
      ['maxPool', { relu: true }],
      ['avgPool', {}],
      ['avgPool', { countIncludePad: true }],
      ...[1, 1.5, 2, 3].map((p) => ['lpPool', { p }]),
    ];
    for (const layout of LAYOUTS)
      for (const [method, own] of calls) {
        const [[x, dy], options] = [floatPair(shape, window, layout), { ...window, ...own }];
        const dx = pool[`${method}Backward`](x, dy, options);
        for (let i = 0; i < x.data.length; i++) {
          const moved = (step) => pool[method]({ ...x, data: x.data.with(i, x.data[i] + step) }, options).data;
          const [above, below] = [moved(STEP), moved(-STEP)];
          // A window with no cell gives -Infinity on both sides.
          const change = { data: above.map((value, o) => (value === below[o] ? 0 : value - below[o])) };
          const slope = dot(change, dy) / (2 * STEP);
          assert.ok(Math.abs(slope - dx.data[i]) < 1e-6, `${method}, cell ${i}: ${dx.data[i]} and ${slope}`);
        }
      }
  });
}

test('windows of one cell give the input back, but for ReLU and a divisor', () => {
  const data = Float32Array.of(-6, NaN, Infinity, -Infinity, 3);
  const [x, kernel] = [{ data, shape: [1, 1, 5] }, 1];
  assertSameBits(pool.maxPool(x, { kernel }).data, data);
  assertSameBits(pool.avgPool(x, { kernel }).data, data);
  assert.deepEqual([...pool.maxPool(x, { kernel, relu: true }).data], [0, NaN, Infinity, 0, 3]);
  assert.deepEqual([...pool.avgPool(x, { kernel, divisor: 3 }).data], [-2, NaN, Infinity, -Infinity, 1]);
});
