// How the calls of an `AsyncPooling` end early: by a signal, by `dispose`, or with their worker.
import assert from 'node:assert/strict';
import { getEventListeners } from 'node:events';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { AsyncPooling } from 'wasm-pooling/async';
import { longCall } from '../package/app/probe-async.js';

/** A pool, and the workers that it has asked anything of and that still run. */
async function watchedPool(t, options = { threads: 2 }) {
  const [{ postMessage }, alive] = [Worker.prototype, new Set()];
  t.mock.method(Worker.prototype, 'postMessage', function (...args) {
    if (!alive.has(this)) alive.add(this.once('exit', () => alive.delete(this)));
    postMessage.apply(this, args);
  });
  const pool = await AsyncPooling.create(options);
  t.after(() => pool.dispose());
  return { pool, alive };
}

const peak = async (pool, signal) => (await pool.globalMaxPool([1, 3, 2], { signal })).data[0];
const isReason = (reason) => (error) => error === reason;

async function untilSize(set, size) {
  while (set.size !== size) await sleep(10);
}

/** As on a page that is not isolated, where only ending the worker stops a call. */
function withoutSharing(t) {
  globalThis.crossOriginIsolated = false;
  t.after(() => delete globalThis.crossOriginIsolated);
}

for (const [name, prepare] of Object.entries({ 'with shared memory': () => {}, without: withoutSharing }))
  test(`${name}, an abort stops the running call, and those behind it run`, { timeout: 60_000 }, async (t) => {
    prepare(t);
    const { pool, alive } = await watchedPool(t);
    const [controller, reason] = [new AbortController(), new Error('no longer wanted')];
    const [running, behind] = [longCall(pool, controller.signal), peak(pool)];
    await sleep(50);
    controller.abort(reason);
    await assert.rejects(Promise.race([running, sleep(0)]), isReason(reason));
    // The aborted call would outlast the test.
    assert.equal(await behind, 3);
    assert.equal(pool.threads, 2);
    await untilSize(alive, 1);
  });

test('an abort takes a waiting call out of the line, and one before the call leaves its input', async (t) => {
  const { pool } = await watchedPool(t);
  const controller = new AbortController();
  const calls = [peak(pool), longCall(pool, controller.signal), peak(pool)];
  controller.abort();
  await assert.rejects(calls[1], { name: 'AbortError' });
  assert.deepEqual([await calls[0], await calls[2]], [3, 3]);
  const x = Float32Array.of(1, 2);
  await assert.rejects(pool.globalMaxPool(x, { signal: controller.signal, transfer: true }), { name: 'AbortError' });
  assert.equal(x.length, 2);
});

test('a hundred aborts leave one worker, and a signal keeps no listener', { timeout: 120_000 }, async (t) => {
  const { pool, alive } = await watchedPool(t);
  const { signal } = new AbortController();
  for (let i = 0; i < 100; i++) {
    const controller = new AbortController();
    const call = longCall(pool, controller.signal);
    await sleep(i % 5);
    controller.abort();
    await assert.rejects(call, { name: 'AbortError' });
    if (i % 10 === 9) assert.equal(await peak(pool, signal), 3);
  }
  await untilSize(alive, 1);
  assert.deepEqual(getEventListeners(signal, 'abort'), []);
});

test('dispose rejects what is pending and what comes later, and ends the worker', { timeout: 60_000 }, async (t) => {
  const { pool, alive } = await watchedPool(t);
  const calls = [longCall(pool), peak(pool)];
  pool.dispose();
  const disposed = { name: 'TypeError', message: /has been disposed/ };
  await Promise.all([...calls, peak(pool)].map((call) => assert.rejects(call, disposed)));
  await untilSize(alive, 0);
});

test('a worker that dies rejects what is pending with the cause, and a later call gets a new one', async (t) => {
  const { pool, alive } = await watchedPool(t);
  const calls = [longCall(pool), peak(pool)];
  for (const worker of alive) worker.terminate();
  await Promise.all(calls.map((call) => assert.rejects(call, /worker died: it ended with the code 1/)));
  assert.equal(await peak(pool), 3);
});

test('create rejects with the reason if the worker or its pool cannot start', async () => {
  await assert.rejects(
    AsyncPooling.create({ asyncWorkerUrl: 'missing.js' }),
    /missing\.js did not start.*asyncWorkerUrl/,
  );
  await assert.rejects(AsyncPooling.create({ asyncWorkerUrl: 'data:text/javascript,' }), /did not start: it ended/);
  await assert.rejects(AsyncPooling.create({ threads: 1, singleWasmUrl: 'missing.wasm' }), /could not load .*missing/);
});
