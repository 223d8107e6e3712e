// Bundles that copy none of the package's files, and that may have no address of their own.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { build } from 'esbuild';
import { assertPooled, assertPooledAsync, INSTALLED, installProject } from '../support/installed.mjs';
import { probeAsyncIn, probeIn, served, testBrowser } from '../support/pages.mjs';

const project = installProject();
const { open } = await testBrowser();

const addressesFrom = (base) => ({
  singleWasmUrl: `${base}${INSTALLED}/dist/single.wasm`,
  threadsWasmUrl: `${base}${INSTALLED}/dist/threads.wasm`,
  workerUrl: `${base}${INSTALLED}/dist/worker.js`,
});

/** The text of a bundle that runs `code`, with the two classes and their probes in scope. */
async function bundle(format, code, platform = 'browser') {
  const contents = `import { Pooling } from 'wasm-pooling'; import { probe } from './probe.js';
    import { AsyncPooling } from 'wasm-pooling/async'; import { probeAsync } from './probe-async.js'; ${code}`;
  const stdin = { contents, resolveDir: project.folder };
  const { outputFiles, warnings } = await build({ stdin, bundle: true, format, platform, write: false });
  assert.deepEqual(warnings, []);
  return outputFiles[0].text;
}

async function openBundle(t, format) {
  project.write(
    'bundle.js',
    await bundle(format, 'Object.assign(globalThis, { Pooling, probe, AsyncPooling, probeAsync });'),
  );
  project.write(
    'bundle.html',
    `<!doctype html><script ${format === 'esm' ? 'type="module"' : ''} src="bundle.js"></script>`,
  );
  return open(t, `${await served(t, project.folder)}bundle.html`);
}

for (const format of ['esm', 'iife'])
  test(`an ${format} bundle on a page works with the addresses, and says which it lacks`, async (t) => {
    const [page, addresses] = [await openBundle(t, format), addressesFrom('')];
    const { singleWasmUrl, threadsWasmUrl } = addresses;
    assertPooled(await probeIn(page, { threads: 2, ...addresses }));
    assertPooled(await probeIn(page, { threads: 1, singleWasmUrl }), 1);
    assertPooled(await probeIn(page, { threads: 2, singleWasmUrl }), 1, /pass .*threadsWasmUrl/);
    assertPooled(await probeIn(page, { threads: 2, singleWasmUrl, threadsWasmUrl }), 1, /pass .*workerUrl/);
    assert.match((await probeIn(page, { threads: 1 })).error, /pass singleWasmUrl/);
    assert.match((await probeIn(page)).error, /pass .*threadsWasmUrl/);
    const asyncWorkerUrl = `${INSTALLED}/dist/async-worker.js`;
    assertPooledAsync(await probeAsyncIn(page, { threads: 2, ...addresses, asyncWorkerUrl }));
    assert.match((await probeAsyncIn(page)).error, /asyncWorkerUrl/);
  });

test('a cjs bundle in Node', async () => {
  const code = 'probe(Pooling, JSON.parse(process.argv[2])).then((report) => console.log(JSON.stringify(report)));';
  project.write('bundle.cjs', await bundle('cjs', code, 'node'));
  const probe = async (options) => JSON.parse(await project.node('bundle.cjs', JSON.stringify(options)));
  assertPooled(await probe({ threads: 2, ...addressesFrom('') }));
  assert.match((await probe({})).error, /has no singleWasmUrl.*pass singleWasmUrl, threadsWasmUrl and workerUrl/);
});

test('a bundle in a blob: worker, with whole addresses and with paths', async (t) => {
  const page = await openBundle(t, 'iife');
  for (const [format, base] of [
    ['esm', new URL('/', page.url())],
    ['iife', '/'],
  ]) {
    const script = await bundle(format, 'onmessage = async ({ data }) => postMessage(await probe(Pooling, data));');
    const report = await page.evaluate(
      (script, type, options) =>
        new Promise((resolve) => {
          const worker = new Worker(URL.createObjectURL(new Blob([script], { type: 'text/javascript' })), { type });
          worker.onmessage = ({ data }) => resolve(data);
          worker.onerror = ({ message }) => resolve({ error: `the worker failed: ${message}` });
          worker.postMessage(options);
        }),
      script,
      format === 'esm' ? 'module' : 'classic',
      { threads: 2, ...addressesFrom(base) },
    );
    assertPooled(report);
  }
});

test('a realm with nothing but the language runs on singleWasm, and can say that memory ran out', async () => {
  const script = await bundle(
    'iife',
    `globalThis.outcome = (async () => {
       const pool = await Pooling.create({ singleWasm, maxMemoryBytes: 2 << 20 });
       let refusal;
       try {
         pool.avgPool({ data: new Float32Array(4e6), shape: [1, 1, 2000, 2000] }, { kernel: 999, stride: 1 });
       } catch (error) {
         refusal = String(error);
       }
       return JSON.stringify({ refusal, report: await probe(Pooling, { singleWasm }) });
     })();`,
  );
  const bytes = project.read(`${INSTALLED}/dist/single.wasm`);
  for (const singleWasm of [bytes, Uint8Array.from(bytes).buffer, new WebAssembly.Module(bytes)]) {
    const realm = { singleWasm };
    runInNewContext(script, realm);
    const { refusal, report } = JSON.parse(await realm.outcome);
    assert.match(refusal, /^RangeError: out of memory/);
    assertPooled(report, 1);
  }
});
