// Averages whose colours are weighted by alpha: when that is the default, and on images of many tiles.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { randomImage, weightedMeans } from '../support/images.mjs';
import { MIB, testPool } from '../support/tensors.mjs';

const pools = await Promise.all([1, 3].map((threads) => testPool({ threads })));
const [pool] = pools;

const whiteAndClear = { data: Uint8Array.of(255, 255, 255, 255, 0, 0, 0, 0), width: 2, height: 1 };
const [WHITE, GREY] = [
  [255, 255, 255, 128],
  [128, 128, 128, 128],
];

test('alpha weights an RGBA image, unless the image or the call says otherwise', () => {
  const bands = { data: whiteAndClear.data, shape: [1, 2, 4], layout: 'HWC' };
  for (const [x, options, expected] of [
    [whiteAndClear, {}, WHITE],
    [pool.tensor(whiteAndClear), {}, WHITE],
    [bands, { alpha: true }, WHITE],
    [bands, {}, GREY],
    [whiteAndClear, { alpha: false }, GREY],
    [whiteAndClear, { ignore: 7 }, GREY],
    [{ ...whiteAndClear, premultiplied: true }, {}, GREY],
    [{ ...whiteAndClear, hasAlpha: false }, {}, GREY],
  ]) {
    assert.deepEqual([...pool.avgPool(x, { kernel: [1, 2], keepType: true, ...options }).data], expected);
    assert.deepEqual([...pool.globalAvgPool(x, { keepType: true, ...options }).data], expected);
    assert.deepEqual([...pool.shrink(x, { fit: 1, ...options }).data], expected);
  }
});

test('a repeated call on resident tensors still weights', () => {
  const [x, out] = [pool.tensor(whiteAndClear), pool.tensor({ shape: [1, 1, 1, 4], layout: 'NHWC', dtype: 'uint8' })];
  for (const alpha of [undefined, undefined, false, false, true, true])
    assert.deepEqual([...pool.globalAvgPool(x, { out, alpha }).data], alpha === false ? GREY : WHITE);
});

/** The cells of each window on an axis. One that is counted but lies in the padding is outside the axis. */
function windowsOf(size, outputs, { kernel, stride = kernel, dilation = 1, padding = 0, countIncludePad, bins }) {
  return Array.from({ length: outputs }, (_, o) => {
    const [start, end] = [(o * size) / outputs, ((o + 1) * size) / outputs];
    const cells = kernel
      ? Array.from({ length: kernel }, (_, tap) => o * stride - padding + tap * dilation)
      : Array.from(
          { length: (bins ? Math.floor(end) : Math.ceil(end)) - Math.floor(start) },
          (_, i) => Math.floor(start) + i,
        );
    return cells.filter((cell) => countIncludePad || (cell >= 0 && cell < size)).map((cell) => [cell, 1]);
  });
}

const WINDOWS = [
  { kernel: 2 },
  { kernel: 7 },
  { kernel: 40, padding: 9, countIncludePad: true },
  { kernel: 3, stride: 2, padding: 2, countIncludePad: true },
  { kernel: 21, stride: 9, padding: 10 },
  { kernel: 2, stride: 3, dilation: 301 },
  { outputSize: [50, 90] },
  { bins: [7, 300] },
  { outputSize: 1 },
];

// The upper tiles are opaque, and the lower ones are not.
const image = randomImage(601, 503, 4, { alphaAt: (row) => (row < 300 ? 255 : undefined) });
const deep = randomImage(333, 311, 2, { Type: Uint16Array, alphaAt: (row) => (row < 200 ? 65535 : undefined) });

for (const windows of WINDOWS)
  test(`${JSON.stringify(windows)} gives the weighted means, on any threads`, () => {
    for (const x of [image, deep]) {
      const { height, width } = pool.avgPool(x, windows);
      const means = weightedMeans(x, windowsOf(x.height, height, windows), windowsOf(x.width, width, windows), true);
      for (const each of pools) {
        assert.deepEqual(each.avgPool(x, { ...windows, alpha: true }).data, Float32Array.from(means));
        const rounded = each.avgPool(x, { ...windows, alpha: true, keepType: true }).data;
        assert.equal(
          rounded.findIndex((cell, i) => !(Math.abs(cell - means[i]) < 0.51)),
          -1,
        );
      }
    }
  });

test('one alpha above 0 gives just what no weighting gives, also under a cap of 8 MiB', async () => {
  const small = await testPool({ threads: 1, maxMemoryBytes: 8 * MIB });
  for (const alpha of [255, 3]) {
    const x = randomImage(1201, 401, 4, { alphaAt: () => alpha });
    for (const windows of WINDOWS.filter(({ countIncludePad }) => !countIncludePad))
      for (const keepType of [true, false]) {
        const [weighted, plain] = [
          { ...windows, keepType },
          { ...windows, keepType, alpha: false },
        ];
        const isSmall = !windows.dilation && !windows.stride;
        assert.deepEqual((isSmall ? small : pool).avgPool(x, weighted).data, pool.avgPool(x, plain).data);
      }
  }
});

test('a masked pixel has no weight', () => {
  const x = { data: Uint8Array.of(9, 9, 9, 255, 200, 100, 0, 30, 100, 0, 0, 10), width: 3, height: 1 };
  assert.deepEqual([...pool.globalAvgPool(x, { mask: [0, 1, 1] }).data], [175, 75, 0, 20]);
});

test('alpha: true is refused where it cannot weight', () => {
  for (const [x, options, error] of [
    [whiteAndClear, { divisor: 1 }, /^TypeError: alpha: true .* divisor/],
    [whiteAndClear, { ignore: 0 }, /^TypeError: alpha: true .* ignore/],
    [whiteAndClear, { alpha: 'yes' }, /^TypeError: alpha is 'yes'/],
    [{ ...whiteAndClear, data: new Float32Array(8) }, {}, /^TypeError: x is float32/],
    [{ ...whiteAndClear, data: new Uint8Array(6) }, {}, /^RangeError: .*2 or 4 channels/],
    [{ data: whiteAndClear.data, shape: [4, 1, 2], layout: 'CHW' }, {}, /^RangeError: .*which lie last/],
  ])
    assert.throws(() => pool.globalAvgPool(x, { alpha: true, ...options }), error);
  assert.throws(() => pool.maxPool(whiteAndClear, { kernel: 1, alpha: true }), /no option 'alpha'/);
});
