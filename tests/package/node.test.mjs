// The installed package in Node. Each process must end by itself, with no call of `dispose`.
import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertPooled, assertPooledAsync, INSTALLED, installProject } from '../support/installed.mjs';
import { writeTrappingWorker } from '../support/trapping-worker.mjs';

const project = installProject();
const { folder, node, probeInNode, write } = project;
const evaluate = async (script) => JSON.parse(await node('--input-type=module', '-e', script));

test('an ES module, with the default number of threads and with others', async () => {
  assertPooled(await probeInNode({}), Math.min(availableParallelism(), 8));
  for (const threads of [1, 3]) assertPooled(await probeInNode({ threads }), threads);
});

test('a pending call of an AsyncPooling keeps the process alive, and an idle pool does not', async () => {
  for (const threads of [1, 2]) assertPooledAsync(await project.probeAsyncInNode({ threads }), threads);
  assertPooledAsync(await project.probeAsyncInNode({ threads: 2, workerUrl: 'missing.js' }), 1, /did not start/);
});

test('an AsyncPooling that is dropped finishes its calls, and then ends its worker', async () => {
  const script = `import { Worker } from 'node:worker_threads';
    import { AsyncPooling } from 'wasm-pooling/async';
    const [{ terminate }, timer] = [Worker.prototype, setInterval(gc, 5)];
    Worker.prototype.terminate = function () { clearInterval(timer); return terminate.call(this); };
    const call = await AsyncPooling.create().then((pool) => [pool.avgPool(new Uint8Array(3e7).fill(3), { bins: 1 })]);
    console.log((await call[0]).data[0]);`;
  assert.equal(await node('--expose-gc', '--input-type=module', '-e', script), '3\n');
});

test('a version of Node that lacks getBuiltinModule is named as the cause', async () => {
  write('old-node.js', 'delete process.getBuiltinModule;');
  assert.match(
    (await probeInNode({}, '--import', './old-node.js')).error,
    /Node .* lacks .*Use Node 20\.16 .* 22\.3 or later$/,
  );
});

test('CommonJS, through import()', async () => {
  write(
    'old.cjs',
    `Promise.all([import('wasm-pooling'), import('./probe.js')])
       .then(async ([{ Pooling }, { probe }]) => console.log(JSON.stringify(await probe(Pooling))));`,
  );
  assertPooled(JSON.parse(await node('old.cjs')));
});

test("inside the user's own worker thread", async () => {
  const script = `import { Worker } from 'node:worker_threads';
    new Worker('./node.js', { argv: ['{ "threads": 2 }'], execArgv: [] });`;
  assertPooled(await evaluate(script));
});

test('importing does nothing, so it is safe in server-side rendering', async () => {
  const touched = await evaluate(`
    const touched = [];
    const watch = (owner, name) => Object.defineProperty(owner, name, { get: () => void touched.push(name) });
    for (const name of ['window', 'self', 'document', 'navigator', 'location', 'fetch', 'Worker', 'WebAssembly',
      'SharedArrayBuffer', 'FinalizationRegistry', 'setTimeout', 'setInterval']) watch(globalThis, name);
    watch(process, 'getBuiltinModule');
    const before = new Set(Reflect.ownKeys(globalThis));
    for (const entry of ['', '/compat', '/tfjs', '/async']) await import('wasm-pooling' + entry);
    console.log(JSON.stringify([...touched, ...Reflect.ownKeys(globalThis).filter((name) => !before.has(name))]));`);
  assert.deepEqual(touched, []);
});

test('the wasm and the worker script may be elsewhere', async () => {
  cpSync(join(folder, INSTALLED, 'dist'), join(folder, 'my assets'), { recursive: true });
  const options = { threadsWasmUrl: 'my assets/threads.wasm', workerUrl: join(folder, 'my assets', 'worker.js') };
  assertPooled(await probeInNode({ threads: 2, ...options }));
  assertPooled(await probeInNode({ threads: 1, singleWasmUrl: './my assets/single.wasm' }), 1);
});

test('a worker that must wait for the one that builds the pool wakes up', async () => {
  write(
    'delay.js',
    `import { parentPort } from 'node:worker_threads';
     const sleep = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
     parentPort.once('message', ({ builder }) => builder && sleep());`,
  );
  write('late.js', `import './delay.js'; import './${INSTALLED}/dist/worker.js';`);
  assertPooled(await probeInNode({ threads: 2, workerUrl: 'late.js' }));
});

test('workers that start one after another may take longer than 4 seconds in all', async () => {
  write(
    'stagger.js',
    `import { threadId } from 'node:worker_threads';
     Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1600 * (threadId - 1));`,
  );
  write('staggered.js', `import './stagger.js'; import './${INSTALLED}/dist/worker.js';`);
  assertPooled(await probeInNode({ threads: 4, workerUrl: 'staggered.js' }), 4);
});

test('a worker script that is missing, or ends without a word, gives one thread and a reason', async () => {
  write('silent.js', '');
  for (const workerUrl of ['missing.js', 'silent.js'])
    assertPooled(await probeInNode({ threads: 2, workerUrl }), 1, new RegExp(`${workerUrl} did not start`));
});

test('a missing wasm file, or that of the other build, rejects with advice', async () => {
  for (const [threads, option, other] of [
    [1, 'singleWasmUrl', 'threads'],
    [2, 'threadsWasmUrl', 'single'],
  ])
    for (const path of ['missing.wasm', `${INSTALLED}/dist/${other}.wasm`])
      assert.match((await probeInNode({ threads, [option]: path })).error, new RegExp(`could not load .*${option}`));
});

test('an engine without WebAssembly rejects with advice', async () => {
  assert.match((await probeInNode({}, '--jitless')).error, /needs WebAssembly with SIMD/);
});

test('a trap on a worker is an error', async () => {
  const report = await probeInNode({ threads: 2, workerUrl: writeTrappingWorker(project) });
  assert.match(report.error, /this pool has crashed \(a worker trapped\)/);
});
