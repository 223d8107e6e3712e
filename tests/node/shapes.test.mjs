// Short layouts, bare arrays, images and the option `layout`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { csrFromTriplets, outputShape, toCsr, toDense } from 'wasm-pooling';
import { assertSameBits } from '../support/compare.mjs';
import { randomTensor, testPool } from '../support/tensors.mjs';

const pool = await testPool();
const kernel = 2;
const SIZES = { N: 2, C: 3, D: 4, H: 5, W: 6 };
const SHORT_LAYOUTS = ['W', 'HW', 'DHW'].flatMap((axes) => [axes, `N${axes}`, `C${axes}`, `${axes}C`]);

/** The same cells with batch and channels. */
function inFull({ data, shape, layout }) {
  const spatial = shape.filter((_, i) => /[DHW]/.test(layout[i]));
  const [batch, channels] = ['N', 'C'].map((axis) => shape[layout.indexOf(axis)] ?? 1);
  return layout.endsWith('C')
    ? { data, shape: [batch, ...spatial, channels], layout: 'NHWC' }
    : { data, shape: [batch, channels, ...spatial], layout: 'NCHW' };
}

for (const layout of SHORT_LAYOUTS)
  test(`${layout} gives the cells that the full layout does, in its own axes`, () => {
    const x = randomTensor(
      Array.from(layout, (axis) => SIZES[axis]),
      { layout, density: 0.3, ties: true },
    );
    const { values: y, indices } = pool.maxPoolWithIndices(x, { kernel });
    const [full, fullY] = [inFull(x), inFull(y)];
    assert.deepEqual([y.layout, indices.layout, y.shape], [layout, layout, outputShape(x, { kernel })]);
    const unstated = ({ data, shape }) => ({ data, dims: shape });
    const forms = [[x], [{ ...x, layout: layout.toLowerCase() }], [unstated(x), { layout }]];
    forms.push([pool.tensor(x)], [pool.tensor(unstated(x)), { layout }]);
    if (layout !== 'W') forms.push([toCsr(x)], [x, { sparse: true }], [toCsr(x), { sparse: true }]);
    for (const [form, more] of forms) {
      const same = (actual, expected) => assert.deepEqual(inFull(toDense(actual)), expected);
      const options = { kernel, ...more };
      same(pool.maxPool(form, options), fullY);
      same(pool.globalMaxPool(form, more), pool.globalMaxPool(full));
      same(pool.maxPoolBackward(form, unstated(y), options), toDense(pool.maxPoolBackward(full, fullY, { kernel })));
      assertSameBits(toDense(pool.rotate180(form, more)), pool.rotate180(full));
      assert.deepEqual(
        toDense(pool.rotate180(form, { ...more, transpose: true })),
        pool.rotate180(full, { transpose: true }),
      );
      for (const other of ['NCHW', 'NHWC']) {
        const moved = pool.toLayout(form, other, more);
        assert.deepEqual(toDense(moved), pool.toLayout(full, other));
        assert.deepEqual(pool.toLayout(moved, layout), x);
      }
    }
    assert.deepEqual(
      inFull(pool.maxUnpool(y, unstated(indices), { shape: x.shape })),
      pool.maxUnpool(fullY, inFull(indices), { shape: full.shape }),
    );
  });

test('a bare array is a signal, as x, dy and out', () => {
  const [x, out] = [Float32Array.of(1, 4, 3, 2), new Float32Array(2)];
  assert.deepEqual(pool.maxPool(x, { kernel }), { data: Float32Array.of(4, 3), shape: [2], layout: 'W' });
  assert.deepEqual(pool.maxPool([1, 4, 3, 2], { kernel }).data, Float64Array.of(4, 3));
  assert.equal(pool.maxPool(x, { kernel, out }), out);
  assert.deepEqual(pool.maxPoolBackward(x, out, { kernel }).data, Float32Array.of(0, 4, 3, 0));
  assert.deepEqual([outputShape(x, { kernel }), pool.countNonZeros(x), pool.tensor(x).layout], [[2], 4, 'W']);
});

test('on two axes a full layout states nothing, and an out takes the layout of the result', () => {
  const matrix = toCsr({ data: [1, 2, 3, 4], shape: [2, 2] });
  assert.equal(matrix.layout, 'NCHW');
  for (const out of [
    { data: new Float64Array(2), shape: [2, 1], layout: 'NHWC' },
    pool.tensor({ shape: [2, 1], dtype: 'float64' }),
  ]) {
    pool.maxPool(matrix, { kernel, layout: 'CW', out });
    assert.deepEqual([out.layout, ...out.data], ['CW', 2, 4]);
  }
});

for (const channels of [1, 2, 3, 4])
  test(`an image of ${channels} channels gives an image`, () => {
    const x = randomTensor([1, 4, 8, channels], { Type: Uint8ClampedArray, layout: 'NHWC' });
    const image = { data: x.data, width: 8, height: 4 };
    const half = pool.maxPool(image, { kernel });
    assert.deepEqual(half, { ...pool.maxPool(x, { kernel }), width: 4, height: 2 });
    assert.deepEqual(pool.maxPool(half, { kernel }), { ...pool.maxPool(x, { kernel: 4 }), width: 2, height: 1 });
    assert.equal(pool.maxPoolWithIndices(image, { kernel }).values.width, 4);
    assert.deepEqual(outputShape(image, { kernel }), half.shape);
    const out = { data: new Uint8ClampedArray(half.data.length), width: 4, height: 2 };
    assert.deepEqual(pool.maxPool(image, { kernel, out }), { data: half.data, width: 4, height: 2 });
  });

test('an image without data, or as CSR, has four channels, and a shape wins over width and height', () => {
  const size = { width: 2, height: 2 };
  assert.deepEqual(pool.tensor(size).shape, [1, 2, 2, 4]);
  assert.deepEqual(
    outputShape({ ...size, data: [1, 2, 3, 4], indices: [0, 1, 2, 3], indptr: [0, 4] }, { kernel }),
    [1, 1, 1, 4],
  );
  assert.deepEqual(
    pool.maxPool({ ...size, data: [1, 2, 3, 4], shape: [4] }, { kernel }),
    pool.maxPool([1, 2, 3, 4], { kernel }),
  );
});

test('a CSR matrix may have more than 2^31 cells, but then no indices and no dense form', () => {
  const x = csrFromTriplets({ rows: [2], columns: [2e9], values: [5], shape: [3, 2 ** 31 - 1], layout: 'HW' });
  assert.deepEqual(outputShape(x, { kernel: 1 }), x.shape);
  assert.deepEqual(pool.toLayout(x, 'HW', { sparse: true }), x);
  const [one, global] = [{ data: [0], shape: [1, 1], layout: 'HW' }, { outputSize: 1 }];
  for (const [call, message] of [
    [() => pool.maxPool(x, { kernel: 1 }), /limit of a dense tensor/],
    [() => pool.maxPool(x, { kernel: 1, padding: [0, 1], sparse: true }), /^the output is too large/],
    [() => pool.maxPoolWithIndices(x, global), /^x is too large for indices/],
    [() => pool.maxPoolBackward(x, one, { ...global, indices: one, sparse: true }), /^x is too large for indices/],
    [() => pool.maxUnpool(one, one, { shape: x.shape, sparse: true }), /too large for indices/],
  ])
    assert.throws(call, { name: 'RangeError', message });
});

test('a shape that is ambiguous, or at odds with its layout, is refused with the remedy', () => {
  const matrix = { data: new Float32Array(8), shape: [2, 4], layout: 'HW' };
  const image = (length) => ({ data: new Uint8Array(length), width: 2, height: 2 });
  for (const [call, message] of [
    [() => pool.maxPool({ ...matrix, layout: 'NHWC' }, { kernel }), /^x\.shape is \[2, 4\].*'HW'.*'CW'.*'NW'/],
    [() => pool.maxPool({ ...matrix, layout: 'HWC' }, { kernel }), /a size for each axis of the layout 'HWC'/],
    [() => pool.maxPool(matrix, { kernel, layout: 'CW' }), /^layout is 'CW'.*x has the layout 'HW'/],
    [() => pool.maxPool(pool.tensor(matrix), { kernel, layout: 'CW' }), /^layout is 'CW'/],
    [() => pool.maxPool(image(4), { kernel, layout: 'NCHW' }), /^layout is 'NCHW'.*x has the layout 'NHWC'/],
    [() => pool.maxPool(image(20), { kernel }), /^x\.data\.length is 20, but must be 1 to 4 channels of 2 × 2/],
    [() => pool.maxPool(image(6), { kernel }), /^x\.data\.length is 6/],
    [() => pool.maxPool(matrix.data, { kernel, sparse: true }), /two axes or more for CSR/],
    [() => toCsr(matrix.data), /two axes or more for CSR/],
    [() => pool.toLayout(matrix, 'CW'), /^layout is 'CW', but must be one with the spatial axes of x/],
    [() => pool.toLayout({ ...matrix, layout: 'CW' }, 'W'), /its N and C unless they are 1/],
    [() => pool.toLayout({ ...matrix, layout: 'NW' }, 'WC'), /its N and C unless they are 1/],
  ])
    assert.throws(call, { name: 'RangeError', message });
});
