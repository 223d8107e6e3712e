// The published files, loaded as they are inside the user's own worker.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { createProfile } from '@puppeteer/browsers';
import { browserProgram } from '../../scripts/toolchain/browser.mjs';
import { assertPooled, installProject, temporaryFolder } from '../support/installed.mjs';
import { BROWSERS, ENTRY, served, testBrowser } from '../support/pages.mjs';

const project = installProject();
project.write('own-worker.js', `${project.read('own-worker.js')}`.replace("'wasm-pooling'", `'${ENTRY}'`));
project.write(
  'index.html',
  `<!doctype html><script type="module">
     const worker = new Worker('own-worker.js', { type: 'module' });
     const send = (report) => fetch('/report', { method: 'POST', body: JSON.stringify(report) });
     worker.onmessage = ({ data }) => send(data);
     worker.onerror = ({ message }) => send({ error: 'the worker failed: ' + message });
   </script>`,
);

const VISITORS = {
  chromium: (await testBrowser()).open,
  // While it is automated, Firefox now and then deadlocks in any worker that starts a worker. So this one runs alone.
  async firefox(t, url) {
    const path = temporaryFolder();
    await createProfile('firefox', { path, preferences: {} });
    const flags = ['--headless', '--no-remote', '--profile', path, url];
    const firefox = spawn(await browserProgram('firefox'), flags, { stdio: 'ignore' });
    t.after(() => firefox.kill() && once(firefox, 'exit'));
  },
};

for (const name of BROWSERS)
  test(`${name}: inside the user's own worker`, { timeout: 180_000 }, async (t) => {
    let receive;
    const report = new Promise((resolve) => {
      receive = resolve;
    });
    const intercept = (path, response) => {
      if (path === '/report') receive(json(response.req).finally(() => response.end()));
      return path === '/report';
    };
    await VISITORS[name](t, await served(t, project.folder, { intercept }));
    assertPooled(await report);
  });
