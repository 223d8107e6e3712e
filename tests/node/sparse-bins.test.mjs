// Bins and edges on CSR matrices that are too large to expand, so that only the kernels that follow entries can pass.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { csrFromTriplets, toDense } from 'wasm-pooling';
import { assertCanonicalCsr, assertSameBits } from '../support/compare.mjs';
import { MIB, seededRandom, testPool } from '../support/tensors.mjs';

const pools = await Promise.all([1, 3].map((threads) => testPool({ threads })));
const MAX = 2 ** 31 - 1;

function onEveryPool(method, ...args) {
  const [first, other] = pools.map((pool) => pool[method](...args));
  assertSameBits(first, other, method);
  return first;
}

/** Of `[row, column, value]` triplets. */
function matrixOf(shape, triplets, Type = Float64Array) {
  const [rows, columns, values] = [0, 1, 2].map((i) => triplets.map((triplet) => triplet[i]));
  return csrFromTriplets({ rows, columns, values: Type.from(values), shape, layout: 'HW' });
}

function tripletsOf(csr) {
  assertCanonicalCsr(csr);
  const triplets = [];
  for (let row = 0, i = 0; i < csr.data.length; row++)
    for (; i < csr.indptr[row + 1]; i++) triplets.push([row, csr.indices[i], csr.data[i]]);
  return triplets;
}

const edgesOfBins = (n, m) => Array.from({ length: m + 1 }, (_, o) => Number((BigInt(o) * BigInt(n)) / BigInt(m)));

/** Some repeat, and they neither begin at 0 nor end at n. */
function unevenEdges(n, m, random) {
  const edges = Array.from({ length: m + 1 }, () => Math.floor(n * (0.1 + 0.8 * random() ** 3))).sort((a, b) => a - b);
  return edges.map((edge, i) => (i % 7 === 3 ? edges[i - 1] : edge));
}

/** Entries on both sides of edges, where a wrong division would show, and anywhere. */
function entriesNear(shape, edges, count, random) {
  const place = (axis) => {
    const near = edges[axis][Math.floor(random() * edges[axis].length)] - Math.floor(random() * 2);
    return random() < 0.5 ? Math.min(Math.max(near, 0), shape[axis] - 1) : Math.floor(random() * shape[axis]);
  };
  return matrixOf(
    shape,
    Array.from({ length: count }, () => [place(0), place(1), Math.ceil(random() * 9)]),
  );
}

/** For each window, in order: its cells, and the `[row, column, value]` of its entries. */
function windowsOf(x, [down, along]) {
  const windows = down
    .slice(1)
    .flatMap((bottom, i) =>
      along.slice(1).map((right, j) => ({ cells: (bottom - down[i]) * (right - along[j]), entries: [] })),
    );
  for (const entry of tripletsOf(x)) {
    const [i, j] = [down, along].map((edges, axis) => edges.findIndex((edge) => edge > entry[axis]) - 1);
    if (i >= 0 && j >= 0) windows[i * (along.length - 1) + j].entries.push(entry);
  }
  return windows;
}

const sumOf = ({ entries }) => entries.reduce((sum, entry) => sum + entry[2], 0);
const greatestOf = ({ entries }) => Math.max(0, ...entries.map((entry) => entry[2]));

for (const [shape, outputs, count] of [
  [[100_003, 100_019], [37, 101], 30_000],
  [[100_003, 100_019], [301, 97], 500],
  [[5003, 3_000_017], [7, 211], 9000],
  [[1009, MAX], [13, 53], 3000],
])
  for (const kind of ['bins', 'edges'])
    test(`${count} entries of a matrix of ${shape.join(' × ')} fall into their ${kind}`, () => {
      const random = seededRandom(count);
      const edges = shape.map((n, axis) => (kind === 'bins' ? edgesOfBins : unevenEdges)(n, outputs[axis], random));
      const [x, window] = [entriesNear(shape, edges, count, random), kind === 'bins' ? { bins: outputs } : { edges }];
      const windows = windowsOf(x, edges);
      for (const [method, options, expected] of [
        ['avgPool', { divisor: 1 }, sumOf],
        ['avgPool', {}, (each) => each.cells && sumOf(each) / each.cells],
        ['avgPool', { ignore: 0 }, (each) => each.entries.length && sumOf(each) / each.entries.length],
        ['avgPool', { ignore: -1 }, (each) => (each.cells ? sumOf(each) / each.cells : -1)],
        ['maxPool', {}, (each) => (each.cells ? greatestOf(each) : -Infinity)],
      ]) {
        const cells = Float64Array.from(windows, expected);
        assert.deepEqual(onEveryPool(method, x, { ...window, ...options }).data, cells);
        assert.deepEqual(toDense(onEveryPool(method, x, { ...window, ...options, sparse: true })).data, cells);
      }

      const dy = { data: Float64Array.from(windows, (each, i) => (each.entries.length ? i + 1 : 0)), shape: outputs };
      const winners = windows.flatMap((each, i) => {
        const winner = each.entries.find((entry) => entry[2] === greatestOf(each));
        return winner ? [[winner[0], winner[1], i + 1]] : [];
      });
      assertSameBits(onEveryPool('maxPoolBackward', x, dy, { ...window, sparse: true }), matrixOf(shape, winners));
      const shares = windows.flatMap(({ entries }, i) =>
        entries.map(([row, column]) => [row, column, (i + 1) / entries.length]),
      );
      assertSameBits(
        onEveryPool('avgPoolBackward', x, dy, { ...window, ignore: 0, sparse: true }),
        matrixOf(shape, shares),
      );
    });

test('a gradient costs the windows at which dy has an entry, however long the others are', () => {
  const [shape, edges] = [
    [1e6, MAX],
    [
      [5, 7, 7, 8, 1e6],
      [1, 3, 3, 2e9, 2e9 + 1],
    ],
  ];
  const dy = matrixOf(
    [4, 4],
    [
      [0, 0, 8],
      [0, 1, 5],
      [0, 3, 6],
      [1, 0, 5],
      [2, 3, 7],
    ],
  );
  const x = matrixOf(shape, [
    [5, 2, 9],
    [6, 1, -1],
  ]);
  const gradient = (method, more) => tripletsOf(onEveryPool(method, x, dy, { edges, sparse: true, ...more }));
  const last = [7, 2e9, 7];
  assert.deepEqual(gradient('avgPoolBackward'), [
    [5, 1, 2],
    [5, 2, 2],
    [5, 2e9, 3],
    [6, 1, 2],
    [6, 2, 2],
    [6, 2e9, 3],
    last,
  ]);
  assert.deepEqual(gradient('avgPoolBackward', { ignore: 9, divisor: 2 }), [
    [5, 1, 4],
    [5, 2e9, 3],
    [6, 1, 4],
    [6, 2, 4],
    [6, 2e9, 3],
    [7, 2e9, 3.5],
  ]);
  assert.deepEqual(gradient('maxPoolBackward'), [[5, 2, 8], [5, 2e9, 6], last]);
  assert.deepEqual(gradient('lpPoolBackward', { p: 1 }), [
    [5, 2, 8],
    [6, 1, -8],
  ]);
  for (const pool of pools) assert.ok(pool.memoryBytes < 64 * MIB);
  assert.throws(() => pools[0].avgPoolBackward(x, matrixOf([4, 4], [[3, 2, 1]]), { edges, sparse: true }), /too large/);
});

test('the gradient of a mean fills just its bin, also where float64 could not find it', () => {
  for (const [n, m] of [
    [100_003, 33_331],
    [MAX, 1e9 + 7],
  ]) {
    const edge = (o) => Number((BigInt(o) * BigInt(n)) / BigInt(m));
    const outputs = [0, 1, 12_345, m - 2, m - 1];
    const dy = matrixOf(
      [1e5, m],
      outputs.map((o) => [1, o, 12]),
    );
    const expected = outputs.flatMap((o) =>
      Array.from({ length: edge(o + 1) - edge(o) }, (_, i) => [1, edge(o) + i, 12 / (edge(o + 1) - edge(o))]),
    );
    const [outline, options] = [
      { shape: [100_001, n], layout: 'HW' },
      { bins: [1e5, m], sparse: true },
    ];
    const dx = onEveryPool('avgPoolBackward', outline, dy, options);
    assert.deepEqual(tripletsOf(dx), expected);
    assertSameBits(onEveryPool('avgPool', dx, { ...options, divisor: 1 }), dy);
  }
});

test('too many windows with no cell are refused at once, unless they give 0', () => {
  const [x, edges] = [matrixOf([1e5, 1e5], [[3, 4, 5]]), Array.from({ length: 5e4 }, (_, i) => (i < 9 ? 0 : 1e5))];
  const options = { edges: [edges, edges], sparse: true };
  assert.throws(() => pools[0].maxPool(x, options), /^RangeError: edges repeat too often/);
  assert.deepEqual(tripletsOf(onEveryPool('avgPool', x, { ...options, divisor: 1 })), [[8, 8, 5]]);
});

test('a mean of present cells steps off ignore, and a sum does not', () => {
  for (const [Type, pair, ignore, expected, keepType] of [
    [Float32Array, [1, 5], 3, 3 + 2 ** -22],
    [Float64Array, [1, 5], 3, 3 + 2 ** -51],
    [Float32Array, [-2, 2], 0, 2 ** -149],
    [Float64Array, [-2, 2], 0, Number.MIN_VALUE],
    [Float32Array, [3 - 2 ** -22, 3 + 2 ** -21], 3, 3 + 2 ** -22],
    [Uint8Array, [1, 5], 3, 3 + 2 ** -22],
    [Uint8Array, [1, 4], 3, 4, true],
    [Int16Array, [-2, 2], 0, 1, true],
  ]) {
    const x = matrixOf(
      [1e5, 2e9],
      [
        [0, 0, pair[0]],
        [0, 1, pair[1]],
        [0, 2, ignore],
        [0, 3, ignore],
      ],
      Type,
    );
    const pooled = (more) => [
      ...onEveryPool('avgPool', x, { kernel: [1, 2], ignore, keepType, sparse: true, ...more }).data,
    ];
    const blank = ignore === 0 ? [] : [ignore];
    assert.deepEqual(pooled(), [expected, ...blank], `${Type.name} ${pair}`);
    assert.deepEqual(pooled({ divisor: 2 }), [...blank, ...blank]);
  }
});
