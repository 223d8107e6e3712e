// `AsyncPooling`: the same results and errors as `Pooling`, from inputs that are read before the call returns.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { Worker } from 'node:worker_threads';
import { crop, Pooling, toCsr } from 'wasm-pooling';
import { AsyncPooling } from 'wasm-pooling/async';
import { everyCall, randomTensor, testPool } from '../support/tensors.mjs';

const [local, remote] = [await testPool(), await AsyncPooling.create({ threads: 2 })];
after(() => remote.dispose());

const HALVE = { kernel: 2 };
const matrix = () => ({ data: Float32Array.from({ length: 24 }, (_, i) => (i * 7) % 11), shape: [4, 6], layout: 'HW' });
const image = () => ({ data: randomTensor([4 * 6 * 4], { Type: Uint8ClampedArray }).data, width: 6, height: 4 });

const assertAlike = async (method, ...args) =>
  assert.deepEqual(await remote[method](...args), local[method](...args), method);

test('it has the threads, and every method that pools or rearranges', () => {
  assert.deepEqual([remote.threads, remote.fallbackReason], [2, undefined]);
  const missing = Object.getOwnPropertyNames(Pooling.prototype).filter((name) => !(name in remote));
  assert.deepEqual(missing, ['memoryBytes', 'workerTasks', 'tensor', 'scope']);
});

test('every method gives what Pooling gives', async () => {
  for (const [method, ...args] of everyCall([2, 3, 9, 8], HALVE)) await assertAlike(method, ...args);
  await assertAlike('medianPool', image(), { kernel: 3, keepType: true });
  await assertAlike('quantilePool', matrix(), { ...HALVE, q: 0.25 });
  await assertAlike('modePool', matrix(), { edges: [Int32Array.of(0, 1, 4), [0, 6]] });
  await assertAlike('statsPool', matrix(), { bins: 2, stats: ['min', 'argmax', 'std'] });
  await assertAlike('shrink', image(), { fit: 3 });
  await assertAlike('globalMaxPool', matrix());
  assert.equal(await remote.countNonZeros([1, 0, 2], { signal: new AbortController().signal }), 2);
});

/** An object whose fields are getters of its class. */
function behindGetters(fields) {
  const getters = Object.entries(fields).map(([name, value]) => [name, { get: () => value }]);
  return Object.create(Object.create(Object.prototype, Object.fromEntries(getters)));
}

const FORMS = {
  'a plain array with a gap': () => [3, null, 5, 8],
  'nested arrays': () => ({ data: [Int16Array.of(1, 2), Int16Array.of(4, 3)], layout: 'HW' }),
  'a Buffer': () => Buffer.from([1, 9, 3, 4]),
  'shared memory': () => Object.assign(new Float32Array(new SharedArrayBuffer(16)), [1, 9, 3, 4]),
  getters: () => behindGetters(matrix()),
  'a stride that is a method': () => ({ ...matrix(), stride: () => [1, 4] }),
  'a crop': () =>
    crop(matrix(), [
      [1, 3],
      [2, 6],
    ]),
  'a view that runs backwards': () => ({ ...matrix(), shape: [2, 4], stride: [-6, -1], offset: 16 }),
  'a view of a plain array': () => ({ data: [9, 1, 2, 3, 4, 9], shape: [4], offset: 1 }),
  'Fortran order': () => ({ ...matrix(), shape: [4, 4], fortranOrder: true, offset: 3 }),
  'half floats': () => ({ data: Uint16Array.of(0x3c00, 0xc000), dims: [2], type: 'float16' }),
  "geotiff.js's bands": () => Object.assign([matrix().data, matrix().data], { width: 6, height: 4 }),
  "geotiff.js's interleaved raster": () => Object.assign(image().data, { width: 6, height: 4 }),
  "sharp's output": () => ({ data: image().data, info: { width: 6, height: 4, channels: 4, premultiplied: true } }),
  CSR: () => toCsr(matrix()),
  'a resident tensor': () => local.tensor(matrix()),
  'a resident image': () => local.tensor(image()),
  'a crop of a resident tensor': () =>
    crop(local.tensor(matrix()), [
      [0, 2],
      [2, 4],
    ]),
};

for (const [name, make] of Object.entries(FORMS))
  test(`an input may be ${name}`, async () => {
    const expected = local.avgPool(make(), HALVE);
    for (const transfer of [false, true])
      assert.deepEqual(await remote.avgPool(make(), { ...HALVE, transfer }), expected);
  });

test('a resident tensor that has stated no layout takes that of the option', () =>
  assertAlike('maxPool', local.tensor({ data: matrix().data, shape: [1, 2, 4, 3] }), { ...HALVE, layout: 'NHWC' }));

test('options may be getters of a class', () =>
  assertAlike('maxPool', matrix(), behindGetters({ kernel: 2, stride: 1 })));

test('every field of a tensor that Pooling reads is sent', async () => {
  async function fieldsRead(pool) {
    const names = new Set();
    const get = (target, name) => names.add(name) && target[name];
    for (const tensor of [matrix(), image(), toCsr(matrix()), { data: image().data, info: {} }, { shape: [2] }])
      await (async () => pool.avgPool(new Proxy(tensor, { get }), HALVE))().catch(() => {});
    return [...names].filter((name) => typeof name === 'string');
  }
  const [needed, sent] = [await fieldsRead(local), await fieldsRead(remote)];
  assert.ok(needed.includes('fortranOrder'));
  assert.deepEqual(
    needed.filter((name) => !sent.includes(name)),
    [],
  );
});

test('errors keep their class and message, and the next call works', async () => {
  const [detached, cyclic] = [matrix(), []];
  structuredClone(detached.data.buffer, { transfer: [detached.data.buffer] });
  cyclic.push(cyclic);
  const tensors = [undefined, 7, () => {}, new ArrayBuffer(8), detached, cyclic, [[1, 2], [3]], new BigInt64Array(2)];
  tensors.push({ getChannelData() {} }, { ...toCsr(matrix()), format: 'csc' }, { ...matrix(), offset: 1 });
  const calls = [
    ...tensors.map((x) => [x, HALVE]),
    ...[undefined, 2, [2], { kernel: 99 }, { kernel: () => 2 }, { ...HALVE, strides: 1 }].map((each) => [
      matrix(),
      each,
    ]),
  ];
  for (const args of calls) {
    const expected = await (async () => local.maxPool(...args))().then(assert.fail, (error) => error);
    await assert.rejects(remote.maxPool(...args), (error) => {
      assert.deepEqual([error.constructor, error.message], [expected.constructor, expected.message]);
      return true;
    });
  }
  await assertAlike('maxPool', matrix(), HALVE);
});

test('its own options are checked', async () => {
  for (const [option, message] of [
    [{ out: matrix() }, /no option 'out'/],
    [{ resident: true }, /no option 'resident'/],
    [{ signal: new AbortController() }, /^signal is an object, but must be an AbortSignal/],
    [{ transfer: [] }, /^transfer is \[\], but must be true or false/],
  ])
    await assert.rejects(remote.maxPool(matrix(), { ...HALVE, ...option }), { name: 'TypeError', message });
  await assert.rejects(remote.countNonZeros([1], HALVE), /countNonZeros has no option 'kernel'/);
  await assert.rejects(remote.maxPool(matrix(), { kernel: Symbol() }), /could not be cloned/);
  await assert.rejects(AsyncPooling.create({ threads: 0 }), { name: 'RangeError', message: /^threads is 0/ });
  await assert.rejects(AsyncPooling.create({ asyncWorkerUrl: 1 }), {
    name: 'TypeError',
    message: /^asyncWorkerUrl is 1/,
  });
  assert.throws(() => new AsyncPooling(), /AsyncPooling\.create/);
});

test('calls run in order, on the inputs as they were', async () => {
  const [x, options, order] = [{ data: new Float32Array(4), shape: [4] }, { kernel: [4] }, []];
  const calls = [1, 2, 3].map((value) => {
    x.data.fill(value);
    return remote.maxPool(x, options).then(({ data }) => order.push(data[0]));
  });
  x.shape[0] = options.kernel[0] = 0;
  await Promise.all(calls);
  assert.deepEqual(order, [1, 2, 3]);
});

test('transfer empties the inputs at once, also those that share a buffer, and nothing else', async () => {
  const { buffer } = Float32Array.of(5, 1, 2, 3, 0, 1, 1, 1);
  const [x, mask, edges] = [new Float32Array(buffer, 0, 4), new Float32Array(buffer, 16), Int32Array.of(0, 2, 4)];
  const resident = local.tensor(matrix());
  const calls = [resident, resident.data].map((each) => remote.globalMaxPool(each, { transfer: true }));
  calls.push(remote.maxPool(x, { edges, mask, transfer: true }));
  assert.deepEqual([x.length, mask.length, edges.length, resident.data.length], [0, 0, 3, 24]);
  assert.deepEqual(
    (await Promise.all(calls)).map(({ data }) => [...data]),
    [[10], [10], [1, 3]],
  );
});

test('without transfer, only the cells that a subarray or a view spans are copied', async (t) => {
  const [{ postMessage }, sent] = [Worker.prototype, []];
  t.mock.method(Worker.prototype, 'postMessage', function (message, buffers) {
    sent.push(...buffers.map(({ byteLength }) => byteLength));
    postMessage.call(this, message, buffers);
  });
  const data = new Uint8Array(1e6);
  await remote.maxPool(data.subarray(100, 110), HALVE);
  await remote.maxPool(
    crop({ data, shape: [1000, 1000], layout: 'HW' }, [
      [500, 502],
      [10, 20],
    ]),
    HALVE,
  );
  assert.deepEqual([...sent, data.length], [10, 1010, 1e6]);
});
