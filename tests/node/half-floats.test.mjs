// Half floats are the Float32Array of the same values.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { crop, toCsr, toDense } from 'wasm-pooling';
import { assertSameBits } from '../support/compare.mjs';
import { everyCall, randomMask, seededRandom, testPool, withOptions } from '../support/tensors.mjs';
import { scrambled } from '../support/views.mjs';

const pool = await testPool();

/** IEEE 754's definition. */
function decode(bits) {
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, (bits & 1023) / 1024];
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14);
}

const EVERY_HALF = Uint16Array.from({ length: 2 ** 16 }, (_, i) => i);
const halves = (data, shape = [data.length]) => ({ data, shape, dtype: 'float16' });

test('every half float keeps its value, in wasm and in JavaScript, at any length', () => {
  for (const data of [EVERY_HALF, ...[1, 31, 256, 257, 1001].map((length) => EVERY_HALF.subarray(777, 777 + length))]) {
    const x = halves(data);
    for (const copy of [pool.toLayout(x, 'W'), toDense(x), pool.tensor(x), toDense(crop(x, [0, data.length]))])
      assertSameBits(copy.data, Float32Array.from(data, decode));
  }
});

test('their name has many spellings', () => {
  const data = Uint16Array.of(0x3c00, 0xbc00);
  for (const dtype of ['float16', 'Float16', 'half', 'fp16', 'F16', 'f2', '<f2', '=f2'])
    assert.deepEqual([...pool.maxPool({ data, shape: [2], dtype }, { kernel: 2 }).data], [1], dtype);
});

test('every method takes them: as they are, as a view, in wasm memory and as CSR', () => {
  const random = seededRandom(1);
  const forms = {
    plain: (x) => x,
    view: (x) => scrambled(x, random),
    resident: (x) => ({ ...x, data: pool.tensor(x.data).data }),
    CSR: (x) => ({ ...toCsr({ ...x, dtype: undefined }), type: 'float16' }),
  };
  const mask = randomMask([2, 9, 11]);
  for (const [method, ...given] of everyCall([2, 3, 9, 11], { kernel: 3, stride: 2 })) {
    const isFloats = (value) => value.data instanceof Float32Array;
    const draw = () => (random() < 0.5 ? 0 : 0x3000 + random() * 0x2000);
    const bits = given.map((value) => isFloats(value) && Uint16Array.from(value.data, draw));
    const args = /^global/.test(method) ? withOptions(given, { mask }) : given;
    for (const [name, form] of Object.entries(forms)) {
      const asHalves = args.map((x, i) => (bits[i] ? form({ ...x, data: bits[i], dtype: '<f2' }) : x));
      const asFloats = args.map((x, i) => (bits[i] ? { ...x, data: Float32Array.from(bits[i], decode) } : x));
      const floats = name === 'CSR' ? asFloats.map((x, i) => (bits[i] ? toCsr(x) : x)) : asFloats;
      assertSameBits(pool[method](...asHalves), pool[method](...floats), `${method}, ${name}`);
    }
  }
});

test('so do statistics and shrink', () => {
  const data = EVERY_HALF.filter((bits) => bits % 0x4000 < 0x3c00 && bits % 97 === 0).slice(0, 600);
  const x = { ...halves(data, [20, 30]), layout: 'HW' };
  const floats = { data: Float32Array.from(data, decode), shape: x.shape, layout: 'HW' };
  for (const [method, options] of [
    ['medianPool', { kernel: 3, keepType: true }],
    ['modePool', { bins: 4 }],
    ['statsPool', { kernel: 3, stats: ['argmin', 'max', 'std', 'sum'] }],
    ['shrink', { fit: 7 }],
  ]) {
    const expected = pool[method](floats, { ...options, ignore: decode(data[9]) });
    assertSameBits(pool[method](x, { ...options, ignore: decode(data[9]) * 1.0001 }), expected, method);
  }
});

test('ignore is rounded to a half, ties to even', () => {
  for (const [ignore, bits] of [
    [-9999, 0xf0e2],
    [0.1, 0x2e66],
    [2049, 0x6800],
    [2051, 0x6802],
    [1e-7, 2],
    [65519, 0x7bff],
    [65520, 0x7c00],
    [NaN, 0x7e00],
  ])
    assert.equal(pool.avgPool(halves(Uint16Array.of(bits, 0x4200)), { kernel: 2, ignore }).data[0], 3, `${ignore}`);
});

test('they may be a mask, and may not be written', () => {
  const x = Float32Array.of(1, 5);
  assert.equal(pool.avgPool(x, { kernel: 2, mask: halves(Uint16Array.of(0x8000, 0x3c00)) }).data[0], 5);
  assert.throws(() => pool.avgPool(x, { kernel: 2, mask: halves(Uint16Array.of(0x3800, 0)) }), /mask is 0\.5/);
  assert.throws(() => pool.avgPool(x, { kernel: 2, out: halves(new Uint16Array(1)) }), /^TypeError: out.*half floats/);
});

test('a Float16Array is read by its bits', () => {
  // Engines that lack the class get one that has its tag, which is all that tells it from another realm's.
  class Tagged extends Uint16Array {
    get [Symbol.toStringTag]() {
      return 'Float16Array';
    }
  }
  const x = new (globalThis.Float16Array ?? Tagged)(Uint16Array.of(0, 0x3c00, 0xc000).buffer, 2, 2);
  assert.deepEqual(pool.avgPool(x, { kernel: 2 }).data, Float32Array.of(-0.5));
});
