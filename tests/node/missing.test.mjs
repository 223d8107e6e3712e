// `ignore` and `mask`, on inputs that are cut into tiles and shared among threads, and what bad ones get.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { outputShape, toCsr } from 'wasm-pooling';
import { assertSameBits } from '../support/compare.mjs';
import * as reference from '../support/reference.mjs';
import { checkEverywhere } from '../support/storages.mjs';
import { FLOAT_TYPES, randomMask, randomTensor, seededRandom, testPool } from '../support/tensors.mjs';

const pools = await Promise.all([1, 3].map((threads) => testPool({ threads })));
const [pool] = pools;

/** A name, the layout, the shape, the type, the windows, the value to ignore, and the mask if there is one. */
const CASES = [
  ['a raster with holes', 'HW', [401, 403], Float32Array, { kernel: 2, ceilMode: true }, NaN],
  ['a raster with no-data', 'HW', [523, 521], Int16Array, { kernel: 3, stride: 2, padding: 4 }, -9999],
  ['embeddings', 'NWC', [5, 129, 211], Float32Array, { outputSize: 1 }, undefined, { Type: BigInt64Array }],
  ['a masked image', 'HWC', [301, 307, 3], Uint8Array, { kernel: 3, stride: 2, padding: 'same' }, undefined, {}],
  ['planes that share a mask', 'NCHW', [3, 37, 29, 31], Float64Array, { kernel: 2, dilation: 3 }, 0, { Type: Array }],
  ['many tiny planes', 'NCHW', [7, 601, 5, 5], Float32Array, { kernel: 2 }, -Infinity, { Type: Float32Array }],
  ['wide windows', 'CHW', [2, 211, 213], Float32Array, { kernel: [13, 21], stride: [3, 4], padding: 5 }, 0.1, {}],
  [
    'wide windows of bytes',
    'NHWC',
    [2, 97, 401, 4],
    Int8Array,
    { kernel: [1, 17], stride: [3, 1] },
    -128,
    { share: 0.1 },
  ],
  [
    'vast windows',
    'NHW',
    [2, 401, 403],
    Float32Array,
    { kernel: [390, 380], stride: [11, 24] },
    NaN,
    { Type: Int16Array },
  ],
  ['vast windows on a signal', 'NW', [1, 270_007], Uint32Array, { kernel: 200_000, stride: 60_000 }, 2 ** 32 - 1, {}],
  ['a volume', 'DHWC', [33, 37, 39, 2], Uint16Array, { outputSize: [7, 20, 9] }, 65535, { share: 0.03 }],
];

for (const [name, layout, shape, Type, window, ignore, maskForm] of CASES)
  test(`${name}: the reference's results, with the same bits on 1 and 3 threads`, () => {
    const x = randomTensor(shape, { Type, layout });
    const { batch, channels, sizes, cells, planes, at } = reference.frameOf(x);
    const mask = maskForm && randomMask([batch, ...sizes], maskForm);
    const [random, isFloat] = [seededRandom(5), FLOAT_TYPES.includes(Type)];
    for (let plane = 0; plane < planes; plane++)
      for (let position = 0; position < cells; position++) {
        // A stretch of missing cells leaves some windows empty, and what a mask hides must not leak.
        const isIgnored = ignore !== undefined && (random() < 0.2 || position < cells / 9);
        const isHidden = mask && !mask.data[Math.floor(plane / channels) * cells + position];
        if (isIgnored) x.data[at(plane, position)] = ignore;
        else if (isHidden && isFloat && random() < 0.5) x.data[at(plane, position)] = random() < 0.5 ? NaN : Infinity;
      }
    const options = { ...window, ignore, mask };
    const variants = [
      ['maxPool', {}],
      ['maxPool', { relu: true }],
      ['minPool', {}],
      ['avgPool', {}],
      ['avgPool', { countIncludePad: true, keepType: true }],
      // Adaptive windows may overlap, and then take no divisor.
      ...(window.outputSize ? [] : [['avgPool', { divisor: 3 }]]),
      ['lpPool', {}],
    ];
    const dy = randomTensor(outputShape(x, window), { Type, layout, seed: 2 });
    for (const [method, own] of variants) {
      checkEverywhere(pools, method, [x, { ...options, ...own }]);
      if (isFloat) checkEverywhere(pools, `${method}Backward`, [x, dy, { ...options, ...own }]);
    }
    for (const method of ['maxPoolWithIndices', 'minPoolWithIndices']) checkEverywhere(pools, method, [x, options]);
    if (mask && isFloat) checkEverywhere(pools, 'avgPoolBackward', [{ shape, layout }, dy, { ...window, mask }]);
  });

test('workers computed parts of those results', () => assert.ok(pools[1].workerTasks > 0));

test('a mask of ones and a value that never occurs change no maximum, and min mirrors max', () => {
  const x = randomTensor([2, 5, 131, 133], { special: 0.01 });
  const [window, negated] = [
    { kernel: 3, stride: 2, padding: 1 },
    { ...x, data: x.data.map((value) => -value) },
  ];
  const { indices } = pool.maxPoolWithIndices(x, window);
  for (const missing of [{}, { ignore: 99 }, { mask: randomMask([2, 131, 133], { share: 1 }) }]) {
    assertSameBits(pool.maxPoolWithIndices(x, { ...window, ...missing }).indices, indices);
    assertSameBits(pool.minPoolWithIndices(negated, { ...window, ...missing }).indices, indices);
  }
});

const x = { data: Float32Array.of(1, 2, 3, 4, 5, 6), shape: [2, 3], layout: 'HW' };
const flags = [1, 0, 1, 0, 0, 1];

test('a mask may have any type and any axes of size 1, and its layout is passed over', () => {
  for (const mask of [
    { data: flags.map(Boolean), shape: [1, 2, 1, 3, 1, 1], layout: 'any' },
    { data: BigUint64Array.from(flags, BigInt), dims: [2, 3], type: 'uint64' },
    { data: Float64Array.of(2 ** 32, -0, 1e300, 0, 0, 255), shape: [2, 3] },
    { data: Uint8ClampedArray.from(flags), width: 3, height: 2 },
    pool.tensor({ data: flags, shape: [2, 3], layout: 'CW' }),
  ])
    assert.deepEqual(pool.globalAvgPool(x, { mask, divisor: 1 }).data, Float32Array.of(10));
  assert.deepEqual(pool.globalMaxPool([5, 9, 7], { mask: [true, false, true] }).data, Float64Array.of(7));
});

test('an ignore or a mask that cannot be meant is refused before anything is written', () => {
  const out = { data: new Float32Array(6).fill(77), shape: x.shape };
  const average = (options, input = x) => pool.avgPool(input, { kernel: 1, out, ...options });
  const bytes = { ...x, data: new Uint8Array(6) };
  for (const [call, name, message] of [
    ...[-1, 256, 0.5, NaN].map((ignore) => [
      () => average({ ignore }, bytes),
      'RangeError',
      /^ignore is .* uint8 can hold/,
    ]),
    [() => average({ ignore: '0' }), 'TypeError', /^ignore is '0', but must be a number/],
    [() => average({ mask: flags }), 'RangeError', /^mask\.shape is \[6\], but must be \[2, 3\]/],
    [() => average({ mask: { data: flags, shape: [3, 2] } }), 'RangeError', /^mask\.shape is \[3, 2\]/],
    [() => average({ mask: { data: [1, 1, 1], shape: [1, 3] } }), 'RangeError', /Nothing is broadcast/],
    [
      () => average({ mask: { data: [1, 1, 1], shape: [2, 3] } }),
      'RangeError',
      /^mask\.data\.length is 3, but must be 6/,
    ],
    [() => average({ mask: { data: [1, 1, 1, 1, 1, '0'], shape: [2, 3] } }), 'TypeError', /^mask\.data\[5\] is '0'/],
    [() => average({ mask: flags }), 'RangeError', /give its layout, such as 'NWC'/],
    [() => average({ mask: new ArrayBuffer(6) }), 'TypeError', /^mask is an ArrayBuffer.*typed array/],
    [() => average({ mask: toCsr(x) }), 'TypeError', /^mask is a CSR tensor, but must be dense/],
    [() => average({ mask: out }), 'RangeError', /^out overlaps another tensor/],
    [() => average({ nodata: 0 }), 'TypeError', /Did you mean 'ignore'\?/],
    [
      () => pool.avgPoolBackward({ ...x, data: undefined }, x, { kernel: 1, ignore: 0, out }),
      'TypeError',
      /^x\.data .* with ignore/,
    ],
  ])
    assert.throws(call, { name, message });
  assert.ok(out.data.every((value) => value === 77));
});
