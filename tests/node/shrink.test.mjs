// `pool.shrink`: known values, inputs that are cut into tiles and shared among threads, and what bad calls get.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { crop, toCsr } from 'wasm-pooling';
import { areas, randomImage, weightedMeans } from '../support/images.mjs';
import { INTEGER_TYPES, MIB, testPool } from '../support/tensors.mjs';

const pools = await Promise.all([1, 3].map((threads) => testPool({ threads })));
const [pool] = pools;

const cells = (x, options) => [...pool.shrink(x, options).data];
const blank = (width, height) => ({ data: new Uint8Array(width * height), width, height });

test('a cell counts by the share of it that is covered', () => {
  assert.deepEqual(cells(Uint8Array.of(0, 90, 0), { outputSize: 2 }), [30, 30]);
  assert.deepEqual(cells(Int8Array.of(-1, -2, 0, 0, 1, 2), { outputSize: 3 }), [-2, 0, 2]);
  assert.deepEqual(cells(Float32Array.of(2, 2, 2, NaN, 1, 1), { outputSize: 4 }), [2, 2, NaN, 1]);
});

test('a constant stays constant, also at the ends of its type', () => {
  const constants = INTEGER_TYPES.flatMap((Type) => [Type.of(-1), Type.of(2 ** (8 * Type.BYTES_PER_ELEMENT - 1))]);
  constants.push(Float32Array.of(3.4e38), Float32Array.of(1e-45), Float64Array.of(Number.MIN_VALUE));
  for (const one of constants) {
    const x = { data: new one.constructor(211 * 307).fill(one[0]), shape: [211, 307], layout: 'HW' };
    for (const outputSize of [[100, 99], 2]) assert.deepEqual(new Set(cells(x, { outputSize })), new Set(one));
  }
});

test('sums of float64 neither overflow nor lose digits', () => {
  for (const value of [Number.MAX_VALUE, 0.1, 1e-290])
    for (const shape of [
      [1, 7],
      [33, 35],
      [1, 600_001],
      [300_001, 2],
    ])
      for (const mean of cells(
        { data: new Float64Array(shape[0] * shape[1]).fill(value), shape, layout: 'HW' },
        { fit: 2 },
      ))
        assert.ok(Math.abs(mean / value - 1) < 1e-12, `${mean} for ${value} in ${shape}`);
});

test('missing cells have no share, and a mean of the others is never the ignored value', () => {
  assert.deepEqual(cells(Int16Array.of(6, 9, -1, -1, -1), { outputSize: 3, ignore: -1 }), [7, 9, -1]);
  assert.deepEqual(cells(Uint8Array.of(4, 7, 4), { outputSize: 2, ignore: 5 }), [6, 6]);
  assert.deepEqual(cells(Float64Array.of(-1, 2, -1), { outputSize: 2, ignore: 0 }), [5e-324, 5e-324]);
  assert.deepEqual(cells(Float32Array.of(NaN, NaN, 3), { outputSize: 2, mask: [0, 0, 1] }), [0, 3]);
});

test('fit keeps the proportions, and neither enlarges nor empties', () => {
  const sides = (x, fit) => pool.shrink(x, { fit }).shape.slice(1, 3);
  assert.deepEqual(sides(blank(403, 302), 32), [24, 32]);
  assert.deepEqual(sides(blank(100, 301), [Infinity, 10]), [30, 10]);
  assert.deepEqual(sides(blank(5, 3), Infinity), [3, 5]);
  assert.deepEqual(sides(blank(900, 1), 9), [1, 9]);
});

test('linear averages light, leaves alpha as it is, and keeps every level', () => {
  const x = { data: Uint8Array.of(0, 0, 0, 0, 255, 255, 255, 255), width: 2, height: 1 };
  assert.deepEqual(cells(x, { fit: 1, linear: true }), [255, 255, 255, 128]);
  assert.deepEqual(cells(x, { fit: 1, linear: true, alpha: false }), [188, 188, 188, 128]);
  assert.deepEqual(cells({ ...x, hasAlpha: false }, { fit: 1, linear: true }), [188, 188, 188, 188]);
  assert.deepEqual(cells({ ...x, data: Uint8Array.of(0, 0, 255, 255) }, { fit: 1, linear: true }), [188, 128]);
  const levels = Uint8Array.from({ length: 256 }, (_, level) => level);
  const bands = { data: Uint8Array.of(...levels, ...levels, ...levels), shape: [3, 256], layout: 'HW' };
  assert.deepEqual(cells(bands, { outputSize: [2, 256], linear: true }), [...levels, ...levels]);
});

const mostlyOpaque = (row) => (row % 200 < 150 ? 255 : undefined);

for (const [name, image, size, alpha] of [
  ['a thumbnail', randomImage(811, 607, 4, { alphaAt: mostlyOpaque }), [41, 55], true],
  ['a slight shrink', randomImage(501, 403, 4, { alphaAt: mostlyOpaque }), [377, 401], true],
  ['halving', randomImage(500, 402, 4, { alphaAt: mostlyOpaque }), [201, 250], true],
  ['vast windows', randomImage(1001, 907, 4, { alphaAt: mostlyOpaque }), [2, 1], true],
  ['three channels', randomImage(701, 503, 3), [101, 299], false],
  ['grey', randomImage(1103, 809, 1), [500, 23], false],
  ['grey with alpha', randomImage(701, 503, 2, { alphaAt: mostlyOpaque }), [99, 98], true],
  ['16 bits with alpha', randomImage(401, 303, 4, { Type: Uint16Array }), [99, 98], true],
])
  test(`${name}: the exact means, rounded, on any threads and from any storage`, () => {
    const means = weightedMeans(image, areas(image.height, size[0]), areas(image.width, size[1]), alpha);
    const [expected, options] = [image.data.constructor.from(means, Math.round), { outputSize: size, alpha }];
    for (const each of pools) {
      const { data, ...described } = each.shrink(image, options);
      const shape = [1, ...size, data.length / size[0] / size[1]];
      assert.deepEqual(data, expected);
      assert.deepEqual(described, { shape, layout: 'NHWC', height: size[0], width: size[1] });
      each.scope(() =>
        assert.deepEqual(each.shrink(each.tensor(image), { ...options, resident: true }).data, expected),
      );
    }
  });

test('a crop, a CSR matrix and out give what a plain tensor does', () => {
  const x = { data: Float32Array.from(randomImage(37, 29, 1).data), shape: [29, 37], layout: 'HW' };
  const [expected, out] = [pool.shrink(x, { outputSize: 8 }), { data: new Float32Array(64), shape: [8, 8] }];
  assert.deepEqual(pool.shrink(toCsr(x), { outputSize: 8 }), expected);
  assert.equal(pool.shrink(x, { outputSize: 8, out }), out);
  assert.deepEqual(out.data, expected.data);
  const rows = { ...x, data: x.data.subarray(37 * 3, 37 * 20), shape: [17, 37] };
  assert.deepEqual(
    cells(
      crop(x, [
        [3, 20],
        [0, 37],
      ]),
      { fit: 9 },
    ),
    cells(rows, { fit: 9 }),
  );
  assert.deepEqual(pool.shrink({ data: new Uint8Array(0), shape: [0, 3, 5, 5] }, { fit: 2 }).shape, [0, 3, 2, 2]);
});

test('large inputs of any proportions work under a cap of 8 MiB', async () => {
  const [small, data] = [await testPool({ threads: 1, maxMemoryBytes: 8 * MIB }), new Uint8Array(16e6).fill(200)];
  for (const width of [1, 40, 2000, 100_000, 4e6]) {
    const image = { data, width, height: 4e6 / width };
    for (const fit of [3, 777])
      assert.ok(
        small.shrink(image, { fit }).data.every((byte) => byte === 200),
        `${width} to ${fit}`,
      );
    assert.deepEqual([...small.globalAvgPool(image).data], [200, 200, 200, 200]);
  }
});

test('bad options are refused by name', () => {
  for (const [options, error, x = blank(4, 4)] of [
    [undefined, /^TypeError: shrink needs fit or outputSize/],
    [{ fit: 2, outputSize: 2 }, /^TypeError: .*not both/],
    [{ outputSize: [4, 5] }, /^RangeError: outputSize is \[4, 5\].*Use fit/],
    [{ outputSize: 0 }, /^RangeError: outputSize is 0/],
    [{ fit: 0.5 }, /^RangeError: fit is 0.5/],
    [{ fit: NaN }, /^RangeError: fit is NaN/],
    [{ fit: [2, '2'] }, /^TypeError: fit\[1\] is '2'/],
    [{ fit: [2] }, /^RangeError: fit is \[2\]/],
    [{ kernel: 2 }, /^TypeError: shrink has no option 'kernel'/],
    [{ fit: 2, sparse: true }, /^TypeError: shrink has no option 'sparse'/],
    [{ fit: 2, linear: 1 }, /^TypeError: linear is 1/],
    [{ fit: 2, linear: true }, /^TypeError: x is float32, but linear/, new Float32Array(4)],
    [{ fit: 2, alpha: true }, /^RangeError: .*2 or 4 channels/],
  ])
    assert.throws(() => pool.shrink(x, options), error);
});
