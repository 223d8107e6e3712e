// Long use on a page's main thread, which may never block.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { assertPooled, installProject } from '../support/installed.mjs';
import { probeIn, testBrowser } from '../support/pages.mjs';
import { until } from '../support/until.mjs';

const project = installProject();
const { browser, openBare } = await testBrowser();
const devTools = await browser.target().createCDPSession();

const liveWorkers = async () =>
  (await devTools.send('Target.getTargets')).targetInfos.filter(({ type }) => type === 'worker').length;

async function rendererCpuSeconds() {
  const { processInfo } = await devTools.send('SystemInfo.getProcessInfo');
  return processInfo.filter(({ type }) => type === 'renderer').reduce((sum, { cpuTime }) => sum + cpuTime, 0);
}

test('overlapping create calls give several pools at once', async (t) => {
  const page = await openBare(t, project);
  const counts = [2, 1, 3, 2];
  const reports = await page.evaluate(
    (counts) => Promise.all(counts.map((threads) => probe(Pooling, { threads }))),
    counts,
  );
  for (const [i, report] of reports.entries()) assertPooled(report, counts[i]);
});

test('200 create-and-dispose cycles leave no worker behind', async (t) => {
  const page = await openBare(t, project);
  const faults = await page.evaluate(async () => {
    const [x, faults] = [makeInput(), []];
    const expected = (await Pooling.create({ threads: 1 })).maxPool(x, WINDOW).data;
    // An application may well keep what it has disposed of.
    globalThis.disposed = [];
    for (let cycle = 0; cycle < 200; cycle++) {
      const pool = await Pooling.create({ threads: 2 });
      if (pool.threads !== 2) faults.push(`${cycle}: ${pool.fallbackReason}`);
      // Some pools end before their worker has ever woken.
      if (cycle % 2 && pool.maxPool(x, WINDOW).data.some((value, i) => value !== expected[i])) faults.push(cycle);
      disposed.push(pool, pool.tensor({ shape: [1, 1, 1] }));
      pool.dispose();
      pool.dispose();
    }
    return faults;
  });
  assert.deepEqual(faults, []);
  await until(async () => (await liveWorkers()) === 0);
  assertPooled(await probeIn(page));
  assert.ok((await liveWorkers()) > 0, 'workers can be seen');
});

test('100,000 mixed calls stay right, and wasm memory stops growing', async (t) => {
  const page = await openBare(t, project);
  const { wrong, sizes, workerTasks } = await page.evaluate(async () => {
    const [pool, single] = [await Pooling.create({ threads: 2 }), await Pooling.create({ threads: 1 })];
    const large = makeInput();
    const small = { data: large.data.slice(0, 300), shape: [1, 10, 10, 3], layout: 'NHWC' };
    const csr = { data: [3, -1, 2], indices: [7, 7000, 70], indptr: [0, 3], shape: large.shape };
    const [resident, out] = [pool.tensor(large), pool.tensor({ shape: [1, 32, 64, 64] })];
    function withTemporary(library) {
      const temporary = library.tensor(small);
      const y = library.lpPool(temporary, WINDOW);
      temporary.dispose();
      return y;
    }
    function refused(library) {
      try {
        return library.maxUnpool(small, { ...small, data: new Int32Array(300).fill(100) }, { shape: small.shape });
      } catch (error) {
        return { data: [error.message] };
      }
    }
    const frequent = [
      (library) => library.maxPool(small, WINDOW),
      (library) => library.maxPoolBackward(small, library.avgPool(small, WINDOW), WINDOW),
      (library) => library.avgPool(csr, { ...WINDOW, sparse: true }),
      (library) => library.maxPoolWithIndices(small, WINDOW).indices,
      (library) => library.toLayout(small, 'NCHW'),
      withTemporary,
      refused,
    ];
    const threaded = [
      (library) => library.maxPool(resident, { ...WINDOW, out: library === pool ? out : undefined }),
      (library) => library.globalAvgPool(large),
      (library) => library.globalMaxPool(resident),
    ];
    const expected = new Map([...frequent, ...threaded].map((call) => [call, call(single).data]));
    const sizes = [];
    let wrong = 0;
    for (let i = 1; i <= 100_000; i++) {
      const call = i % 10 ? frequent[i % frequent.length] : threaded[i % threaded.length];
      const [actual, right] = [call(pool).data, expected.get(call)];
      for (let cell = 0; cell < right.length; cell++) wrong += actual[cell] !== right[cell];
      // Otherwise a tile that the next call skipped would still hold the right cells.
      if (call === threaded[0]) out.data.fill(NaN);
      if (i % 10_000 === 0) sizes.push(pool.memoryBytes);
    }
    return { wrong, sizes, workerTasks: pool.workerTasks };
  });
  assert.equal(wrong, 0);
  assert.ok(workerTasks > 0);
  assert.equal(sizes.at(-1), sizes[0]);
  t.diagnostic(`wasm memory: ${sizes[0]} bytes; tasks done by the worker: ${workerTasks}`);
});

test('idle workers use no CPU', async (t) => {
  const page = await openBare(t, project);
  const report = await page.evaluate(async () => {
    globalThis.kept = await Pooling.create({ threads: 4 });
    return probe({ create: () => kept });
  });
  assertPooled(report, 4);
  // A worker that spun would use most of every interval.
  await until(async () => {
    const before = await rendererCpuSeconds();
    await sleep(1000);
    return Math.abs((await rendererCpuSeconds()) - before) < 0.015;
  });
  assert.ok((await liveWorkers()) >= 3);
});
