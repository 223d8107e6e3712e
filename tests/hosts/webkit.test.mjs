// The published files in WebKit, the engine of Safari.
import { test } from 'node:test';
import { assertPooled, installProject } from '../support/installed.mjs';
import { ENTRY, testBrowser } from '../support/pages.mjs';
import { testScopes } from '../support/scope-cases.mjs';
import { testUnbundled } from '../support/unbundled-cases.mjs';

const [project, webkit] = [installProject(), await testBrowser('webkit')];

testUnbundled('webkit', webkit, project);
testScopes('webkit', webkit, project);

test("webkit: inside the user's own worker", async (t) => {
  project.write('own-worker.js', `${project.read('own-worker.js')}`.replace("'wasm-pooling'", `'${ENTRY}'`));
  const page = await webkit.openBare(t, project);
  const report = await page.evaluate(
    () =>
      new Promise((resolve) => {
        const worker = new Worker('own-worker.js', { type: 'module' });
        worker.onmessage = ({ data }) => resolve(data);
        worker.onerror = ({ message }) => resolve({ error: `the worker failed: ${message}` });
      }),
  );
  assertPooled(report);
});
