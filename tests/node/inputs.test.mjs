// The kinds of array and tensor that a call takes.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { outputShape } from 'wasm-pooling';
import { assertMatches, check } from '../support/compare.mjs';
import * as reference from '../support/reference.mjs';
import { BYTE_TYPES, csrOf, everyCall, LAYOUTS, randomTensor, testPool, withOptions } from '../support/tensors.mjs';

const pool = await testPool();
const WINDOW = { kernel: 3, stride: 2, padding: 1 };

for (const Type of BYTE_TYPES)
  test(`${Type.name}: max keeps the type, and average and Lp give float32`, () => {
    for (const layout of LAYOUTS)
      for (const [method, ...args] of everyCall([2, 17, 9, 35], WINDOW, { Type, layout })) check(pool, method, ...args);
  });

test('the maximum of no byte is the least value of its type', () => {
  const emptyFirst = (Type) => [
    ...pool.maxPool({ data: Type.of(5), shape: [1, 1, 1] }, { kernel: 1, padding: [[1, 0]] }).data,
  ];
  assert.deepEqual(emptyFirst(Int8Array), [-128, 5]);
  assert.deepEqual(emptyFirst(Uint8Array), [0, 5]);
});

test('an object like ImageData is [1, height, width, 4] in NHWC, also as out', () => {
  const image = { data: randomTensor([6, 10, 4], { Type: Uint8ClampedArray }).data, width: 10, height: 6 };
  const y = check(pool, 'maxPool', image, { kernel: 2 });
  assert.deepEqual([y.shape, y.layout], [[1, 3, 5, 4], 'NHWC']);
  const out = { data: new Uint8ClampedArray(60), width: 5, height: 3 };
  assert.equal(pool.maxPool(image, { kernel: 2, out }), out);
  assert.deepEqual(out.data, y.data);
});

function inside(buffer, array) {
  const view = new array.constructor(buffer, array.BYTES_PER_ELEMENT, array.length);
  view.set(array);
  return view;
}

const foreignRealm = runInNewContext('globalThis');
const PLACES = {
  'another realm': (array) => foreignRealm[array.constructor.name].from(array),
  'a subarray at an odd offset': (array) => inside(new ArrayBuffer(array.byteLength + 24), array),
  'a SharedArrayBuffer': (array) => inside(new SharedArrayBuffer(array.byteLength + 24), array),
  'a resizable buffer': (array) => inside(new ArrayBuffer(array.byteLength + 24, { maxByteLength: 2 ** 20 }), array),
};

for (const [name, place] of Object.entries(PLACES))
  test(`arrays may be of ${name}, dense, CSR or as out`, () => {
    const move = (value) =>
      ArrayBuffer.isView(value)
        ? place(value)
        : value?.constructor === Object
          ? Object.fromEntries(Object.entries(value).map(([key, field]) => [key, move(field)]))
          : value;
    for (const [method, ...args] of everyCall([2, 3, 9, 11], WINDOW, { density: 0.5 })) {
      const expected = reference.call(method, args);
      const out = pool[method](...args);
      (out.values ?? out).data?.fill(77);
      assertMatches(pool[method](...withOptions(args, { out }).map(move)), expected, method);
      if (args[0].data)
        assertMatches(
          pool[method](...args.with(0, csrOf(args[0], { Index: BigInt64Array })).map(move)),
          expected,
          method,
        );
    }
  });

test('out may share a buffer with the input, and nothing around it is written', () => {
  const cells = Float32Array.of(1, 2, 4, 3, -1, -1, -1);
  const out = { data: cells.subarray(4, 6), shape: [1, 1, 2] };
  pool.maxPool({ data: cells.subarray(0, 4), shape: [1, 1, 4] }, { kernel: 2, out });
  assert.deepEqual([...cells], [1, 2, 4, 3, 2, 4, -1]);
});

test("a plain array is float64, or takes the type of the call's other tensor", () => {
  const x = { data: [0.1, 0.2], shape: [1, 1, 2] };
  assert.deepEqual(pool.maxPool(x, { kernel: 2 }).data, Float64Array.of(0.2));
  const dy = { data: Float32Array.of(3), shape: [1, 1, 1] };
  assert.deepEqual(pool.maxPoolBackward(x, dy, { kernel: 2 }).data, Float32Array.of(0, 3));
});

test('every name of a layout is taken, in any letter case, and dy and out take that of x', () => {
  const names = {
    NCHW: ['ncw', 'NCDHW', 'channelsFirst', 'CHANNELS_FIRST'],
    NHWC: ['nwc', 'NDHWC', 'channelsLast', 'channels_last'],
  };
  for (const [layout, aliases] of Object.entries(names))
    for (const alias of aliases) {
      const x = randomTensor([1, 4, 6], { layout: alias });
      const { data, shape, layout: stated } = check(pool, 'avgPool', x, { kernel: 2 });
      assert.equal(stated, layout);
      check(pool, 'avgPoolBackward', x, { data, shape }, { kernel: 2 });
      assert.deepEqual(pool.avgPool(x, { kernel: 2, out: { data: data.map(() => 0), shape } }).data, data);
    }
});

test("a fresh result is the caller's own: later calls leave it alone, and it can be transferred", () => {
  const x = pool.tensor(randomTensor([1, 2, 8, 8]));
  const y = pool.maxPool(x, WINDOW);
  pool.avgPool(x, WINDOW);
  assertMatches(structuredClone(y, { transfer: [y.data.buffer] }), reference.maxPool(x, WINDOW));
  check(pool, 'maxPool', x, WINDOW);
});

test('a getter that uses the pool, or frees a tensor, in the middle of a call does no harm', () => {
  const x = pool.tensor(randomTensor([1, 2, 8, 8]));
  const options = (effect) => Object.defineProperty({ ...WINDOW }, 'relu', { get: () => void effect() });
  const nested = options(() => pool.avgPool(randomTensor([3, 1, 5]), { kernel: 5 }));
  assertMatches(pool.maxPool(x, nested), reference.maxPool(x, WINDOW));

  const out = pool.tensor({ shape: [1, 2, 4, 4] });
  const freeing = Object.assign(
    options(() => out.dispose()),
    { out },
  );
  assert.throws(() => pool.maxPool(x, freeing), /out has been disposed/);
  check(pool, 'maxPool', x, WINDOW);
});

test('an out that states no layout takes that of x, and keeps it for the next call', () => {
  const x = randomTensor([1, 8, 8, 4], { layout: 'NHWC' });
  const shape = [1, 4, 4, 4];
  for (const out of [{ data: new Float32Array(64), shape }, pool.tensor({ shape })]) {
    assert.equal(pool.maxPool(x, { kernel: 2, out }).layout, 'NHWC');
    assertMatches(pool.maxPool(out, { kernel: 2 }), reference.maxPool(x, { kernel: 4 }));
  }
  const stated = pool.tensor({ shape, layout: 'NCHW' });
  assert.throws(() => pool.maxPool(x, { kernel: 2, out: stated }), /out\.layout/);
});

test('changing the shape of a result does not change a resident input', () => {
  const plain = randomTensor([1, 2, 4, 4]);
  const x = pool.tensor(plain);
  for (const sparse of [false, true]) pool.maxPoolBackward(x, x, { kernel: 1, sparse }).shape.fill(9);
  assertMatches(pool.maxPool(x, WINDOW), reference.maxPool(plain, WINDOW));
});

test('a call sees options and shapes that have changed since the call before it', () => {
  const x = randomTensor([1, 2, 12, 12]);
  const options = { kernel: 3 };
  const changes = [
    { stride: 2 },
    { ceilMode: true },
    { padding: 1 },
    { dilation: 2 },
    { kernel: 2 },
    { kernel: [2, 3] },
  ];
  for (const change of [{}, ...changes]) check(pool, 'maxPool', x, Object.assign(options, change));
  options.kernel[0] = 4;
  check(pool, 'maxPool', x, options);

  outputShape(x, WINDOW).fill(1);
  check(pool, 'maxPool', x, WINDOW).shape.fill(1);
  check(pool, 'maxPool', x, WINDOW);
  x.shape.splice(1, 2, 12, 2);
  check(pool, 'maxPool', x, WINDOW);
  check(pool, 'maxPool', { ...x, layout: 'NHWC' }, WINDOW);
  for (const outputSize of [1, 2]) check(pool, 'maxPool', x, { outputSize });
});

test('CSR integers that float32 cannot hold change their layout unchanged', () => {
  const x = { data: Int32Array.of(2 ** 24 + 1, 2 ** 31 - 1), indices: [1, 6], indptr: [0, 2], shape: [1, 2, 2, 2] };
  for (const { data } of [pool.toLayout(x, 'NHWC', { sparse: true }), pool.rotate180(x, { sparse: true })])
    assert.deepEqual(data, x.data);
});
