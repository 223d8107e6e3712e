// Pools and resident tensors, from `create` to `dispose` or collection.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { crop, Pooling, toDense } from 'wasm-pooling';
import { assertMatches, assertSameBits, check } from '../support/compare.mjs';
import * as reference from '../support/reference.mjs';
import { everyCall, MIB, randomTensor, testPool } from '../support/tensors.mjs';
import { until } from '../support/until.mjs';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

let liveWorkers = 0;
process.on('worker', (worker) => {
  liveWorkers++;
  worker.once('exit', () => liveWorkers--);
});

const WINDOW = { kernel: 3, stride: 2, padding: 1 };
const x = randomTensor([1, 8, 128, 128]);
const y = reference.maxPool(x, WINDOW);

test('overlapping create calls give independent pools', async () => {
  const pools = await Promise.all([2, 1, 3, 2].map((threads) => testPool({ threads })));
  assert.deepEqual(
    pools.map((pool) => pool.threads),
    [2, 1, 3, 2],
  );
  while (pools.length > 0) {
    for (const pool of pools) assertMatches(pool.maxPool(x, WINDOW), y);
    pools.shift().dispose();
  }
});

// Node is slow to start a worker, so the long run of these is in the browser.
test('create-and-dispose cycles leave no worker behind', async () => {
  for (let cycle = 0; cycle < 20; cycle++) {
    const pool = await Pooling.create({ threads: 2 });
    assert.equal(pool.fallbackReason, undefined);
    // Some pools end before their worker has ever woken.
    if (cycle % 2) assertMatches(pool.maxPool(x, WINDOW), y);
    pool.dispose();
  }
  await until(() => liveWorkers === 0);
});

test('a pool that is dropped without dispose ends its workers', async () => {
  await Pooling.create({ threads: 3 }).then((pool) => assert.equal(pool.threads, 3));
  await until(() => collectGarbage() || liveWorkers === 0);
});

test('after dispose every call throws, and a second dispose does nothing', async () => {
  const pool = await testPool();
  const tensor = pool.tensor(x);
  pool[Symbol.dispose]();
  pool.dispose();
  const disposed = { name: 'TypeError', message: /has been disposed/ };
  for (const [method, ...args] of [...everyCall([1, 1, 4], WINDOW), ['tensor', x]])
    assert.throws(() => pool[method](...args), disposed);
  assert.throws(() => tensor.data, disposed);
  tensor.dispose();
  assert.equal(pool.memoryBytes, 0);
});

test('a disposed tensor is refused, and its memory is used again, zeroed, by one tensor only', async () => {
  const pool = await testPool();
  const tensor = pool.tensor(x);
  const bytes = pool.memoryBytes;
  tensor[Symbol.dispose]();
  tensor.dispose();
  assert.throws(() => pool.maxPool(tensor, WINDOW), { name: 'TypeError', message: 'x has been disposed' });
  const next = pool.tensor({ shape: x.shape });
  assert.equal(pool.memoryBytes, bytes);
  pool.tensor(x);
  assert.ok(next.data.every((value) => value === 0));
});

test('a dropped tensor is freed, but not while a view of it, a subarray or a crop is held', async () => {
  const pool = await testPool({ threads: 2, maxMemoryBytes: 16 * MIB });
  const held = pool.tensor(x).data;
  const part = pool.tensor(x).data.subarray(1).subarray(1);
  const cropped = crop(pool.tensor(x.data), [2, x.data.length]);
  const fits = (mebibytes) => {
    try {
      return pool.tensor({ shape: [1, 1, mebibytes * MIB], dtype: 'uint8' }).data.length > 0;
    } catch (error) {
      assert.match(error.message, /out of memory/);
      return false;
    }
  };
  // The second is smaller, because aligning a block takes some room besides.
  assert.deepEqual([fits(10), fits(9)], [true, false]);
  await until(() => collectGarbage() || fits(9));
  for (let i = 0; i < 3; i++) pool.tensor({ shape: x.shape });
  assertSameBits(held, x.data);
  for (const cells of [part, toDense(cropped).data]) assertSameBits(cells, x.data.slice(2));
});

test('a tensor of another pool is copied like a plain one, until that pool ends', async () => {
  for (const threads of [1, 2]) {
    const [pool, other] = [await testPool(), await testPool({ threads })];
    const [input, out] = [other.tensor(x), other.tensor({ shape: y.shape })];
    assertMatches(pool.maxPool(input, { ...WINDOW, out }), y);
    other.dispose();
    assert.throws(() => pool.maxPool(input, WINDOW), { name: 'TypeError', message: /disposed with its pool/ });
  }
});

test('a detached buffer is refused, even if it is detached during the call', async () => {
  const pool = await testPool({ threads: 1 });
  const detach = ({ data }) => void structuredClone(data.buffer, { transfer: [data.buffer] });
  const [early, late, out] = [structuredClone(x), structuredClone(x), pool.maxPool(x, WINDOW)];
  detach(early);
  detach(out);
  assert.throws(() => pool.maxPool(early, WINDOW), /detached/);
  assert.throws(() => pool.maxPool(x, { ...WINDOW, out }), /detached/);
  const detaching = Object.defineProperty({ ...WINDOW }, 'relu', { get: () => detach(late) });
  assert.throws(() => pool.maxPool(late, detaching), /detached/);
  check(pool, 'maxPool', x, WINDOW);
});

test('out may not overlap an input through a view from before memory grew', async () => {
  const pool = await testPool();
  const resident = pool.tensor(x);
  const out = { ...x, data: resident.data };
  pool.tensor({ shape: [1, 1, 8 * MIB] });
  assert.throws(() => pool.maxPool(resident, { kernel: 1, out }), /overlaps/);
});

test('idle workers use no CPU', async () => {
  const pool = await testPool({ threads: 3 });
  // A slow call, which lasts until a worker has woken.
  await until(() => pool.lpPool(x, { ...WINDOW, p: 1.5 }) && pool.workerTasks > 0);
  // A worker that spun would use most of every interval, and a busy machine only lowers the figure.
  await until(async () => {
    const before = process.cpuUsage();
    await sleep(300);
    const { user, system } = process.cpuUsage(before);
    return user + system < 10_000;
  });
});
