// A refusal has the right class, and names the argument, what was given and what was expected.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { csrFromTriplets, outputShape, Pooling, toDense } from 'wasm-pooling';
import { check } from '../support/compare.mjs';
import { testPool } from '../support/tensors.mjs';

const pool = await testPool();

const tensor = (shape, Type = Float32Array) => ({ data: new Type(shape.reduce((a, b) => a * b)), shape });
const [x, dy, kernel] = [tensor([1, 1, 4, 4]), tensor([1, 1, 2, 2]), 2];
const csr = { data: [1, 2], indices: [0, 5], indptr: [0, 2], shape: x.shape };
const emptyCsr = (shape) => ({ data: [], indices: [], indptr: Array(shape[0] + 1).fill(0), shape, layout: 'NCHW' });
const indices = (...data) => ({ data: Int32Array.from(data), shape: dy.shape });
const max = (options, input = x) => pool.maxPool(input, { kernel, ...options });

const WRONG_KINDS = [
  [() => max({}, x.data.buffer.byteLength), /^x is 64, but must be a tensor: \{ data, shape \}/],
  [
    () => max({}, tensor(x.shape, BigInt64Array)),
    /^x\.data is a BigInt64Array, but 64-bit integers are only for masks/,
  ],
  [() => max({}, { ...x, data: {} }), /^x\.data is an object, but must be one of Float32Array/],
  [() => max({}, { data: [1, '2'], shape: [1, 1, 2] }), /^x\.data\[1\] is '2', but must be a number/],
  [() => max({}, { data: x.data }), /^x\.shape is undefined, but must be an array/],
  [() => pool.maxPool(x), /^kernel is missing/],
  [() => pool.maxPool(x, 2), /^options is 2, but must be an object/],
  [() => max({ kernel: '2' }), /^kernel is '2', but must be an integer/],
  [() => max({ ceilMode: 1 }), /^ceilMode is 1, but must be true or false/],
  [() => max({ strides: 2 }), /^maxPool has no option 'strides'\. Did you mean 'stride'\?/],
  [() => max({ kernel_size: 2 }), /'kernel_size'\. Did you mean 'kernel'\?/],
  [() => max({ pads: 1 }), /'pads'\. Did you mean 'padding'\?/],
  [() => max({ ceil_mode: true }), /'ceil_mode'\. Did you mean 'ceilMode'\?/],
  [() => max({ dataFormat: 'NHWC' }), /'dataFormat'\. Did you mean 'layout'\?/],
  [() => max({ divisor: 1 }), /^maxPool has no option 'divisor'/],
  [() => pool.globalAvgPool(x, { kernel }), /^globalAvgPool has no option 'kernel'/],
  [() => max({ outputSize: 1 }), /^outputSize .* kernel must not be given/],
  [() => max({ out: dy, sparse: true }), /^out is dense.*, so it must not be given with sparse/],
  [() => max({ out: tensor(dy.shape, Float64Array) }), /^out\.data is a Float64Array, but must be float32/],
  [() => max({ out: { ...dy, data: [0, 0, 0, 0] } }), /^out\.data is \[0, 0, 0, 0\], but must be a typed array/],
  [() => pool.maxPoolWithIndices(x, { kernel, out: dy }), /^out is an object, but must be \{ values, indices \}/],
  [() => pool.maxPoolBackward(x, tensor(dy.shape, Float64Array), { kernel }), /^dy\.data .* must be float32, like x/],
  [() => pool.maxPoolBackward(tensor(x.shape, Uint8Array), dy, { kernel }), /^x\.data is a Uint8Array, but must be/],
  [() => pool.maxPoolBackward({ shape: x.shape }, dy, { kernel }), /^x\.data is undefined, but must be/],
  [() => max({}, { ...csr, indptr: undefined }), /^x\.indptr is undefined, but must be an Int32Array, another integer/],
  [() => pool.tensor({ shape: x.shape, type: 'float64' }), /^tensor has no option 'type'/],
  [() => new Pooling(), /await Pooling\.create\(\)/],
];

const WRONG_VALUES = [
  [
    () => max({}, { ...x, shape: [1, 1, 4, 5] }),
    /^x\.data\.length is 16, but must be 20, the cells of shape \[1, 1, 4, 5\]/,
  ],
  [() => max({}, tensor([4, 4])), /^x\.shape is \[4, 4\], but must be given a layout: 'HW' .* 'CW' .* 'NW'/],
  [() => max({}, tensor([1, 1, 0, 4])), /^x\.shape\[2\] is 0, but must be an integer from 1/],
  [() => max({}, { ...x, layout: 'HWCN' }), /^x\.layout is 'HWCN', but must be 'NCHW' or 'NHWC'/],
  [() => max({ kernel: [2, 1.5] }), /^kernel\[1\] is 1\.5, but must be an integer/],
  [() => max({ stride: [1] }), /^stride is \[1\], but must be a number, or a list of 2/],
  [() => max({ kernel: 5 }), /^the kernel spans 5 cells, but must fit spatial axis 0, which has 4/],
  [() => max({ padding: [0, 0, 1, 1] }), /^padding is \[0, 0, 1, 1\].*ONNX and WebNN order it differently/],
  [() => max({ padding: 'full' }), /^padding is 'full', but must be .*'same'/],
  [() => pool.avgPool(x, { kernel, divisor: 0 }), /^divisor is 0, but must be a finite number other than 0/],
  [() => pool.lpPool(x, { kernel, p: Infinity }), /^p is Infinity, but must be a finite number above 0/],
  [() => max({ out: tensor([1, 1, 1, 4]) }), /^out\.shape is \[1, 1, 1, 4\], but must be \[1, 1, 2, 2\]/],
  [() => max({ out: { ...dy, data: x.data.subarray(12) } }), /^out overlaps another tensor/],
  [() => pool.avgPoolBackward(x, x, { kernel }), /^dy\.shape is \[1, 1, 4, 4\], but must be \[1, 1, 2, 2\]/],
  [() => pool.avgPoolBackward(x, { ...dy, layout: 'NHWC' }, { kernel }), /^dy\.layout is 'NHWC', but must be 'NCHW'/],
  [
    () => pool.maxUnpool(dy, indices(0, 1, 16, 3), { shape: x.shape }),
    /^indices\.data\[2\] is 16, but must be -1, or .* 15/,
  ],
  [() => pool.maxPoolBackward(x, dy, { kernel, indices: indices(0, -2, 2, 3) }), /^indices\.data\[1\] is -2/],
  [() => max({}, { ...csr, indices: [0, 16] }), /^x\.indices\[1\] is 16, but must be a column: .* below 16/],
  [() => max({}, { ...csr, indices: BigInt64Array.of(0n, 2n ** 32n) }), /^x\.indices\[1\] is 4294967296n/],
  [() => max({}, { ...csr, indptr: [0, 1] }), /^x\.indptr\[1\] is 1, but must be 2/],
  [() => max({}, { ...csr, indptr: [0, 3, 2], shape: [2, 1, 4, 4] }), /^x\.indptr\[1\] is 3, but must be .* to 2/],
  [
    () => csrFromTriplets({ rows: [1], columns: [0], values: [1], shape: x.shape }),
    /^rows\[0\] is 1, but must be a row/,
  ],
  [() => pool.tensor({ shape: x.shape, dtype: 'float16' }), /^dtype is 'float16', but must be 'float32'/],
];

const PAST_THE_LIMITS = [
  [() => max({ stride: 2 ** 31 }), /^stride is 2147483648, but must be an integer from 1 to 2147483647/],
  [() => max({ dilation: 2 ** 31 - 1, padding: 'same' }), /spans 2147483648 cells, and the limit is 2147483647/],
  [() => max({ padding: 2 ** 30 }), /^the output is too large.*the limit is 2147483647/],
  [() => outputShape({ shape: [1, 1, 65536, 32768] }, { kernel }), /^x is too large.*the limit is 2147483647/],
  [() => pool.tensor({ shape: [2, 1, 2 ** 30] }), /^tensor is too large.*the limit of a dense tensor/],
  [() => pool.tensor({ shape: [2 ** 29] }), /^a resident tensor must be under 2 GiB.*plain typed array/],
  [() => toDense(emptyCsr([2, 1, 2 ** 30])), /too large.*the limit of a dense tensor/],
  [() => max({}, emptyCsr([4, 1, 2 ** 30])), /^the output is too large.*the limit of a dense tensor/],
  [
    () => pool.maxPoolWithIndices(emptyCsr([64, 1, 2 ** 30]), { outputSize: 1 }),
    /too large: this call visits each cell/,
  ],
  [() => pool.rotate180(emptyCsr([2, 1, 2 ** 30]), { sparse: true }), /too large: a side of the matrix/],
];

for (const [name, cases] of [
  ['TypeError', WRONG_KINDS],
  ['RangeError', [...WRONG_VALUES, ...PAST_THE_LIMITS]],
])
  for (const [call, message] of cases)
    test(`${name}: ${message.source.replace(/[\\^]/g, '')}`, () => {
      assert.throws(call, { name, message });
      check(pool, 'maxPool', csr, { kernel });
    });

test('a call past the limits allocates nothing', () => {
  const [wasmBytes, arrayBytes] = [pool.memoryBytes, process.memoryUsage().arrayBuffers];
  for (const [call] of PAST_THE_LIMITS) assert.throws(call, RangeError);
  assert.equal(pool.memoryBytes, wasmBytes);
  assert.ok(process.memoryUsage().arrayBuffers - arrayBytes < 65536);
});

test('a bad index at the very end of a large tensor is found before out is written', () => {
  const [values, shape] = [tensor([4, 4, 50_000]), [4, 4, 100_000]];
  const bad = tensor(values.shape, Int32Array);
  bad.data[bad.data.length - 1] = 100_000;
  for (const store of [(plain) => plain, (plain) => pool.tensor(plain)]) {
    const out = store(tensor(shape));
    out.data.fill(77);
    assert.throws(() => pool.maxUnpool(store(values), store(bad), { shape, out }), RangeError);
    assert.throws(
      () => pool.maxPoolBackward({ shape }, store(values), { kernel, indices: store(bad), out }),
      RangeError,
    );
    assert.ok(out.data.every((value) => value === 77));
  }
});

test('an option that is undefined is absent, whatever its name', () => {
  check(pool, 'maxPool', x, { kernel, stride: undefined, outputSize: undefined, p: undefined, strides: undefined });
});

test('Pooling.create rejects bad options', async () => {
  for (const [options, name, message] of [
    [{ threads: 0 }, 'RangeError', /^threads is 0, but must be an integer from 1/],
    [{ threads: '2' }, 'TypeError', /^threads is '2'/],
    [{ numThreads: 2 }, 'TypeError', /Did you mean 'threads'\?/],
    [{ workerUrl: 1 }, 'TypeError', /^workerUrl is 1, but must be a string or a URL/],
    [{ maxMemoryBytes: 1000 }, 'RangeError', /^maxMemoryBytes is 1000, but must be a number of at least 1048576/],
  ])
    await assert.rejects(Pooling.create(options), { name, message });
});
