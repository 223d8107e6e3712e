// `resident: true`, scopes, and what programs do to pools and resident tensors.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { toCsr } from 'wasm-pooling';
import { assertMatches, check } from '../support/compare.mjs';
import * as reference from '../support/reference.mjs';
import {
  convertTensors,
  everyCall,
  MIB,
  randomMask,
  randomTensor,
  testPool,
  withOptions,
} from '../support/tensors.mjs';

const pool = await testPool();
const WINDOW = { kernel: 3, stride: 2, padding: 1 };
const x = randomTensor([1, 2, 9, 9]);
const tensorCalls = (...args) => everyCall(...args).filter(([method]) => method !== 'countNonZeros');
const tensorsOf = (result) => (result.values ? [result.values, result.indices] : [result]);

/** Frees memory that is not zero, for the next tensors to lie in. */
const soil = (each) => each.scope(() => void each.tensor({ shape: [MIB / 4] }).data.fill(77));

test('resident: true gives resident tensors from every method, also when making them grows memory', async () => {
  for (const [method, ...args] of tensorCalls([2, 3, 150, 150], WINDOW, { density: 0.01 })) {
    const [fresh, expected] = [await testPool({ threads: 1 }), reference.call(method, args)];
    const asView = (tensor) => ({ ...tensor, data: fresh.tensor(tensor).data });
    const firstAsView = (tensor, i) => (i === 0 ? asView(tensor) : tensor);
    for (const convert of [firstAsView, (tensor) => fresh.tensor(tensor), toCsr]) {
      const result = fresh[method](...withOptions(convertTensors(args, convert), { resident: true }));
      assertMatches(result, expected, method);
      for (const tensor of tensorsOf(result)) tensor.dispose();
      soil(fresh);
    }
    fresh.dispose();
  }
});

test('resident excludes out and sparse', () => {
  const out = pool.maxPool(x, WINDOW);
  for (const more of [{ out }, { sparse: true }])
    assert.throws(() => pool.maxPool(x, { ...WINDOW, ...more, resident: true }), {
      name: 'TypeError',
      message: /resident/,
    });
});

test('a view of .data stays valid while memory grows, on any number of threads', async () => {
  for (const threads of [1, 2]) {
    const each = await testPool({ threads });
    const [tensor, empty] = [each.tensor({ shape: [4] }), each.tensor({ shape: [0, 1, 1] })];
    const [cells, tail, emptyView] = [tensor.data, tensor.data.subarray(2), empty.data];
    assert.equal(tail.constructor, Float32Array);
    for (const frame of [1, 2, 3]) {
      each.tensor({ shape: [each.memoryBytes / 4] });
      cells[0] = frame;
      tail[1] = -frame;
      assert.deepEqual([...each.maxPool(tensor, { kernel: 1 }).data], [frame, 0, 0, -frame]);
    }
    assert.deepEqual([tensor.data === cells, emptyView.slice().length], [true, 0]);
  }
});

test('a call from inside a call is refused, and harms neither', () => {
  const [other, expected] = [pool.tensor(x), reference.maxPool(x, WINDOW)];
  class Watched extends Float32Array {
    set() {
      assert.fail('the code of a subclass ran in the middle of a call');
    }
  }
  const out = { shape: expected.shape, data: new Watched(expected.data.length) };
  assertMatches({ ...pool.maxPool(x, { ...WINDOW, out }), layout: 'NCHW' }, expected);

  for (const act of [() => pool.globalMaxPool(other), () => other.dispose(), () => pool.dispose()]) {
    const data = Object.defineProperty(new Float32Array(out.data.length), 'set', { value: act });
    assert.throws(() => pool.maxPool(x, { ...WINDOW, out: { ...out, data } }), /call in progress/);
    assertMatches(pool.maxPool(other, WINDOW), expected);
  }
});

test('a scope disposes of what it made, but for what it returns', () => {
  const made = {};
  const make = (name) => Object.assign(made, { [name]: pool.tensor(x) })[name];
  make('before');
  const result = pool.scope(() => {
    make('dropped');
    make('disposed').dispose();
    pool.scope(() => make('passed on, then dropped'));
    let deep = [pool.scope(() => [make('passed on twice')])];
    for (let i = 0; i < 100_000; i++) deep = i % 2 ? [deep] : { deep };
    const foreign = Object.assign(runInNewContext('({})'), { tensor: make('in another realm') });
    const cycle = Object.assign(Object.create(null), { deep, foreign, view: make('as a view').data, none: null });
    return Object.assign(cycle, {
      cycle,
      proxy: new Proxy(make('behind a proxy'), {}),
      map: new Map([[make('as a key'), new Set([make('as a subarray in a set').data.subarray(1).subarray(1)])]]),
      instance: new (class {
        tensor = make('in an instance');
      })(),
    });
  });
  assert.equal(result.cycle, result);
  const disposed = Object.keys(made).filter((name) => made[name].disposed);
  assert.deepEqual(disposed, ['dropped', 'disposed', 'passed on, then dropped', 'in an instance']);
  assert.deepEqual([pool.scope(() => 7), pool.scope(() => null)], [7, null]);
});

test('a scope that throws or gives a promise disposes of everything, and an async one is not run', () => {
  const made = [];
  const fail = () => {
    made.push(...tensorsOf(pool.maxPoolWithIndices(x, { ...WINDOW, resident: true })));
    throw new Error('stop');
  };
  assert.throws(() => pool.scope(fail), /^Error: stop/);
  for (const fn of [() => Promise.resolve(made.push(pool.tensor(x))), async () => made.push(pool.tensor(x))])
    assert.throws(() => pool.scope(fn), { name: 'TypeError', message: /async/ });
  assert.throws(() => pool.scope(), { name: 'TypeError', message: /^fn is undefined, but must be a function/ });
  const after = pool.tensor(x);
  assert.deepEqual(
    [...made, after].map((tensor) => tensor.disposed),
    [true, true, true, false],
  );
});

test('when memory runs out the error says what resident tensors hold, and a failed call adds nothing', async () => {
  const small = await testPool({ threads: 1, maxMemoryBytes: 8 * MIB });
  const kept = small.tensor({ shape: [3 * MIB], dtype: 'uint8' });
  small.tensor({ shape: [1000] }).dispose();
  const full = { name: 'RangeError', message: new RegExp(`live resident tensors hold ${3 * MIB} bytes.*Dispose`) };
  // There is room for the values, but not for the indices.
  assert.throws(() => small.maxPoolWithIndices(kept, { kernel: 2, resident: true }), /out of memory/);
  assert.throws(() => small.maxUnpool([1], [9], { shape: [2], resident: true }), /indices/);
  assert.throws(() => small.tensor({ shape: [1.5 * MIB] }), full);
  assert.throws(() => small.tensor({ shape: [2 * MIB] }), /What may help: Raise maxMemoryBytes/);
});

/** As Vue's `reactive` does, this wraps each object that is read, unless it is a typed array or frozen. */
const reactive = (value) =>
  typeof value === 'object' && value && !ArrayBuffer.isView(value) && Object.isExtensible(value)
    ? new Proxy(value, { get: (...args) => reactive(Reflect.get(...args)) })
    : value;

test('a pool and its tensors work behind a Proxy', async () => {
  const proxy = reactive(await testPool());
  const hide = (tensor) => new Proxy(proxy.tensor(reactive(tensor)), {});
  for (const [method, ...args] of everyCall([2, 3, 9, 9], WINDOW))
    for (const convert of [hide, reactive])
      assertMatches(proxy[method](...convertTensors(args, convert)), reference.call(method, args), method);
  const out = hide(pool.maxPool(x, WINDOW));
  assert.equal(
    proxy.scope(() => proxy.avgPool(x, { ...WINDOW, out })),
    out,
  );
  assertMatches(out, reference.avgPool(x, WINDOW));
  assert.ok(proxy.memoryBytes > 0 && proxy.workerTasks >= 0 && proxy.threads === 2);
  out[Symbol.dispose]();
  assert.ok(out.disposed);
  proxy[Symbol.dispose]();
  assert.throws(() => proxy.maxPool(x, WINDOW), /this pool has been disposed/);
});

/** The arguments, with a getter that runs `act` for one of the options. */
const withGetter = (args, name, act) => [
  ...args.slice(0, -1),
  Object.defineProperty({ ...args.at(-1) }, name, { get: () => void act() }),
];

test('a getter that disposes of a tensor, or of the pool, gets an error and not freed memory', async () => {
  for (const [method, ...args] of tensorCalls([1, 2, 9, 9], WINDOW))
    for (const name of ['sparse', 'out'])
      for (const form of ['tensor', 'view', 'pool']) {
        const [single, made] = [await testPool({ threads: 1 }), []];
        const stored = convertTensors(args, (tensor) => {
          made.push(single.tensor(tensor));
          return form === 'view' ? { ...tensor, data: made.at(-1).data } : form === 'pool' ? tensor : made.at(-1);
        });
        const spoilt = withGetter(stored, name, () => (form === 'pool' ? single : made.at(-1)).dispose());
        assert.throws(() => single[method](...spoilt), { name: 'TypeError', message: /has been disposed/ }, method);
        single.dispose();
      }
});

test('a getter that makes memory grow leaves resident tensors usable, and apart', async () => {
  const single = await testPool({ threads: 1 });
  const [input, grow] = [single.tensor(x), () => single.tensor({ shape: [single.memoryBytes / 4] })];
  assertMatches(single.maxPool(...withGetter([input, WINDOW], 'sparse', grow)), reference.maxPool(x, WINDOW));
  assert.throws(() => single.maxPool(...withGetter([input, { kernel: 1, out: input }], 'relu', grow)), /overlaps/);
});

test('an out that is a view of a resident tensor shows the result, though the call grew memory', async () => {
  const signal = randomTensor([1, 1, 400_000]);
  const expected = reference.maxPoolWithIndices(signal, { kernel: 2 });
  const { shape } = expected.values;
  const viewOf = (tensor) => ({ shape, data: tensor.data });
  for (const outOf of [
    viewOf,
    (tensor) => ({ shape, data: tensor.data.subarray(0) }),
    (tensor) => Object.freeze(viewOf(tensor)),
  ]) {
    const single = await testPool({ threads: 1 });
    const [values, indices] = ['float32', 'int32'].map((dtype) => single.tensor({ shape, dtype }));
    const [out, before] = [{ values: outOf(values), indices: outOf(indices) }, single.memoryBytes];
    const result = single.maxPoolWithIndices(signal, { kernel: 2, out });
    assert.ok(single.memoryBytes > before, 'memory grew');
    assert.equal(result, out);
    for (const part of ['values', 'indices']) assertMatches({ layout: 'NCHW', ...result[part] }, expected[part]);
    check(single, 'maxPool', x, WINDOW);
  }
});

test('a call that is repeated sees new cells, and every change to its arguments or to the pool', () => {
  const input = pool.tensor(randomTensor([1, 2, 6, 6], { ties: true }));
  const [out, other] = [0, 1].map(() => pool.tensor({ shape: [1, 2, 3, 3] }));
  const options = { kernel: [2, 2], out };
  const twice = (method, x = input) => {
    for (const seed of [1, 2]) {
      x.data.set(randomTensor(x.shape, { ties: true, seed }).data);
      options.out.data.fill(77);
      assert.equal(check(pool, method, x, options), options.out);
    }
  };
  const changes = {
    maxPool: [{ relu: true }, { ignore: 2 }, { out: other }, { mask: randomMask([6, 6]) }],
    minPool: [
      { kernel: 4, stride: 1 },
      { stride: 1, dilation: 3 },
      { kernel: undefined, outputSize: 3 },
    ],
    avgPool: [{ divisor: 3 }, { kernel: 3, stride: 2, ceilMode: true }],
    lpPool: [{ p: 1 }],
  };
  for (const [method, list] of Object.entries(changes))
    for (const change of list) {
      const before = Object.fromEntries(Object.keys(change).map((name) => [name, options[name]]));
      for (const values of [{}, change, before]) {
        Object.assign(options, values);
        twice(method);
      }
    }
  Object.assign(options, {
    kernel: [3, 3],
    stride: 2,
    padding: [
      [1, 0],
      [1, 0],
    ],
  });
  twice('avgPool');
  options.padding[0].reverse();
  twice('avgPool');
  twice('avgPool', pool.tensor(input));
  for (const meanwhile of [() => pool.countNonZeros(other), () => pool.toLayout(other, 'NHWC')]) {
    twice('avgPool');
    meanwhile();
  }
  Object.defineProperty(options, 'countIncludePad', { value: true });
  twice('avgPool');
  for (const bad of [{ strides: 1 }, { sparse: true }, { resident: true }, { layout: 'NHWC' }, { keepType: 1 }]) {
    twice('avgPool');
    assert.throws(
      () => pool.avgPool(input, { ...options, countIncludePad: true, ...bad }),
      new RegExp(Object.keys(bad)[0]),
    );
  }
  twice('avgPool');
  Object.defineProperty(options, 'p', { get: () => out.dispose() });
  assert.throws(() => pool.avgPool(input, options), /out has been disposed/);
});
