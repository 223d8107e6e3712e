// `Pooling.create`: builds that the caller gives, and many workers at once.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { Worker } from 'node:worker_threads';
import { Pooling } from 'wasm-pooling';
import { probe } from '../package/app/probe.js';
import { assertPooled } from '../support/installed.mjs';

const bytesOf = (build) => readFileSync(new URL(`../../dist/${build}.wasm`, import.meta.url));

async function assertStarts(options, ...expected) {
  const pool = await Pooling.create(options);
  assertPooled(await probe({ create: () => pool }), ...expected);
  pool.dispose();
}

for (const [build, threads, other] of [
  ['single', 1, 'threads'],
  ['threads', 2, 'single'],
]) {
  const option = `${build}Wasm`;

  test(`${option} is bytes in any form or a module, and then its address is not used`, async () => {
    const bytes = bytesOf(build);
    const inside = Buffer.concat([Buffer.alloc(3), bytes, Buffer.alloc(3)]).subarray(3, -3);
    for (const given of [inside, Uint8Array.from(bytes).buffer, new WebAssembly.Module(bytes)])
      await assertStarts({ threads, [option]: given, [`${option}Url`]: 'missing.wasm' }, threads);
  });

  test(`a wrong ${option} is refused with advice`, async () => {
    const create = (given) => Pooling.create({ threads, singleWasm: bytesOf('single'), [option]: given });
    for (const given of [bytesOf(other), bytesOf(build).subarray(0, 999), new ArrayBuffer(0)])
      await assert.rejects(create(given), new RegExp(`could not load ${option}: .*this version's ${build}\\.wasm`));
    for (const given of ['a.wasm', new URL('file:///a.wasm'), null, [0, 97], Promise.resolve()])
      await assert.rejects(create(given), {
        name: 'TypeError',
        message: new RegExp(`^${option} is .*bytes or a WebAssembly.Module.*${option}Url`),
      });
  });
}

test('an address that is no URL is refused by name', async () => {
  await assert.rejects(Pooling.create({ threads: 1, singleWasmUrl: 'http://' }), /no usable singleWasmUrl/);
  await assertStarts({ threads: 2, workerUrl: 'http://' }, 1, /no usable workerUrl/);
});

// Growth traps a starting worker only now and then, so the test is that there is none.
for (const threads of [2, 8, 64])
  test(`memory does not grow while ${threads} threads start`, async (t) => {
    const { postMessage } = Worker.prototype;
    let bytesBefore;
    t.mock.method(Worker.prototype, 'postMessage', function (message) {
      bytesBefore ??= message.memory.buffer.byteLength;
      postMessage.call(this, message);
    });
    const pool = await Pooling.create({ threads });
    t.after(() => pool.dispose());
    assert.equal(pool.memoryBytes, bytesBefore);
    assertPooled(await probe({ create: () => pool }), threads);
  });
