// The windows of `bins` and `edges`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { csrFromTriplets, outputShape } from 'wasm-pooling';
import { check } from '../support/compare.mjs';
import { checkEverywhere } from '../support/storages.mjs';
import { everyCall, LAYOUTS, randomMask, randomTensor, testPool, withOptions } from '../support/tensors.mjs';

const pools = [await testPool({ threads: 1 }), await testPool()];
const [pool] = pools;
const windowCalls = (...args) => everyCall(...args).filter(([method]) => /^(max|min|avg|lp)Pool/.test(method));

const CASES = [
  [[2, 3, 41], { bins: 7 }],
  [[1, 2, 40], { bins: 8 }],
  [[1, 5, 13, 22], { bins: [13, 3] }],
  [[1, 2, 5, 7, 9], { bins: 2 }],
  [[2, 3, 41], { edges: Uint8Array.of(3, 3, 4, 30, 30, 30, 39) }],
  [[1, 5, 13, 22], { edges: [[0, 1, 13, 13], Float64Array.of(5, 6, 6, 20)] }],
  [[1, 1, 4, 5, 6], { edges: [[1, 3], [0, 2, 5], BigInt64Array.of(0n, 0n, 6n)] }],
  [[1, 1, 6], { edges: [6, 6] }],
];

test('every method pools them, forward and backward, dense, resident and CSR', () => {
  for (const [shape, windows] of CASES)
    for (const layout of LAYOUTS)
      for (const values of [{ special: 0.02 }, { density: 0.05, Type: Float64Array }, { Type: Int16Array }])
        for (const [method, ...args] of windowCalls(shape, windows, { ...values, layout }))
          checkEverywhere(pools, method, args);
});

test('with missing cells', () => {
  for (const [shape, windows] of CASES)
    for (const missing of [{ ignore: 1 }, { mask: randomMask(shape.toSpliced(1, 1)) }])
      for (const [method, ...args] of windowCalls(shape, windows, { ties: true }))
        if (args[0].data) checkEverywhere(pools, method, withOptions(args, missing));
});

test('across tiles', () => {
  for (const windows of [{ bins: 1201 }, { edges: [7, 8, 8, 100_000, 100_003, 149_000] }])
    for (const [method, ...args] of windowCalls([1, 1, 150_001], windows)) check(pools[1], method, ...args);
});

test('the bins of a vast CSR matrix keep its total', () => {
  const side = 2 ** 20 + 1;
  const [rows, columns] = [
    [0, 5, side - 1],
    [side - 1, side >> 1, 0],
  ];
  const x = csrFromTriplets({ rows, columns, values: [1, 2, 4], shape: [side, side], layout: 'HW' });
  for (const windows of [
    { bins: 2 },
    {
      edges: [
        [0, 6, side],
        [0, 1, side],
      ],
    },
  ])
    assert.deepEqual([...pool.avgPool(x, { ...windows, divisor: 1 }).data], [0, 3, 4, 0]);
});

test('a repeated call sees edges and bins that have changed', () => {
  const [x, out] = [pool.tensor(randomTensor([12], { layout: 'W' })), pool.tensor({ shape: [2] })];
  const edges = Int32Array.of(0, 3, 12);
  for (const middle of [3, 9]) {
    edges[1] = middle;
    check(pool, 'avgPool', x, { edges, out });
  }
  check(pool, 'avgPool', x, { bins: 2, out });
  assert.throws(() => pool.avgPool(x, { bins: 3, out }), /out\.shape/);
});

test('bad windows are refused by name', () => {
  const x = randomTensor([4, 5], { layout: 'HW' });
  const whole = [0, 4];
  for (const [options, message] of [
    [{ bins: 5 }, /^bins is 5, but must be at most 4.*outputSize/],
    [{ bins: [2, 0] }, /^bins\[1\] is 0/],
    [{ bins: 2, kernel: 2 }, /^bins .* kernel must not/],
    [{ bins: 2, outputSize: 2 }, /bins must not/],
    [{ edges: [whole, whole], padding: 0 }, /^edges .* padding must not/],
    [{ edges: 2 }, /^edges is 2/],
    [{ edges: [whole] }, /each of the 2 spatial axes/],
    [{ edges: whole }, /^edges\[0\] is 0, but must be a list/],
    [{ edges: [whole, [1]] }, /^edges\[1\]\.length is 1/],
    [{ edges: [whole, [0, 3, 2]] }, /^edges\[1\]\[2\] is 2, but must be a whole number from 3 to 5/],
    [{ edges: [[0, 5], whole] }, /^edges\[0\]\[1\] is 5/],
    [{ edges: [[0, 1.5], whole] }, /^edges\[0\]\[1\] is 1\.5/],
    [{ outputSize: 2, divisor: 1 }, /overlap.*Use bins/],
  ])
    for (const call of [outputShape, (...args) => pool.avgPool(...args)])
      assert.throws(() => call(x, options), { message });
  check(pool, 'avgPool', x, { outputSize: [2, 5], divisor: 1 });
});
