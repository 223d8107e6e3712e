// Each engine lays out its stack in its own way, and the probe that keeps overflows out of wasm must hold in all.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { installProject } from '../support/installed.mjs';
import { BROWSERS, testBrowser } from '../support/pages.mjs';

const project = installProject();

/** Runs in the page: each call is tried at the end of the stack, and then with a little more room each time. */
async function overflow(threads) {
  const pool = await Pooling.create({ threads });
  const x = { data: new Float32Array(4 * 256 * 256).fill(7), shape: [1, 4, 256, 256] };
  const results = [
    () => pool.maxPool(x, { kernel: 2 }),
    () => pool.avgPool(x, { kernel: 32, stride: 1, ignore: 3 }),
    () => pool.maxPoolWithIndices(x, { kernel: 3 }).values,
  ].flatMap((call) => {
    const dive = () => {
      try {
        // As a tail call it would never overflow.
        return +dive();
      } catch {
        return call().data.at(-1);
      }
    };
    return [call().data[0], dive(), call().data[0]];
  });
  return [pool.threads, ...new Set(results)];
}

for (const name of BROWSERS) {
  const { openBare } = await testBrowser(name);
  for (const threads of [1, 2])
    test(`${name}: a caught stack overflow leaves a pool of ${threads} working`, async (t) => {
      const page = await openBare(t, project);
      assert.deepEqual(await page.evaluate(overflow, threads), [threads, 7]);
    });
}
