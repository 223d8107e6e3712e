// Objects in the forms that other libraries give them, and the defaults that keep them from being misread.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { crop, csrFromTriplets, outputShape, toCsr, toDense } from 'wasm-pooling';
import { testPool } from '../support/tensors.mjs';

const pool = await testPool({ threads: 1 });
const cells = (tensor) => [...tensor.data];
const HW = { kernel: 2, layout: 'HW' };
const PAIR = { kernel: [1, 2], keepType: true };
const rowMajor = () => Float32Array.of(1, 2, 3, 4, 5, 6, 7, 8);
const columnMajor = () => Float32Array.of(1, 5, 2, 6, 3, 7, 4, 8);

/** The matrix [[1, 2, 3, 4], [5, 6, 7, 8]]. */
const MATRICES = {
  'zarrita 0.7': { data: columnMajor(), shape: [2, 4], stride: [1, 2] },
  'ndarray 1.1, reversed': Object.assign(Object.create({ dtype: 'array', order: [1, 0] }), {
    data: [0, 8, 7, 6, 5, 4, 3, 2, 1],
    shape: [2, 4],
    stride: [-4, -1],
    offset: 8,
  }),
  'npyjs 1.2': { data: columnMajor(), shape: [2, 4], dtype: 'f4', fortranOrder: true },
  'Transformers.js': new Proxy(
    Object.create({
      get dims() {
        return [2, 4];
      },
      type: 'float32',
      data: rowMajor(),
      stride() {
        return [this.dims[1], 1];
      },
    }),
    {},
  ),
  'nested arrays': [
    [1, 2, 3, 4],
    [5, 6, 7, 8],
  ],
  'typed rows': [Int16Array.of(1, 2, 3, 4), [5, 6, 7, 8]],
  'rows as data': {
    data: [
      [1, 2, 3, 4],
      [5, 6, 7, 8],
    ],
  },
};

for (const [name, x] of Object.entries(MATRICES))
  test(`a matrix from ${name}`, () => {
    for (const form of [x, pool.tensor(x), toCsr(x), toDense(x)])
      assert.deepEqual(cells(pool.maxPool(form, HW)), [6, 8]);
    assert.deepEqual(
      cells(
        toDense(
          crop(x, [
            [0, 2],
            [1, 3],
          ]),
        ),
      ),
      [2, 3, 6, 7],
    );
    assert.deepEqual(outputShape(x, HW), [1, 2]);
  });

test('null is NaN among values, and absent as ignore', () => {
  assert.deepEqual(cells(pool.maxPool([3, null, null, null], { kernel: 2, ignore: NaN })), [3, NaN]);
  assert.deepEqual(cells(pool.minPool([0, 2], { kernel: 2, ignore: null })), [0]);
  assert.deepEqual(cells(pool.avgPoolBackward({ shape: [2] }, [4], { kernel: 2, ignore: null })), [2, 2]);
});

test("geotiff.js's rasters have any number of bands, and no alpha", () => {
  const sides = { width: 2, height: 1 };
  const interleaved = Object.assign(Uint8Array.of(10, 20, 30, 0, 30, 40, 50, 200), sides);
  const y = pool.avgPool(interleaved, PAIR);
  assert.deepEqual([cells(y), y.width, y.height, y.hasAlpha], [[20, 30, 40, 100], 1, 1, false]);
  assert.deepEqual(pool.maxPool(Object.assign(new Uint16Array(26), sides), { bins: 1 }).shape, [1, 1, 1, 13]);

  const planar = Object.assign([Uint16Array.of(1, 3), Uint16Array.of(9, 5)], sides);
  assert.deepEqual(pool.avgPool(planar, PAIR), { data: Uint16Array.of(2, 7), shape: [2, 1, 1], layout: 'CHW' });
  assert.deepEqual(
    cells(
      toDense(
        crop(planar, [
          [0, 1],
          [1, 2],
        ]),
      ),
    ),
    [3, 5],
  );
});

const sharpInfo = {
  format: 'raw',
  width: 2,
  height: 1,
  channels: 3,
  depth: 'uchar',
  premultiplied: false,
  hasAlpha: false,
};

test("sharp's raw pixels are an image", () => {
  const y = pool.avgPool({ data: Buffer.from([10, 20, 30, 30, 40, 50]), info: sharpInfo }, PAIR);
  assert.deepEqual([y.data, y.width, y.height], [Uint8Array.of(20, 30, 40), 1, 1]);
});

test("fields beside sharp's info win over it", () => {
  const whiteAndClear = { data: Uint8Array.of(255, 255, 255, 255, 0, 0, 0, 0) };
  const resized = { ...whiteAndClear, info: { width: 2, height: 1, channels: 4, premultiplied: true } };
  assert.deepEqual(cells(pool.avgPool(resized, PAIR)), [128, 128, 128, 128]);
  assert.deepEqual(cells(pool.avgPool({ ...resized, premultiplied: false }, PAIR)), [255, 255, 255, 128]);
});

test('an image that is a view says how many channels it has, since its length cannot', () => {
  const data = Uint8Array.of(1, 2, 3, 4, 5, 6, 0, 0, 7, 8, 9, 10, 11, 12, 0, 0);
  const paddedRows = { data, width: 2, height: 2, stride: [16, 8, 3, 1] };
  assert.deepEqual(cells(pool.maxPool({ ...paddedRows, channels: 3 }, { kernel: 2 })), [10, 11, 12]);
  assert.deepEqual(
    cells(pool.maxPool({ data, width: 2, height: 1, channels: 3, offset: 8 }, { bins: 1 })),
    [10, 11, 12],
  );
  assert.throws(() => pool.maxPool(paddedRows, { kernel: 2 }), /x.channels is undefined/);
});

test('what an image says of itself follows it into crops, resident tensors and results', () => {
  for (const facts of [{}, { premultiplied: true }, { hasAlpha: false }]) {
    const image = { data: new Uint8Array(96), width: 6, height: 4, ...facts };
    const resident = pool.maxPool(
      crop(pool.tensor(image), [
        [0, 4],
        [2, 6],
      ]),
      { kernel: 2, resident: true },
    );
    assert.deepEqual([resident.width, resident.height], [2, 2]);
    const { data, shape, layout, ...rest } = pool.minPool(resident, { kernel: 2 });
    assert.deepEqual(rest, { width: 1, height: 1, ...facts });
  }
  assert.equal(pool.tensor({ shape: [1, 2, 2, 4], layout: 'NHWC' }).width, undefined);
});

test('three axes need a layout wherever it matters, and only there', () => {
  const x = { data: rowMajor(), shape: [2, 2, 2] };
  const resident = pool.tensor(x);
  assert.equal(pool.countNonZeros(resident), 8);
  assert.deepEqual(pool.globalMaxPool(resident, { layout: 'NCW' }).shape, [2, 2, 1]);
  for (const call of [
    () => pool.globalAvgPool(x),
    () => pool.globalAvgPool(resident),
    () => pool.avgPoolBackward({ shape: x.shape }, x, { kernel: 1 }),
    () => pool.toLayout(x, 'NHWC'),
    () => outputShape(x, { kernel: 1 }),
    () => toCsr(resident),
    () => toDense(x),
    () => csrFromTriplets({ rows: [], columns: [], values: [], shape: x.shape }),
  ])
    assert.throws(call, { name: 'RangeError', message: /'NCW' or 'NWC'.*'HWC' or 'CHW'.*'DHW'/ });
  const out = pool.maxPool(x, { kernel: 1, layout: 'NCW', out: { ...x, data: rowMajor() } });
  assert.deepEqual(cells(pool.globalMaxPool(out)), [2, 4, 6, 8]);
});

test('duplicates of CSR must fit their type once they are all added up', () => {
  const csr = (data) => ({ data, indices: data.map(() => 0), indptr: [0, data.length], shape: [1, 1], layout: 'HW' });
  assert.deepEqual(cells(pool.globalMaxPool(csr(Int8Array.of(100, 100, -90)))), [110]);
  for (const data of [Int8Array.of(-100, -29), Uint8ClampedArray.of(200, 56), Uint32Array.of(2 ** 31, 2 ** 31)])
    for (const read of [toDense, (x) => pool.globalMaxPool(x)])
      assert.throws(() => read(csr(data)), {
        name: 'RangeError',
        message: /row 0, column 0 add up to .*int\d+ cannot/,
      });
});

test('what cannot be read is refused, with what to pass', () => {
  const detached = new Float32Array(4);
  structuredClone(detached, { transfer: [detached.buffer] });
  const endless = [];
  endless.push(endless);
  const bytes = new Uint8Array(6);
  for (const [x, message] of [
    [[[1, 2], [3]], /^x\.data\[1\]\.length is 1, but must be 2.*ragged/],
    [[[1, 2], 3], /^x\.data\[1\] is 3.*ragged/],
    [
      [
        [1, 2],
        [3, '4'],
      ],
      /^x\.data\[1\]\[1\] is '4'/,
    ],
    [[Int8Array.of(1), Uint8Array.of(1)], /^x\.data\[1\] is a Uint8Array, but must be an Int8Array/],
    [endless, /^x\.shape/],
    [
      {
        ...toCsr([
          [1, 0],
          [2, 3],
        ]),
        format: 'csc',
      },
      /'csc'.*tocsr\(\)/,
    ],
    [{ format: 'coo', data: [1], row: [0], col: [0], shape: [2, 2] }, /csrFromTriplets/],
    [{ data: new BigInt64Array(4), shape: [2, 2] }, /Float64Array\.from\(data, Number\)/],
    [{ data: new Uint16Array(4), shape: [2, 2], dtype: 'bfloat16' }, /'bfloat16'.*Float32Array/],
    [{ data: new Uint8Array(4), shape: [2, 2], dtype: 'float32' }, /Uint8Array that holds 'float32'/],
    [{ data: rowMajor(), shape: [2, 2], dtype: 'c8', fortranOrder: true }, /holds 'c8'/],
    [{ getChannelData() {}, length: 4 }, /AudioBuffer.*getChannelData/],
    [{ width: 2, height: 2, close() {} }, /getImageData/],
    [{ width: 2, height: 2, getContext() {} }, /getImageData/],
    [{ shape: [2, 2], strides: [2], data() {}, dataSync() {} }, /TensorFlow\.js.*await t\.data\(\)/],
    [{ data: bytes, info: { ...sharpInfo, format: 'png' } }, /raw\(\)/],
    [{ data: bytes, info: { ...sharpInfo, depth: 'char' } }, /Int8Array/],
    [{ data: bytes, info: { ...sharpInfo, channels: 1 } }, /x\.channels is 1/],
    [detached, /^x has no cells, since its buffer is detached/],
    [{ data: detached, shape: [2, 2] }, /^x\.data has no cells, since its buffer is detached/],
  ])
    assert.throws(() => pool.maxPool(x, { kernel: 1, layout: x.info ? undefined : 'HW' }), { message });
});

test('a mask of floats or plain numbers holds whole numbers from 0 up', () => {
  assert.deepEqual(cells(pool.avgPool([1, 9, 5], { kernel: 3, mask: Float32Array.of(255, -0, 1) })), [3]);
  assert.deepEqual(
    cells(
      pool.avgPool(
        [
          [1, 9],
          [5, 7],
        ],
        {
          ...HW,
          mask: [
            [true, 0n],
            [1n, false],
          ],
        },
      ),
    ),
    [3],
  );
  for (const value of [0.5, -10_000, NaN, Infinity])
    for (const Type of [Array, Float32Array, Float64Array])
      assert.throws(() => pool.avgPool([1, 2], { kernel: 2, mask: Type.of(1, value) }), /^RangeError: cell 1 of mask/);
});
