// What a page gets when part of the package cannot be had, or breaks.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ISOLATION_HEADERS } from '../../scripts/site/server.mjs';
import { assertPooled, assertPooledAsync, installProject } from '../support/installed.mjs';
import { probeAsyncIn, probeIn, testBrowser } from '../support/pages.mjs';
import { writeTrappingWorker } from '../support/trapping-worker.mjs';

const project = installProject();
const { openBare } = await testBrowser();

/** A page whose server answers requests for one file with `answer`, until `mend` is called. */
async function openBroken(t, file, answer) {
  let isBroken = true;
  const intercept = (path, response) => {
    if (!isBroken || !path.endsWith(file)) return false;
    answer(response, project.read(path));
    return true;
  };
  const mend = () => {
    isBroken = false;
  };
  return { page: await openBare(t, project, { intercept }), mend };
}

const send = (response, type, body) => response.writeHead(200, { 'Content-Type': type }).end(body);
const missing = (response) => response.writeHead(404).end();
const homePage = (response) => send(response, 'text/html', '<!doctype html>');

const WORKER_FAULTS = {
  'is missing': [missing, /missing, or blocked/],
  'is answered with the home page': [homePage, /missing, or blocked/],
  'lacks the isolation headers': [
    (response, script) => {
      response.removeHeader('Cross-Origin-Embedder-Policy');
      send(response, 'text/javascript', script);
    },
    /isolation headers/,
  ],
  throws: [(response) => send(response, 'text/javascript', 'throw new Error("broken")'), /broken/],
  'is silent': [(response) => send(response, 'text/javascript', ''), /did not answer within \d+ s/],
};

for (const [name, [answer, reason]] of Object.entries(WORKER_FAULTS))
  test(`a worker script that ${name} gives one thread and a reason`, async (t) => {
    const { page, mend } = await openBroken(t, 'worker.js', answer);
    const report = await probeIn(page);
    assertPooled(report, 1, reason);
    assert.match(report.fallbackReason, /worker\.js did not start.*workerUrl/);
    mend();
    assertPooled(await probeIn(page));
  });

for (const [name, [answer, reason]] of Object.entries(WORKER_FAULTS))
  test(`an async-worker.js that ${name} rejects with the reason`, async (t) => {
    const { page, mend } = await openBroken(t, 'async-worker.js', answer);
    const { error } = await probeAsyncIn(page);
    assert.match(error, /async-worker\.js did not start.*asyncWorkerUrl/);
    assert.match(error, reason);
    mend();
    assertPooledAsync(await probeAsyncIn(page));
  });

test('a worker script that the CSP blocks gives one thread and a reason', async (t) => {
  for (const policy of ["worker-src 'none'", "require-trusted-types-for 'script'"]) {
    const headers = { ...ISOLATION_HEADERS, 'Content-Security-Policy': policy };
    assertPooled(await probeIn(await openBare(t, project, { headers })), 1, /CSP/);
  }
});

test('a long task on the page while workers start does not cost the threads', async (t) => {
  const page = await openBare(t, project);
  await page.evaluate(() => {
    const { postMessage } = Worker.prototype;
    Worker.prototype.postMessage = function (message) {
      Worker.prototype.postMessage = postMessage;
      for (const end = Date.now() + 4100; Date.now() < end; );
      this.postMessage(message);
    };
  });
  assertPooled(await probeIn(page));
});

/** Makes the page refuse, as iOS does, any shared memory that may grow past `pages`. */
const refuseSharedMemory = (page, pages) =>
  page.evaluate((pages) => {
    WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
      construct(Memory, [limits]) {
        if (limits.shared && limits.maximum > pages) throw new RangeError('Out of memory');
        return new Memory(limits);
      },
    });
  }, pages);

test('a refused shared memory is asked for again smaller, and then gives one thread and a reason', async (t) => {
  const page = await openBare(t, project);
  await refuseSharedMemory(page, 4096);
  assertPooled(await probeIn(page));
  await refuseSharedMemory(page, 0);
  assertPooled(await probeIn(page), 1, /Shared memory was refused.*maxMemoryBytes/);
});

const WASM_FAULTS = {
  'is missing': missing,
  'is answered with the home page': homePage,
  'is cut short': (response, wasm) => send(response, 'application/wasm', wasm.subarray(0, wasm.length >> 1)),
  'is another module': (response, wasm) => send(response, 'application/wasm', wasm.subarray(0, 8)),
};

for (const [build, threads] of Object.entries({ single: 1, threads: 2 })) {
  for (const [name, answer] of Object.entries(WASM_FAULTS))
    test(`a ${build}.wasm that ${name} rejects with advice, and a later create succeeds`, async (t) => {
      const { page, mend } = await openBroken(t, `${build}.wasm`, answer);
      const { error } = await probeIn(page, { threads });
      assert.match(error, new RegExp(`could not load http.*${build}\\.wasm.*Serve .* or pass ${build}WasmUrl`));
      mend();
      assertPooled(await probeIn(page, { threads }), threads);
    });

  test(`a ${build}.wasm with the wrong MIME type loads`, async (t) => {
    const { page } = await openBroken(t, `${build}.wasm`, (response, wasm) => send(response, 'text/plain', wasm));
    assertPooled(await probeIn(page, { threads }), threads);
  });
}

test("a CSP without 'wasm-unsafe-eval' rejects with advice", async (t) => {
  const headers = { ...ISOLATION_HEADERS, 'Content-Security-Policy': "default-src 'self'" };
  const page = await openBare(t, project, { headers });
  assert.match((await probeIn(page)).error, /A CSP must allow 'wasm-unsafe-eval'/);
});

test('an engine without simd128 rejects with advice', async (t) => {
  const page = await openBare(t, project);
  // No current browser can turn SIMD off, so this one is made to refuse any module that names the type v128.
  await page.evaluate(() => {
    WebAssembly.validate = (bytes) => !bytes.includes(0x7b);
  });
  assert.match((await probeIn(page)).error, /needs WebAssembly with SIMD.*Use a current browser/);
});

test('a trap on a worker is an error, which leaves resident tensors readable and a new pool possible', async (t) => {
  const page = await openBare(t, project);
  const outcomes = await page.evaluate(async (workerUrl) => {
    const [x, outcomes] = [makeInput(), []];
    for (const isResident of [false, true]) {
      // Several workers then trap in one call.
      const pool = await Pooling.create({ threads: 4, workerUrl });
      const resident = pool.tensor(x);
      const attempt = () =>
        callUntilWorkersHelp(pool, () => pool.maxPool(isResident ? resident : x, WINDOW)).catch(String);
      const errors = [await attempt(), await attempt()];
      outcomes.push({ threads: pool.threads, errors, isWhole: resident.data.every((value, i) => value === x.data[i]) });
      pool.dispose();
    }
    return outcomes;
  }, writeTrappingWorker(project));
  for (const { threads, errors, isWhole } of outcomes) {
    assert.deepEqual([threads, isWhole], [4, true]);
    for (const error of errors) assert.match(error, /this pool has crashed \(a worker trapped\).*create a new pool/);
  }
  assertPooled(await probeIn(page));
});

test('running out of memory is a RangeError that leaves resident tensors whole and the pool usable', async (t) => {
  const page = await openBare(t, project);
  const { error, isWhole, report } = await page.evaluate(async () => {
    const [pool, x] = [await Pooling.create({ threads: 2, maxMemoryBytes: 32 << 20 }), makeInput()];
    const [resident, fillers] = [pool.tensor(x), []];
    try {
      for (;;) fillers.push(pool.tensor(x));
    } catch (error) {
      for (const filler of fillers.splice(-8)) filler.dispose();
      const report = await probe({ create: () => pool });
      return { error: `${error}`, isWhole: resident.data.every((value, i) => value === x.data[i]), report };
    }
  });
  assert.match(error, /^RangeError: out of memory/);
  assert.ok(isWhole);
  assertPooled(report);
});
