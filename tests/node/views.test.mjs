// Strides, offsets and crops.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { crop, toCsr, toDense } from 'wasm-pooling';
import { assertCanonicalCsr, assertMatches, assertSameBits } from '../support/compare.mjs';
import * as reference from '../support/reference.mjs';
import {
  csrOf,
  everyCall,
  MIB,
  randomMask,
  randomTensor,
  seededRandom,
  testPool,
  withOptions,
} from '../support/tensors.mjs';
import { packed, scrambled } from '../support/views.mjs';

const [pool, capped] = [await testPool(), await testPool({ threads: 1, maxMemoryBytes: 8 * MIB })];
const WINDOW = { kernel: 3, stride: 2, padding: 1 };
const WIDTHS = [Uint8Array, Int16Array, Float32Array, Float64Array];
const upTo = (length) => Float32Array.from({ length }, (_, i) => i);

test('every tensor that is read may be a view: of a typed, a plain or a resident array', () => {
  const random = seededRandom(1);
  const stores = [(data) => data, (data) => pool.tensor(data).data, (data) => Array.from(data)];
  for (const [i, store] of stores.entries())
    for (const layout of ['NCHW', 'NHWC'])
      for (const [method, ...plain] of everyCall([2, 3, 9, 11], WINDOW, { layout, Type: Float64Array })) {
        const mask = i > 0 && /Pool/.test(method) && !plain.at(-1).indices ? randomMask([2, 9, 11]) : undefined;
        const args = withOptions(plain, { mask });
        const view = (tensor) => {
          if (!tensor?.data) return tensor;
          const moved = scrambled(tensor, random);
          return { ...moved, data: store(moved.data) };
        };
        const more = { mask: view(mask), indices: view(args.at(-1).indices), sparse: layout === 'NHWC' };
        assertMatches(pool[method](...withOptions(args.map(view), more)), reference.call(method, args), method);
      }
});

test('views of any width and order give the bits of their packed copy, across tiles and under a cap', () => {
  const random = seededRandom(2);
  const frames = [
    ['HW', [301, 523]],
    ['HW', [3, 70_001]],
    ['HWC', [211, 190, 3]],
    ['HWC', [130, 257, 4]],
    ['NCHW', [2, 3, 5, 61, 67]],
    ['W', [200_003]],
  ];
  for (const Type of WIDTHS)
    for (const [layout, shape] of frames) {
      const x = randomTensor(shape, { Type, layout });
      const pooled = pool.maxPool(x, WINDOW);
      for (const each of [pool, capped, pool]) {
        const view = scrambled(x, random);
        const label = `${Type.name} [${shape}] at [${view.stride}]`;
        assertSameBits(each.toLayout(view, layout), x, label);
        assertSameBits(each.maxPool(view, WINDOW), pooled, label);
      }
    }
});

test('a view is read without a copy of the whole, and leaves nothing behind', () => {
  const side = 1900;
  const data = upTo(side * side);
  const transposed = { data, shape: [side, side], layout: 'HW', fortranOrder: true };
  const expected = pool.maxPool(packed({ ...transposed, stride: [1, side] }), WINDOW);
  for (const each of [pool, capped]) assertSameBits(each.maxPool(transposed, WINDOW), expected);
  const [part, before] = [
    crop(transposed, [
      [0, 300],
      [0, 300],
    ]),
    capped.memoryBytes,
  ];
  for (let i = 0; i < 50; i++) capped.maxPool(part, WINDOW);
  assert.equal(capped.memoryBytes, before);
});

test('strides may be 0 or overlap, and the plain functions take views too', () => {
  const data = upTo(400);
  for (const stride of [
    [0, 1],
    [1, 0],
    [0, 0],
    [1, 1],
    [2, -1],
    [3, 2],
  ]) {
    const view = { data, shape: [40, 70], layout: 'HW', stride, offset: 80 };
    for (const copy of [pool.toLayout(view, 'HW'), toDense(view), toDense(toCsr(view)), pool.tensor(view)])
      assertSameBits(copy, packed(view), `[${stride}]`);
  }
});

test('an out may be a contiguous part of an array, and no other view', () => {
  const [x, data] = [{ data: upTo(16), shape: [4, 4], layout: 'HW' }, new Float32Array(8).fill(-1)];
  const whole = { data, shape: [4, 2], layout: 'HW' };
  pool.maxPool(x, {
    kernel: 2,
    out: crop(whole, [
      [1, 3],
      [0, 2],
    ]),
  });
  assert.deepEqual([...data], [-1, -1, 5, 7, 13, 15, -1, -1]);
  for (const fields of [{ stride: [1, 2] }, { stride: [4, 1] }, { fortranOrder: true }])
    assert.throws(
      () => pool.maxPool(x, { kernel: 2, out: { data, shape: [2, 2], ...fields } }),
      /^RangeError: out.*contiguous/,
    );
  const out = { data: x.data, shape: [1, 1], offset: 5 };
  assert.throws(
    () =>
      pool.maxPool(
        crop(x, [
          [0, 2],
          [0, 2],
        ]),
        { kernel: 2, out },
      ),
    /overlaps/,
  );
});

test('a view that leaves its data, or is malformed, is refused by name', () => {
  const x = { data: upTo(8), shape: [2, 4], layout: 'HW' };
  for (const [fields, message] of [
    [{ strides: [16, 4] }, /reach cell 28, but must stay inside its data of 8 cells.*not bytes/],
    [{ stride: [-4, 1] }, /reach cell -4/],
    [{ offset: 1 }, /the offset 1, which reach cell 8/],
    [{ offset: 0.5 }, /^x\.offset is 0\.5/],
    [{ stride: 4 }, /^x\.stride is 4, but must be a list of 2/],
    [{ stride: [4, NaN] }, /^x\.stride\[1\] is NaN/],
    [{ stride: [4, 1], strides: [1, 2] }, /^x\.strides .* equal to x\.stride/],
    [{ fortranOrder: 'yes' }, /^x\.fortranOrder/],
    [{ ...toCsr(x), offset: 1 }, /CSR tensor, so it must have no stride/],
  ])
    assert.throws(() => pool.maxPool({ ...x, ...fields }, { kernel: 2 }), { message });
});

test('a crop has the cells of its region, whatever holds them', () => {
  const random = seededRandom(3);
  for (const [layout, shape, first] of [
    ['HW', [9, 11], 0],
    ['HWC', [9, 11, 2], 0],
    ['CHW', [2, 9, 11], 1],
    ['NCHW', [2, 3, 9, 11], 2],
  ]) {
    const x = randomTensor(shape, { layout, density: 0.5, Type: Float64Array });
    const stride = shape.map((_, axis) => reference.product(shape.slice(axis + 1)));
    const offset = 3 * stride[first] + 2 * stride[first + 1];
    const expected = packed({ ...x, shape: shape.toSpliced(first, 2, 4, 8), stride, offset });
    const messy = csrOf(x, { isMessy: true, Index: BigInt64Array });
    for (const whole of [x, scrambled(x, random), pool.tensor(x), { ...x, data: [...x.data] }, toCsr(x), messy]) {
      const part = crop(
        crop(whole, [
          [1, 9],
          [2, 11],
        ]),
        [
          [2, 6],
          [0, 8],
        ],
      );
      if (whole.indptr) assertCanonicalCsr(part);
      assertSameBits(pool.toLayout(part, layout), expected, layout);
    }
  }
});

test('a crop sees later writes, and reads nothing outside it', () => {
  const [signal, rows] = [
    pool.tensor(upTo(6)),
    [
      ['far away', 1, 2],
      [null, 3, 4],
    ],
  ];
  const parts = [
    crop(signal, [2, 4]),
    crop(rows, [
      [0, 2],
      [1, 3],
    ]),
  ];
  signal.data[2] = rows[1][1] = 50;
  for (const part of parts) assert.equal(pool.globalMaxPool(part).data[0], 50);
  signal.dispose();
  assert.throws(() => pool.globalMaxPool(parts[0]), /x has been disposed/);

  const csr = { data: [1, 2, 'far away'], indices: [0, 1, 99], indptr: [0, 2, 3], shape: [2, 2], layout: 'HW' };
  assert.deepEqual(
    [
      ...crop(csr, [
        [0, 1],
        [1, 2],
      ]).data,
    ],
    [2],
  );
  assert.throws(
    () =>
      crop(csr, [
        [1, 2],
        [1, 2],
      ]),
    /x\.data\[2\] is 'far away'/,
  );
});

test('a region must be inside the tensor, and not empty', () => {
  const x = { data: upTo(16), shape: [4, 4], layout: 'HW' };
  for (const pair of [[0, 5], [-1, 2], [2, 2], [0.5, 2], [0, 1, 2], 3])
    assert.throws(() => crop(x, [[0, 4], pair]), { message: /^region\[1\] is/ });
  for (const region of [undefined, [[0, 4]]])
    assert.throws(() => crop(x, region), { message: /^region is .* 2 spatial/ });
  const unnamed = { data: x.data, shape: [2, 4, 2] };
  assert.throws(() => crop(unnamed, [0, 1]), /given a layout/);
  assert.deepEqual(crop(unnamed, [0, 1], { layout: 'NWC' }).shape, [2, 1, 2]);
});
