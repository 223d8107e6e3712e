// CSR is storage, never meaning.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { csrFromTriplets, toCsr, toDense } from 'wasm-pooling';
import { assertCanonicalCsr, assertMatches, assertSameBits } from '../support/compare.mjs';
import * as reference from '../support/reference.mjs';
import * as tensors from '../support/tensors.mjs';

const { BYTE_TYPES, convertTensors, csrOf, everyCall, FLOAT_TYPES, LAYOUTS, randomTensor, withOptions } = tensors;

const FOLLOWING = ['sparsePool', 'sparseSwapAxes'];

/** A pool that notes its calls of the exports that follow entries, the only sign of which strategy a call took. */
async function watchedPool(t) {
  const called = new Set();
  const { get } = Object.getOwnPropertyDescriptor(WebAssembly.Instance.prototype, 'exports');
  const watch = ([name, item]) => [
    name,
    FOLLOWING.includes(name) ? (...args) => called.add(name) && item(...args) : item,
  ];
  const getter = t.mock.getter(WebAssembly.Instance.prototype, 'exports', function () {
    return Object.fromEntries(Object.entries(get.call(this)).map(watch));
  });
  const pool = await tensors.testPool();
  getter.mock.restore();
  return { pool, called };
}

const DENSITIES = [0, 0.001, 0.01, 0.05, 0.3, 1];
const GEOMETRIES = [
  ['a signal', [3, 2, 701], { kernel: 4, stride: 3, dilation: 2, padding: [[3, 1]], ceilMode: true }, Float64Array],
  ['an image', [2, 3, 29, 31], { kernel: 3, stride: 2, padding: 1 }, Float32Array],
  ['an image in adaptive windows', [2, 3, 29, 31], { outputSize: [11, 7] }, Float32Array],
  ['a volume', [2, 2, 9, 11, 13], { kernel: 2, padding: 'same' }, Float32Array],
];
const WITH_TWO_STRATEGIES = 'maxPool avgPool lpPool globalMaxPool globalAvgPool maxPoolBackward avgPoolBackward';

for (const [name, shape, window, Type] of GEOMETRIES)
  for (const layout of LAYOUTS)
    test(`${name}, ${layout}: CSR equals dense at every density, by following entries and by expanding`, async (t) => {
      const [{ pool, called }, strategies] = [await watchedPool(t), new Set()];
      for (const density of DENSITIES)
        for (const [method, ...args] of everyCall(shape, window, { Type, layout, density, special: 0.02 })) {
          const expected = reference.call(method, args);
          const [csr, messy] = [false, true].map((isMessy) =>
            convertTensors(args, (dense) => csrOf(dense, { isMessy })),
          );
          const only = (place) => args.map((dense, i) => (i === place ? csr[i] : dense));
          for (const stored of method.endsWith('Backward') ? [csr, messy, only(0), only(1)] : [csr, messy])
            for (const sparse of [false, true]) {
              called.clear();
              assertMatches(pool[method](...withOptions(stored, { sparse })), expected, `${method} at ${density}`);
              if (density > 0) strategies.add(`${method} ${called.size > 0 ? 'follows entries' : 'expands'}`);
            }
        }
      for (const method of [...WITH_TWO_STRATEGIES.split(' '), 'rotate180', 'toLayout'])
        for (const strategy of [`${method} follows entries`, `${method} expands`])
          assert.ok(strategies.has(strategy), strategy);
    });

for (const Type of [...FLOAT_TYPES, ...BYTE_TYPES])
  test(`toCsr, toDense and csrFromTriplets agree on ${Type.name}`, () => {
    const dense = randomTensor([5, 70, 3, 40], { Type, layout: 'NHWC', density: 0.1, special: 0.05 });
    const expected = reference.toLayout(dense, 'NHWC');
    const canonical = toCsr(dense);
    assertMatches(canonical, expected);
    for (const Index of [Int32Array, Uint32Array, BigInt64Array, Array]) {
      const messy = csrOf(dense, { Index, isMessy: true });
      assertMatches(toDense(messy), expected);
      assertSameBits(toCsr(messy), canonical);
      const rowOf = (_, entry) => messy.indptr.findLastIndex((start) => start <= entry);
      const [rows, columns, values] = [Array.from(messy.data, rowOf), messy.indices, messy.data].map((array) =>
        array.toReversed(),
      );
      assertSameBits(csrFromTriplets({ rows, columns, values, shape: dense.shape, layout: 'NHWC' }), canonical);
    }
  });

test('duplicates that cancel leave no entry', async () => {
  const csr = { data: [2, -2, NaN, 0], indices: [1, 1, 0, 2], indptr: [0, 4], shape: [1, 1, 3] };
  assertCanonicalCsr(toCsr(csr));
  assert.deepEqual([...toCsr(csr).indices], [0]);
  assert.equal((await tensors.testPool()).countNonZeros(csr), 1);
});
