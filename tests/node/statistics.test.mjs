// `statsPool`: its values against the reference, the rules of its variance, its results and its errors.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertMatches, assertSameBits } from '../support/compare.mjs';
import { statistic } from '../support/reference-statistics.mjs';
import {
  csrOf,
  FLOAT_TYPES,
  INTEGER_TYPES,
  MIB,
  randomMask,
  randomTensor,
  seededRandom,
  testPool,
} from '../support/tensors.mjs';

const ALL = ['min', 'max', 'argmin', 'argmax', 'mean', 'rms', 'variance', 'std', 'sum', 'count'];
const [pool, alone] = [await testPool(), await testPool({ threads: 1 })];

/** Compares a call with the reference, and with the same call on one thread. */
function check(x, options) {
  const [results, serial] = [pool.statsPool(x, options), alone.statsPool(x, options)];
  assert.deepEqual(Object.keys(results), options.stats);
  for (const name of options.stats) {
    const label = `${name} of ${(x.data ?? x).constructor.name}`;
    assertSameBits(results[name], serial[name], label);
    const root = (variance) => (variance > 0 && variance !== options.ignore ? Math.sqrt(variance) : variance);
    const data = name === 'variance' ? results[name].data.map(root) : results[name].data;
    assertMatches({ ...results[name], data }, statistic(name, x, options), label);
  }
  return results;
}

const valuesOf = (results) => Object.values(results).map(({ data }) => Array.from(data));

const WINDOWS = [
  { kernel: 2 },
  { kernel: [5, 9], ceilMode: true },
  { kernel: 3, stride: 1, padding: 1 },
  { kernel: 7, stride: 2, dilation: [1, 2], padding: 8 },
  { outputSize: [4, 5] },
  { bins: [3, 4] },
  {
    edges: [
      [0, 4, 4, 13],
      [2, 3, 19],
    ],
  },
];

for (const Type of [...FLOAT_TYPES, ...INTEGER_TYPES])
  test(`all statistics of a ${Type.name}, in each kind of window`, () => {
    for (const [seed, window] of WINDOWS.entries()) {
      const [shape, layout] = seed % 2 ? [[2, 13, 19, 3], 'NHWC'] : [[2, 2, 13, 19], 'NCHW'];
      const x = randomTensor(shape, { Type, layout, seed, special: 0.01, density: 0.7 });
      check(x, { ...window, stats: ALL });
      check(x, { ...window, stats: ALL, ignore: 0, ddof: 1 });
      check(x, { ...window, stats: ALL.filter((_, i) => i % 3 === seed % 3), mask: randomMask([2, 13, 19]) });
    }
  });

test('inputs of many tiles, and windows that go in two steps', () => {
  const [length, stats] = [150_001, ['std', 'argmax', 'min', 'rms', 'mean']];
  for (const Type of [Float32Array, Float64Array, Int16Array]) {
    const signal = randomTensor([length], { Type, layout: 'W', density: 0.9 });
    check(signal, { bins: 170, stats });
    check(signal, { bins: 1, stats, ignore: 0 });
    check(signal, { kernel: 3000, stride: 1400, stats });
  }
  const image = randomTensor([300, 400], { Type: Uint8Array, layout: 'HW' });
  check(image, { kernel: [4, 3], stride: [3, 1], stats: ['mean', 'std', 'max'] });
  check(image, { kernel: 250, stride: 50, stats: ['variance', 'argmin', 'count'] });
});

test('the local mean and variance of bytes, up to windows whose squares fill 32 bits', () => {
  const stats = ['mean', 'std', 'variance'];
  for (const Type of [Uint8Array, Int8Array]) {
    const image = randomTensor([150, 201, 3], { Type, layout: 'HWC', special: 0.3 });
    check(image, { kernel: [2, 3], stride: 1, padding: 'same', ddof: 1, stats });
    for (const [bright, dark] of Type === Int8Array ? [[127, -128]] : [[255, 254]]) {
      const data = Type.from({ length: 256 * 260 }, (_, i) => (i % 260 === 259 && i < 999 ? dark : bright));
      check({ data, shape: [256, 260], layout: 'HW' }, { kernel: 256, stride: 1, stats });
    }
  }
});

test('a variance does not cancel, and is 0 for a constant window', () => {
  const random = seededRandom(5);
  for (const [Type, level, noise] of [
    [Float32Array, 101325.1, 0.05],
    [Float64Array, 1.7e9 + 0.1, 1e-5],
    [Uint16Array, 65530, 3],
    [Uint32Array, 2 ** 32 - 9, 3],
  ]) {
    const x = Type.from({ length: 6000 }, (_, i) => (i < 3000 ? level : level + noise * random()));
    for (const window of [{ kernel: 3 }, { kernel: 1000 }, { kernel: 7, stride: 2 }, { kernel: 2500, stride: 100 }]) {
      const { std } = check(x, { ...window, stats: ['std', 'variance'] });
      assert.equal(std.data[0], 0);
    }
    const constant = new Type(300_001).fill(level);
    assert.deepEqual(valuesOf(pool.statsPool(constant, { bins: 1, stats: ['std'] })), [[0]]);
  }
});

test('the variance of a long sliding window does not drift on a ramp', () => {
  const [kernel, step] = [400_000, 2 ** -22 * 3];
  const times = Float64Array.from({ length: 600_000 }, (_, i) => 1.7e9 + i * step);
  const expected = step * Math.sqrt((kernel ** 2 - 1) / 12);
  for (const std of pool.statsPool(times, { kernel, stride: 1000, stats: ['std'] }).std.data)
    assert.ok(Math.abs(std - expected) <= 1e-12 * 1.7e9, `${std} is not ${expected}`);
});

test('a huge cell, an infinity or a NaN affects only the windows that hold it', () => {
  const stats = ['mean', 'rms', 'std', 'sum'];
  for (const Type of FLOAT_TYPES)
    for (const window of [{ kernel: 50 }, { kernel: 5, stride: 1 }, { kernel: 50, stride: 1 }])
      for (const intruder of [Type === Float32Array ? 3e38 : 1.7e308, -Infinity, NaN]) {
        const { data } = randomTensor([500], { Type });
        const before = pool.statsPool(data, { ...window, stats });
        data[0] = intruder;
        const after = pool.statsPool(data, { ...window, stats });
        for (const name of stats) assertSameBits(after[name].data.slice(1), before[name].data.slice(1), name);
        assert.equal(Number.isNaN(after.std.data[0]), !Number.isFinite(intruder));
      }
});

test('sums of integers are exact, also where partial sums pass 2^53', () => {
  const half = 2 ** 22 + 2 ** 20;
  const x = new Int32Array(2 * half + 1).fill(2 ** 31 - 1, 0, half).fill(1 - 2 ** 31, half);
  assert.deepEqual(valuesOf(pool.statsPool(x, { bins: 1, stats: ['sum', 'count'] })), [[1 - 2 ** 31], [x.length]]);
  assert.deepEqual(valuesOf(pool.statsPool(x.subarray(0, half - 1), { bins: 1, stats: ['mean'] })), [[2 ** 31 - 1]]);
});

test('windows with one cell or none, and a mean that would be the ignored value', () => {
  const x = Int16Array.of(7, 7, 7, 3, 6, 8);
  const results = pool.statsPool(x, { kernel: 2, ignore: 7, ddof: 1, stats: ALL });
  assert.deepEqual(valuesOf(results), [
    [7, 3, 6],
    [7, 3, 8],
    [-1, 3, 4],
    [-1, 3, 5],
    [7, 3, 7 + 2 ** -21],
    [7, 3, Math.fround(Math.sqrt(50))],
    [7, NaN, 2],
    [7, NaN, Math.fround(Math.SQRT2)],
    [0, 3, 14],
    [0, 1, 2],
  ]);
});

test('CSR and resident inputs, and results that are resident, given, or images', () => {
  const [x, options] = [randomTensor([2, 3, 8, 9], { density: 0.3 }), { kernel: 2, stats: ['std', 'argmin'] }];
  const expected = valuesOf(check(x, options));
  assert.deepEqual(valuesOf(pool.statsPool(csrOf(x), options)), expected);
  pool.scope(() => {
    const results = pool.statsPool(pool.tensor(x), { ...options, resident: true });
    assert.deepEqual(valuesOf(results), expected);
    const out = { std: results.std, argmin: { data: new Int32Array(96), shape: [2, 3, 4, 4] } };
    out.std.data.fill(0);
    assert.equal(pool.statsPool(x, { ...options, out }), out);
    assert.deepEqual(valuesOf(out), expected);
  });
  const image = { data: new Uint8ClampedArray(96), width: 6, height: 4 };
  const { max, count } = pool.statsPool(image, { kernel: 2, stats: ['max', 'count', 'max'] });
  assert.deepEqual([max.width, max.height, max.data.constructor, count.width], [3, 2, Uint8ClampedArray, 3]);
  const none = pool.statsPool({ data: new Float32Array(), shape: [0, 1, 4, 4] }, options);
  assert.deepEqual(none.std.shape, [0, 1, 2, 2]);
});

test('small, disjoint and global windows work under a cap of 8 MiB', async () => {
  const capped = await testPool({ threads: 1, maxMemoryBytes: 8 * MIB });
  for (const Type of [Uint8Array, Float64Array]) {
    const x = { data: new Type(2 ** 20).fill(3), shape: [1024, 1024], layout: 'HW' };
    for (const window of [{ kernel: 2 }, { kernel: 3, stride: 1 }, { bins: 7 }, { outputSize: 1 }]) {
      const { mean, std } = capped.statsPool(x, { ...window, stats: ALL, ignore: 0 });
      assert.deepEqual([mean.data.at(-1), std.data.at(-1)], [3, 0]);
    }
  }
});

test('bad arguments are refused by name', () => {
  const x = Float32Array.of(1, 2, 3, 4);
  const [min, shared] = [new Float32Array(2).fill(9), new Float32Array(2)];
  for (const [options, name, message] of [
    [{}, 'TypeError', /stats is undefined.*'min'.*'count'/],
    [{ stats: 'std' }, 'TypeError', /stats is 'std', but must be a list/],
    [{ stats: [] }, 'RangeError', /one or more/],
    [{ stats: ['min', 'stdev'] }, 'RangeError', /stats\[1\] is 'stdev'.*'std'/],
    [{ stats: ['toString'] }, 'RangeError', /stats\[0\]/],
    [{ stats: ['median'] }, 'RangeError', /medianPool/],
    [{ stats: [4] }, 'TypeError', /stats\[0\] is 4/],
    [{ stats: ['std'], ddof: 2 }, 'RangeError', /ddof is 2, but must be 0 or 1/],
    [{ stats: ['std'], ddof: '1' }, 'TypeError', /ddof/],
    [{ stats: ['std'], sparse: true }, 'TypeError', /no option 'sparse'/],
    [{ stats: ['min', 'max'], out: { min } }, 'TypeError', /out\.max is undefined/],
    [{ stats: ['min', 'count'], out: { min, count: shared } }, 'TypeError', /out\.count.*int32/],
    [{ stats: ['min', 'max'], out: { min: shared, max: shared } }, 'RangeError', /out\.max overlaps/],
    [{ stats: ['min'], out: { min }, resident: true }, 'TypeError', /out\.min.*resident/],
  ])
    assert.throws(() => pool.statsPool(x, { kernel: 2, ...options }), { name, message });
  assert.deepEqual(Array.from(min), [9, 9]);
});
