// The published files, loaded by a browser as they are.
import { test } from 'node:test';
import { assertPooled, installProject } from '../support/installed.mjs';
import { BROWSERS, ENTRY, probeIn, testBrowser } from '../support/pages.mjs';
import { testScopes } from '../support/scope-cases.mjs';
import { onCdn, testUnbundled } from '../support/unbundled-cases.mjs';

const project = installProject();
const browsers = {};
for (const name of BROWSERS) browsers[name] = await testBrowser(name);

for (const [name, browser] of Object.entries(browsers)) {
  testUnbundled(name, browser, project);
  testScopes(name, browser, project);

  test(`${name}: Cross-Origin-Embedder-Policy: credentialless isolates too`, async (t) => {
    const headers = { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'credentialless' };
    assertPooled(await probeIn(await browser.openBare(t, project, { headers })));
  });

  test(`${name}: a worker script on another origin may import the package's`, async (t) => {
    project.write('wrapper.js', `export * from '${ENTRY.replace('index.js', 'worker.js')}';`);
    const workerUrl = new URL('/wrapper.js', await onCdn(t, project)).href;
    assertPooled(await probeIn(await browser.openBare(t, project), { threads: 2, workerUrl }));
  });
}

test('chromium: Document-Isolation-Policy isolates by itself', async (t) => {
  const headers = { 'Document-Isolation-Policy': 'isolate-and-credentialless' };
  assertPooled(await probeIn(await browsers.chromium.openBare(t, project, { headers })));
});

test('chromium: a worker script on another origin that never comes gives one thread and a reason', async (t) => {
  const entry = await onCdn(t, project, { intercept: (path) => path.endsWith('worker.js') });
  assertPooled(await probeIn(await browsers.chromium.openBare(t, project, { entry })), 1, /did not answer within 4 s/);
});
