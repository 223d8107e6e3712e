// CSR matrices as SciPy has them, whose rows are a pooled axis.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { csrFromTriplets, outputShape, toCsr, toDense } from 'wasm-pooling';
import { assertCanonicalCsr, assertMatches, assertSameBits } from '../support/compare.mjs';
import * as reference from '../support/reference.mjs';
import { csrOf, MIB, randomTensor, seededRandom, testPool } from '../support/tensors.mjs';

const pools = await Promise.all([1, 3].map((threads) => testPool({ threads })));
const [pool] = pools;
const matrixOf = (shape, settings) => ({ ...randomTensor([1, 1, ...shape], settings), shape, layout: 'HW' });

function onEveryPool(method, ...args) {
  const [first, ...others] = pools.map((each) => each[method](...args));
  for (const other of others) assertSameBits(first, other, method);
  return first;
}

/** A small matrix as the last corner of one that is too large to expand. */
function inCorner(small, shape) {
  const { data, indices, indptr } = csrOf(small, { isMessy: true });
  const starts = new Int32Array(shape[0] + 1);
  starts.set(indptr, shape[0] - small.shape[0]);
  return {
    data,
    indices: indices.map((column) => column + shape[1] - small.shape[1]),
    indptr: starts,
    shape,
    layout: 'HW',
  };
}

/** The last corner of a result, which must have all of its entries. */
function cornerOf(vast, shape) {
  assertCanonicalCsr(vast);
  const indices = vast.indices.map((column) => column - vast.shape[1] + shape[1]);
  return toDense({ data: vast.data, indices, indptr: vast.indptr.slice(-shape[0] - 1), shape, layout: 'HW' });
}

/** Clears the first rows and columns, which the windows of the rest of a vast matrix reach into. */
function withMargin(matrix, margin) {
  const width = matrix.shape[1];
  return { ...matrix, data: matrix.data.map((value, i) => (i < margin * width || i % width < margin ? 0 : value)) };
}

const SMALL = [37, 43];
// Both differences are multiples of every stride below.
const VAST = [SMALL[0] + 600, 2 ** 31 - 1];
const WINDOWS = [
  { kernel: 2 },
  { kernel: [3, 6], ceilMode: true },
  { kernel: 3, stride: 2, padding: 1 },
  { kernel: [2, 4], stride: [1, 3], dilation: [3, 2], padding: [1, 2] },
  { kernel: [1, 2], stride: [2, 3] },
];
const FORWARD = [
  ['max', {}],
  ['max', { relu: true }],
  ['min', {}],
  ['avg', {}],
  ['avg', { countIncludePad: true }],
  ['avg', { divisor: 1, keepType: true }],
  ['avg', { keepType: true }],
  ['lp', { p: 3 }],
];

for (const Type of [
  Float32Array,
  Float64Array,
  Uint8Array,
  Int8Array,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
])
  test(`a corner of a vast matrix of ${Type.name} is pooled as it would be alone`, () => {
    const isFloat = Type.name.startsWith('Float');
    for (const [i, window] of WINDOWS.entries())
      for (const density of [0.05, 0.9]) {
        const x = withMargin(matrixOf(SMALL, { Type, density, special: 0.02, seed: i + 1 }), 12);
        const dy = withMargin(matrixOf(outputShape(x, window), { Type, density, seed: i + 9 }), 3);
        const vastX = inCorner(x, VAST);
        const vastDy = inCorner(dy, outputShape(vastX, window));
        for (const [kind, settings] of FORWARD)
          for (const ignore of [undefined, 0, isFloat ? NaN : x.data.findLast(Boolean)]) {
            const options = { ...window, ...settings, ignore };
            const label = `${kind} ${JSON.stringify(options)} at ${density}`;
            const y = onEveryPool(`${kind}Pool`, vastX, { ...options, sparse: true });
            assertMatches(cornerOf(y, dy.shape), reference.call(`${kind}Pool`, [x, options]), label);
            if (!isFloat || settings.keepType || kind === 'lp') continue;
            const dx = onEveryPool(`${kind}PoolBackward`, vastX, vastDy, { ...options, sparse: true });
            assertMatches(cornerOf(dx, SMALL), reference.call(`${kind}PoolBackward`, [x, dy, options]), label);
          }
      }
    for (const each of pools) assert.ok(each.memoryBytes < 64 * MIB);
  });

test('the gradient of a norm follows the entries of a vast matrix', () => {
  for (const window of WINDOWS)
    for (const p of [0.5, 1, 2, 3]) {
      const x = withMargin(matrixOf(SMALL, { density: 0.4 }), 12);
      const dy = withMargin(matrixOf(outputShape(x, window), { density: 0.7, seed: 2 }), 3);
      const vastX = inCorner(x, VAST);
      const dx = onEveryPool('lpPoolBackward', vastX, inCorner(dy, outputShape(vastX, window)), {
        ...window,
        p,
        sparse: true,
      });
      assertMatches(cornerOf(dx, SMALL), reference.call('lpPoolBackward', [x, dy, { ...window, p }]));
    }
});

test('windows with no cell get their value in a vast matrix', () => {
  const [shape, last] = [[60_000, 70_000], 69_999];
  for (const [Type, method, more, empty, own] of [
    [Float32Array, 'maxPool', {}, -Infinity, 5],
    [Float64Array, 'avgPool', { ignore: -9999 }, -9999, 5 / 4],
    [Int16Array, 'maxPool', {}, -32768, 5],
    [Uint32Array, 'minPool', {}, 2 ** 32 - 1, 0],
  ]) {
    const x = csrFromTriplets({ rows: [1], columns: [last], values: Type.of(5), shape, layout: 'HW' });
    const y = onEveryPool(method, x, { kernel: 2, padding: [[2, 0], 2], sparse: true, ...more });
    assertCanonicalCsr(y);
    const rowOf = (row) => [y.indices, y.data].map((array) => [...array.subarray(y.indptr[row], y.indptr[row + 1])]);
    assert.deepEqual(rowOf(0), [Array.from({ length: 35_002 }, (_, i) => i), Array(35_002).fill(empty)]);
    assert.deepEqual(
      rowOf(1),
      own
        ? [
            [0, 35_000, 35_001],
            [empty, own, empty],
          ]
        : rowOf(2),
    );
    assert.deepEqual(rowOf(30_000), [
      [0, 35_001],
      [empty, empty],
    ]);
    assert.equal(y.data.length, 35_002 + 2 * 30_000 + Number(own !== 0));
    const { data } = pool[method](x, { kernel: 35_000, padding: [0, 35_000], ...more });
    assert.deepEqual([data.length, data[0], data[1], data[3]], [4, empty, 0, empty]);
  }
});

test('a window with no cell gets its value once, also in a band that has a slot for every window', () => {
  const indices = Array.from({ length: 400 }, (_, i) => i * 5e6);
  const x = { data: new Int16Array(400).fill(-3), indices, indptr: [0, 400, 400], shape: [2, 2e9], layout: 'HW' };
  const options = { kernel: [2, 1e8], padding: [0, [1e8, 0]], sparse: true };
  for (const [method, more, expected] of [
    ['maxPool', {}, [-32768]],
    ['maxPool', { ignore: 77 }, [77]],
    ['avgPool', { ignore: 77, divisor: 1 }, [77, ...Array(20).fill(-60)]],
  ])
    assert.deepEqual([...onEveryPool(method, x, { ...options, ...more }).data], expected);
});

test('windows that step over the input are found among channels and frames', () => {
  for (const layout of ['NCHW', 'NHWC']) {
    const x = randomTensor([2, 2, 3, 40_000], { layout, density: 0.0005 });
    const options = { kernel: [2, 20_000], dilation: [4, 1], stride: [1, 10_000], padding: [[5, 3], 20_000] };
    const expected = reference.call('minPool', [x, options]);
    for (const sparse of [false, true]) assertMatches(pool.minPool(toCsr(x), { ...options, sparse }), expected);
  }
});

test('windows that step over one axis of a vast matrix are counted before they are filled in', () => {
  const [rows, columns, values] = [[0, 1, 2], [0, 5, 1_999_999_999], Float32Array.of(1, 2, 3)];
  const x = csrFromTriplets({ rows, columns, values, shape: [3, 2e9], layout: 'HW' });
  const options = { kernel: 2, dilation: [4, 1], sparse: true };
  const y = onEveryPool('maxPool', x, { ...options, padding: [[0, 2], 2] });
  assert.deepEqual([...y.indices], [0, 1, 1e9 + 1]);
  assert.deepEqual([...y.data], [-Infinity, 1, -Infinity]);
  // Here the taps of a whole row of windows fall before and after the matrix.
  assert.throws(() => pool.maxPool(x, { ...options, padding: [1, 0] }), /is too large/);
});

test('entries of a plane find their windows up to the sides that float32 serves, and past them', () => {
  for (const side of [2 ** 19 - 9, 2 ** 19 + 9])
    for (const [shape, layout] of [
      [[1, 1, 5, side], 'NCHW'],
      [[1, 1, side, 5], 'NCHW'],
      [[1, 3, 3, side], 'NHWC'],
    ]) {
      const x = randomTensor(shape, { layout, density: 0.002 });
      const csr = toCsr(x);
      for (const [kernel, stride] of [
        [3, 3],
        [3, 1],
        [5, 7],
        [7, 5],
      ]) {
        const options = { kernel, stride, padding: 2 };
        assert.deepEqual(pool.maxPool(csr, { ...options, sparse: true }), toCsr(pool.maxPool(x, options)));
      }
    }
});

test('a dense dy that is nearly all zeros gives the gradient of a vast matrix', () => {
  const dy = { data: new Float32Array(1e6), shape: [1000, 1000], layout: 'HW' };
  dy.data[1001] = 2e4;
  const dx = pool.avgPoolBackward({ shape: [1e5, 1e5], layout: 'HW' }, dy, { kernel: 100, sparse: true });
  assert.deepEqual(
    [dx.data, dx.indices[0], dx.indptr[100], dx.indptr[200]],
    [new Float32Array(1e4).fill(2), 100, 0, 1e4],
  );
});

test('only a full window of negative values has a negative maximum, unless absent cells are missing', () => {
  const last = 2 ** 31 - 1;
  const x = csrFromTriplets({
    rows: [0, 0, 1, 1, 0, 1, 1, 4, 5],
    columns: [0, 1, 0, 1, 2, 2, 3, last - 1, last - 1],
    values: [-4, -3, -2, -5, -1, -1, -1, -7, -6],
    shape: [6, last],
    layout: 'HW',
  });
  const pooled = (more) => {
    const { data, indices, indptr } = pool.maxPool(x, { kernel: 2, ceilMode: true, sparse: true, ...more });
    return [[...data], [...indices], [...indptr]];
  };
  assert.deepEqual(pooled(), [
    [-2, -6],
    [0, 2 ** 30 - 1],
    [0, 1, 1, 2],
  ]);
  assert.deepEqual(pooled({ ignore: 0 }), [
    [-2, -1, -6],
    [0, 1, 2 ** 30 - 1],
    [0, 2, 2, 3],
  ]);
});

test('a matrix of many bands is binned into every kind of result, in even and in uneven bins', () => {
  const [side, entries, random] = [100_000, 200_000, seededRandom(5)];
  // No entry lies in the middle third of the rows.
  const rows = Int32Array.from({ length: entries }, (_, i) => ((random() + 2 * (i % 2)) * side) / 3);
  const columns = Int32Array.from(rows, () => random() * side);
  const values = Float64Array.from(rows, () => Math.ceil(random() * 9));
  const x = csrFromTriplets({ rows, columns, values, shape: [side, side], layout: 'HW' });
  for (const [window, bins] of [
    [{ kernel: 1000 }, 100],
    [{ kernel: 125 }, 800],
    [{ bins: 77 }, 77],
    [{ outputSize: 77 }, 77],
    [{ outputSize: 1 }, 1],
  ]) {
    // Adaptive windows that overlap take no divisor, so those are averaged.
    const overlaps = window.outputSize === 77;
    const lastBin = (at) => Math.ceil(((at + 1) * bins) / side) - 1;
    const firstBin = overlaps ? (at) => Math.floor((at * bins) / side) : lastBin;
    const sums = new Float64Array(bins * bins);
    for (let i = 0; i < entries; i++)
      for (let row = firstBin(rows[i]); row <= lastBin(rows[i]); row++)
        for (let column = firstBin(columns[i]); column <= lastBin(columns[i]); column++)
          sums[row * bins + column] += values[i];
    const length = (bin) => Math.ceil(((bin + 1) * side) / bins) - Math.floor((bin * side) / bins);
    const expected = overlaps ? sums.map((sum, i) => sum / (length(Math.floor(i / bins)) * length(i % bins))) : sums;
    const options = overlaps ? window : { ...window, divisor: 1 };
    const out = { data: new Float64Array(bins * bins).fill(7), shape: [bins, bins] };
    assert.deepEqual(onEveryPool('avgPool', x, options).data, expected);
    assert.deepEqual(toDense(onEveryPool('avgPool', x, { ...options, sparse: true })).data, expected);
    assert.deepEqual(pools[1].avgPool(x, { ...options, out }).data, expected);
    pool.scope(() => assert.deepEqual(pool.avgPool(x, { ...options, resident: true }).data, expected));
  }
});

test('a long sum of float64 entries neither drifts nor overflows', () => {
  const length = 300_000;
  for (const value of [0.1, 1e308]) {
    const [data, indices] = [new Float64Array(length).fill(value), Int32Array.from({ length }, (_, i) => 7000 * i)];
    const x = { data, indices, indptr: [0, length, length], shape: [2, 2 ** 31 - 1], layout: 'HW' };
    assert.ok(Math.abs(pool.globalAvgPool(x, { ignore: 0 }).data[0] / value - 1) < 1e-15);
  }
});

test('empty rows take no wasm memory', async () => {
  const [capped, rows] = [await testPool({ threads: 1, maxMemoryBytes: 8 * MIB }), 20_000_000];
  const x = csrFromTriplets({
    rows: [rows - 1, 3],
    columns: [5, 1e9],
    values: [2, 7],
    shape: [rows, 2e9],
    layout: 'HW',
  });
  const { data, indices, indptr } = capped.maxPool(x, { kernel: 2, sparse: true });
  assert.deepEqual(
    [...data, ...indices, indptr[1], indptr[2], indptr.at(-2), indptr.at(-1)],
    [7, 2, 5e8, 2, 0, 1, 1, 2],
  );
});

test('a fault anywhere in long arrays is named before out is written', () => {
  const good = toCsr(matrixOf([300, 400], { density: 0.6 }));
  const vast = { ...good, shape: [300, 2e9] };
  for (const [x, options] of [
    [good, { kernel: 100 }],
    [vast, { kernel: [100, 5e8] }],
  ]) {
    const out = { data: new Float32Array(12).fill(7), shape: [3, 4] };
    for (const at of [0, 32767, 32768, good.data.length - 1])
      for (const column of [-1, x.shape[1]]) {
        const call = () => pool.maxPool({ ...x, indices: x.indices.with(at, column) }, { ...options, out });
        assert.throws(call, { name: 'RangeError', message: new RegExp(`^x\\.indices\\[${at}\\] is ${column},`) });
      }
    for (const end of [0, 2 ** 30])
      assert.throws(
        () => pool.maxPool({ ...x, indptr: x.indptr.with(200, end) }, { ...options, out }),
        /x\.indptr\[200\]/,
      );
    assert.deepEqual(out.data, new Float32Array(12).fill(7));
  }
});

test('what would take minutes is refused', () => {
  const x = { data: [1], indices: [0], indptr: [0, 1, 1], shape: [2, 2e9], layout: 'HW' };
  assert.throws(() => pool.maxPool(x, { kernel: 2, padding: 2, sparse: true }), /too large/);
  assert.throws(
    () => pool.maxPool({ data: [1], shape: [1, 1, 1] }, { kernel: 1, padding: 1e9, sparse: true }),
    /too large/,
  );
});

test('vast padding and a vast window cost only their results', () => {
  const padded = pool.avgPool({ data: [3, 0, 5], shape: [1, 1, 3] }, { kernel: 1, padding: 1e9, sparse: true });
  assert.deepEqual([...padded.data, ...padded.indices], [3, 5, 1e9, 1e9 + 2]);
  const x = csrFromTriplets({ rows: [2000], columns: [1e9], values: [2], shape: [4000, 2e9], layout: 'HW' });
  const { data } = onEveryPool('maxPool', x, { kernel: 1100, stride: 1, sparse: true });
  assert.ok(data.length === 1100 ** 2 && data.every((value) => value === 2));
});

test('under a memory cap, entries are expanded from JavaScript and the result comes in pieces, out of order', async () => {
  const capped = await testPool({ threads: 1, maxMemoryBytes: 24 * MIB });
  const dense = matrixOf([40, 30_000], { density: 0.5 });
  for (const kernel of [1, 15]) {
    const options = { kernel, stride: 1, padding: 'same' };
    assertSameBits(capped.maxPool(toCsr(dense), { ...options, sparse: true }), toCsr(pool.maxPool(dense, options)));
  }
});

test('triplets of any integer type are sorted, however they cluster', () => {
  const random = seededRandom(3);
  for (const Index of [Uint8Array, Uint8ClampedArray, Int8Array, Uint16Array, Int16Array, Uint32Array, BigUint64Array])
    for (const shape of [
      [100, 100],
      [100, 30_000],
    ]) {
      const [rows, columns, values] = [100, 100, 5].map((limit) =>
        Array.from({ length: 9000 }, () => Math.floor(random() ** 3 * limit)),
      );
      const expected = new Float64Array(shape[0] * shape[1]);
      for (const [i, value] of values.entries()) expected[rows[i] * shape[1] + columns[i]] += value;
      const typed = (positions) => Index.from(positions, Index === BigUint64Array ? BigInt : Number);
      const csr = csrFromTriplets({ rows: typed(rows), columns: typed(columns), values, shape });
      assertCanonicalCsr(csr);
      assert.deepEqual(toDense(csr).data, expected);
    }
  const negative = { rows: Int8Array.of(-1), columns: [0], values: [1], shape: [300, 2] };
  assert.throws(() => csrFromTriplets(negative), /^RangeError: rows\[0\] is -1/);
});
