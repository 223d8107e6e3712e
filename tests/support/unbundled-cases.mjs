// The published files, loaded by a browser as they are: the tests that every browser gets.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ISOLATION_HEADERS } from '../../scripts/site/server.mjs';
import { assertMatches } from './compare.mjs';
import { assertPooled, assertPooledAsync } from './installed.mjs';
import { ENTRY, probeAsyncIn, probeIn, served } from './pages.mjs';
import * as reference from './reference.mjs';

const withPolicy = (policy) => ({ ...ISOLATION_HEADERS, 'Content-Security-Policy': policy });

/** The package on another origin, with the one header that any host of modules must send. */
export const onCdn = async (t, { folder }, options) =>
  new URL(ENTRY, await served(t, folder, { headers: { 'Access-Control-Allow-Origin': '*' }, ...options }));

export function testUnbundled(name, { openBare }, project) {
  test(`${name}: a bare module script, with no options`, async (t) => {
    const page = await openBare(t, project);
    const cores = await page.evaluate(() => navigator.hardwareConcurrency);
    assertPooled(await probeIn(page, {}), Math.min(cores, 8));
  });

  test(`${name}: the package on another origin`, async (t) => {
    assertPooled(await probeIn(await openBare(t, project, { entry: await onCdn(t, project) })));
  });

  test(`${name}: a page without COOP and COEP gets one thread, and is told which headers it lacks`, async (t) => {
    const page = await openBare(t, project, { headers: {} });
    assertPooled(await probeIn(page), 1, /Cross-Origin-Opener-Policy: same-origin.*Embedder-Policy: require-corp/);
    assertPooled(await probeIn(page, { threads: 1 }), 1);
  });

  test(`${name}: a CSP of only 'self' and 'wasm-unsafe-eval'`, async (t) => {
    const headers = withPolicy("default-src 'self'; script-src 'self' 'wasm-unsafe-eval'");
    assertPooled(await probeIn(await openBare(t, project, { headers })));
  });

  test(`${name}: with a CSP, the package on another origin needs blob: workers or a workerUrl`, async (t) => {
    const entry = await onCdn(t, project);
    const policy = `default-src 'self' ${entry.origin}; script-src 'self' 'wasm-unsafe-eval' ${entry.origin}`;
    const strict = await openBare(t, project, { entry, headers: withPolicy(policy) });
    assertPooled(await probeIn(strict), 1, /worker-src/);
    assertPooled(await probeIn(strict, { threads: 2, workerUrl: ENTRY.replace('index.js', 'worker.js') }));
    const headers = withPolicy(`${policy}; worker-src blob: ${entry.origin}`);
    assertPooled(await probeIn(await openBare(t, project, { entry, headers })));
  });

  test(`${name}: AsyncPooling under the CSP, from another origin, and without isolation`, async (t) => {
    const headers = withPolicy("default-src 'self'; script-src 'self' 'wasm-unsafe-eval'");
    assertPooledAsync(await probeAsyncIn(await openBare(t, project, { headers })));
    assertPooledAsync(await probeAsyncIn(await openBare(t, project, { headers: {} })), 1, /Cross-Origin-Opener-Policy/);
    const entry = await onCdn(t, project);
    const policy = `default-src 'self' ${entry.origin}; script-src 'self' 'wasm-unsafe-eval' ${entry.origin}`;
    const allowing = withPolicy(`${policy}; worker-src blob:`);
    assertPooledAsync(await probeAsyncIn(await openBare(t, project, { entry, headers: allowing })));
    const { error } = await probeAsyncIn(await openBare(t, project, { entry, headers: withPolicy(policy) }));
    assert.match(error, /async-worker\.js did not start.*worker-src/);
  });

  test(`${name}: on a page without isolation, a view of a resident tensor outlasts the growth of memory`, async (t) => {
    const page = await openBare(t, project, { headers: {} });
    const peaks = await page.evaluate(
      async (wasmUrl) => {
        const compiled = await WebAssembly.compile(await (await fetch(wasmUrl)).arrayBuffer());
        const peaks = [];
        for (const singleWasm of [undefined, compiled]) {
          const pool = await Pooling.create({ threads: 1, singleWasm });
          const x = pool.tensor({ shape: [4] });
          const cells = x.data;
          for (const value of [1, 2, 3]) {
            pool.tensor({ shape: [value << 20] });
            cells[0] = value;
            peaks.push(pool.globalMaxPool(x).data[0]);
          }
        }
        return peaks;
      },
      ENTRY.replace('index.js', 'single.wasm'),
    );
    assert.deepEqual(peaks, [1, 2, 3, 1, 2, 3]);
  });

  test(`${name}: one thread and many give the same bits`, async (t) => {
    const page = await openBare(t, project);
    const runs = await page.evaluate(async () => {
      const x = makeInput();
      x.data = x.data.map((value) => value / 7);
      const digest = async ({ data }) => new Uint8Array(await crypto.subtle.digest('SHA-256', data)).join();
      const runs = [];
      for (const threads of [1, 2, 4]) {
        const [pool, digests] = [await Pooling.create({ threads }), []];
        for (const method of ['maxPool', 'avgPool', 'lpPool'])
          for (const options of [WINDOW, { kernel: 15, stride: 1 }, { outputSize: 1 }]) {
            const y = await callUntilWorkersHelp(pool, () => pool[method](x, options));
            const dx = await callUntilWorkersHelp(pool, () => pool[`${method}Backward`](x, y, options));
            digests.push(await digest(y), await digest(dx));
          }
        runs.push({ threads: pool.threads, wereHelped: pool.workerTasks >= digests.length, digests });
        pool.dispose();
      }
      return runs;
    });
    const expected = [1, 2, 4].map((threads) => ({ threads, wereHelped: threads > 1, digests: runs[0].digests }));
    assert.deepEqual(runs, expected);
  });

  test(`${name}: an image goes from a canvas through the pool and back`, async (t) => {
    const page = await openBare(t, project);
    const [before, after] = await page.evaluate(async () => {
      const contextOf = (width, height) => new OffscreenCanvas(width, height).getContext('2d');
      const source = contextOf(121, 90);
      for (const [i, colour] of ['navy', 'tomato', 'gold', 'teal'].entries()) {
        source.fillStyle = colour;
        source.fill(new Path2D(i ? `M${i * 20} 5 l45 ${i * 25} l-60 10 z` : 'M0 0 h121 v90 h-121 z'));
      }
      const image = source.getImageData(0, 0, 121, 90);
      const { data, shape } = (await Pooling.create()).maxPool(image, WINDOW);
      const target = contextOf(shape[2], shape[1]);
      target.putImageData(new ImageData(data, shape[2], shape[1]), 0, 0);
      const shown = target.getImageData(0, 0, shape[2], shape[1]);
      return [image, shown].map(({ data, width, height }) => ({ cells: data.join(), shape: [1, height, width, 4] }));
    });
    const tensor = ({ cells, shape }) => ({ data: Uint8ClampedArray.from(cells.split(',')), shape, layout: 'NHWC' });
    assert.ok(new Set(tensor(before).data).size > 4, 'the picture is not blank');
    assertMatches(tensor(after), reference.maxPool(tensor(before), { kernel: 3, stride: 2, padding: 1 }));
  });
}
