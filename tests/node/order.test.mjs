// Medians, quantiles and modes through the public API, against sorting each window.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertSameBits } from '../support/compare.mjs';
import { geometry, RANGES } from '../support/reference.mjs';
import { windowAt } from '../support/reference-windows.mjs';
import {
  csrOf,
  FLOAT_TYPES,
  INTEGER_TYPES,
  LAYOUTS,
  MIB,
  randomMask,
  randomTensor,
  seededRandom,
  shapeIn,
  testPool,
} from '../support/tensors.mjs';

const pool = await testPool();
const alone = await testPool({ threads: 1 });

function modeOf(sorted) {
  let [mode, longest] = [0, 0];
  for (let start = 0, end = 1; end <= sorted.length; end++) {
    if (sorted[end] === sorted[start]) continue;
    if (end - start > longest) [mode, longest] = [sorted[start], end - start];
    start = end;
  }
  return mode;
}

/** For finite cells, and a `q` that makes the arithmetic exact. */
function quantileOf(sorted, q) {
  const position = q * (sorted.length - 1);
  const [low, high] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]];
  return low + (high - low) * (position % 1);
}

/** Compares the windows at the ends of the result, and a few hundred others. */
function assertSorted(method, x, options, y) {
  const { input, axes, output } = geometry(x, options);
  const { ignore, mask, q = 0.5 } = options;
  assert.deepEqual(y.shape, output.shape);
  const [random, count] = [seededRandom(5), output.planes * output.cells];
  const samples = Math.min(count, 200, Math.ceil(2e5 / (windowAt(axes, output.cells >> 1).positions.length || 1)));
  for (let i = 0; i < samples; i++) {
    const place = count === samples ? i : ([0, count - 1][i] ?? Math.floor(random() * count));
    const [plane, position] = [Math.floor(place / output.cells), place % output.cells];
    const cells = windowAt(axes, position)
      .positions.filter((at) => !mask || mask.data[Math.floor(plane / input.channels) * input.cells + at])
      .map((at) => x.data[input.at(plane, at)])
      .filter((cell) => cell !== ignore && !Object.is(cell, ignore));
    const sorted = Float64Array.from(cells).sort();
    let wanted = method === 'modePool' ? modeOf(sorted) : quantileOf(sorted, q);
    if (y.data.constructor.name in RANGES) wanted = Math.sign(wanted) * Math.round(Math.abs(wanted));
    if (cells.length === 0) wanted = ignore ?? 0;
    const [got, [stored]] = [y.data[output.at(plane, position)], y.data.constructor.of(wanted)];
    assert.equal(got + 0, stored + 0, `${method} of ${x.data.constructor.name} ${x.layout}, at ${place}`);
  }
}

const same = (kernel, more) => ({ kernel, stride: 1, padding: 'same', ...more });

/** Channels first. Each has more bytes than a tile in some type. */
const CASES = {
  'small windows': [[1, 3, 260, 401], same(3)],
  'small even windows': [[2, 2, 301, 303], { kernel: 2, ceilMode: true }],
  'small dilated windows with a stride': [
    [1, 2, 30, 60, 70],
    { kernel: [2, 3, 3], stride: 2, dilation: 2, padding: 3 },
  ],
  'small uneven windows': [[1, 2, 300, 400], { outputSize: [70, 111] }],
  'wide windows': [[1, 2, 250, 310], same([21, 17])],
  'a long window': [[1, 1, 150_000], same(1200)],
  'wide dilated windows': [[1, 1, 300, 400], same(17, { dilation: 3, stride: 2 })],
  'wide windows that abut': [[1, 2, 300, 410], { kernel: [30, 41] }],
  'bins of a few cells': [[1, 1, 400_000], { bins: 70_001 }],
  'wide bins': [[1, 2, 300, 400], { bins: [7, 11] }],
  'edges around none, few and many cells': [[1, 2, 200_000], { edges: [5, 5, 6, 9, 90_000, 90_000, 90_100, 199_000] }],
  'one window': [[1, 2, 400, 400], { outputSize: 1 }],
};

for (const [name, [shape, window]] of Object.entries(CASES))
  test(`${name}, in every type`, () => {
    for (const [i, Type] of [...FLOAT_TYPES, ...INTEGER_TYPES].entries()) {
      const layout = LAYOUTS[i % 2];
      const calls = [
        ['medianPool', { keepType: i % 3 === 0 }],
        ['quantilePool', { q: 0.875, mask: randomMask([shape[0], ...shape.slice(2)]) }],
        ['modePool', { ignore: 1 }],
      ];
      for (const [method, own] of i < 3 ? calls : [calls[i % 3]]) {
        const x = randomTensor(shapeIn(layout, shape), { Type, layout, seed: i + 1, ties: method === 'modePool' });
        const options = { ...window, ...own };
        const y = pool[method](x, options);
        assertSorted(method, x, options, y);
        if (i < 3) assertSameBits(y, alone[method](x, options));
      }
    }
  });

test('modes of labels, with few values in a window or many, and with the ends of their type among them', () => {
  for (const [seed, Type] of [Float32Array, ...INTEGER_TYPES].entries())
    for (const kernel of [2, 4, 9])
      for (const values of [{ ties: true }, { special: 0.9 * (Type !== Float32Array) }]) {
        const x = randomTensor([1, 1, 523, 1031], { Type, seed: seed + 1, ...values });
        const options = { kernel, ceilMode: true };
        assertSorted('modePool', x, options, pool.modePool(x, options));
      }
});

const valuesOf = (method, cells, options) => [...pool[method](cells, options).data];

test('results are typed as averages are, and a mode as its cells', () => {
  const typeOf = (method, Type, more) => pool[method](new Type(4), { kernel: 2, ...more }).data.constructor;
  assert.equal(typeOf('medianPool', Uint8Array), Float32Array);
  assert.equal(typeOf('medianPool', Int32Array), Float64Array);
  assert.equal(typeOf('medianPool', Uint8ClampedArray, { keepType: true }), Uint8ClampedArray);
  assert.equal(typeOf('modePool', Int16Array), Int16Array);
  const out = { data: new Int8Array(2), shape: [2] };
  assert.equal(pool.medianPool(Int8Array.of(1, 2, -1, -2), { kernel: 2, out }), out);
  assert.deepEqual([...out.data], [2, -2]);
});

test('infinities, NaN and zeros', () => {
  const pairs = [1, Infinity, Infinity, Infinity, -Infinity, 2, -Infinity, Infinity, NaN, 1, -1.5e308, 1.5e308];
  assert.deepEqual(valuesOf('medianPool', pairs, { kernel: 2 }), [Infinity, Infinity, -Infinity, NaN, NaN, 0]);
  assert.deepEqual(valuesOf('quantilePool', [1, Infinity], { kernel: 2, q: 0 }), [1]);
  assert.deepEqual(valuesOf('medianPool', [-0, -0, -0], { kernel: 3 }), [-0]);
  assert.deepEqual(valuesOf('modePool', [-0, 0, -1, 3, 2, 2, 2, NaN], { kernel: 4 }), [0, NaN]);
});

test('only a window with no cell gives the ignored value', () => {
  const [cells, options] = [[4, 6, 5, 5, 5, 7], { kernel: 2, ignore: 5 }];
  assert.deepEqual(valuesOf('medianPool', Uint8Array.from(cells), { ...options, keepType: true }), [6, 5, 7]);
  assert.deepEqual(valuesOf('medianPool', Uint8Array.from(cells), options), [5 + 2 ** -21, 5, 7]);
  assert.deepEqual(valuesOf('medianPool', cells, options), [5 + 2 ** -50, 5, 7]);
  assert.deepEqual(valuesOf('modePool', cells, options), [4, 5, 7]);
});

test('CSR and resident tensors give what plain ones do, and an image gives an image', () => {
  const x = randomTensor([2, 2, 20, 30], { density: 0.6 });
  const plain = pool.medianPool(x, same(3));
  assertSameBits(pool.medianPool(csrOf(x), same(3)), plain);
  pool.scope(() => assertSameBits(pool.medianPool(pool.tensor(x), same(3, { resident: true })), plain));
  const { width, height } = pool.modePool({ data: new Uint8Array(4 * 6 * 8), width: 6, height: 8 }, { kernel: 2 });
  assert.deepEqual([width, height], [3, 4]);
});

test('bad options are named', () => {
  const x = new Float32Array(4);
  for (const q of [undefined, '0.5', [0.5]])
    assert.throws(() => pool.quantilePool(x, { kernel: 2, q }), /^TypeError: q /);
  for (const q of [90, -0.1, NaN]) assert.throws(() => pool.quantilePool(x, { kernel: 2, q }), /^RangeError: q /);
  assert.throws(() => pool.medianPool(x, { kernel: 2, q: 0.5 }), /medianPool has no option 'q'/);
  assert.throws(() => pool.medianPool(x, { kernel: 2, sparse: true }), /no option 'sparse'/);
  assert.throws(() => pool.modePool(x, { kernel: 2, keepType: true }), /no option 'keepType'/);
});

test('a vast window takes memory in proportion, or is refused', async () => {
  const cells = 10_000_001;
  const x = new Float32Array(cells);
  for (let i = 0; i < cells; i++) x[i] = (i * 7919) % cells;
  const roomy = await testPool({ threads: 1 });
  assert.deepEqual([...roomy.medianPool(x, { outputSize: 1 }).data], [5_000_000]);
  assert.ok(roomy.memoryBytes < 20 * cells, `${roomy.memoryBytes} bytes`);

  const capped = await testPool({ threads: 1, maxMemoryBytes: 8 * MIB });
  assert.throws(() => capped.medianPool(x, { outputSize: 1 }), /^RangeError: out of memory/);
  for (const options of [same(3), { kernel: 1000 }])
    for (const method of ['medianPool', 'modePool']) {
      const part = { data: x.subarray(0, 2_000_000), shape: [1, 1, 2_000_000] };
      assertSorted(method, part, options, capped[method](part, options));
    }
});
