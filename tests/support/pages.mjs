// Opens a project's pages in a browser.
import assert from 'node:assert/strict';
import { after } from 'node:test';
import { serve } from '../../scripts/site/server.mjs';
import { launchBrowser } from '../../scripts/toolchain/browser.mjs';
import { launchWebkit } from '../../scripts/toolchain/webkit.mjs';
import { INSTALLED } from './installed.mjs';

/** A test that any browser should pass is made for each of these, and has its name. The `firefox` suite sets it. */
export const BROWSERS = [process.env.TEST_BROWSER ?? 'chromium'];

export const ENTRY = `/${INSTALLED}/dist/index.js`;

/** The address of a server that ends with the test. */
export async function served(t, folder, options) {
  const server = await serve(folder, options);
  t.after(() => server.close());
  return server.url;
}

/** Starts a browser for the tests of one file, which fails if a page throws. */
export async function testBrowser(name) {
  const [browser, uncaught] = [await (name === 'webkit' ? launchWebkit() : launchBrowser(name)), []];
  after(async () => {
    await browser.close();
    // Firefox reports what a policy blocks as if it had been thrown.
    assert.deepEqual(
      uncaught.filter((error) => !error.includes('Content-Security-Policy:')),
      [],
    );
  });

  async function open(t, url) {
    const page = await browser.newPage();
    page.on('pageerror', (error) => uncaught.push(`${t.name}: ${error}`));
    t.after(() => page.close());
    await page.goto(url, { timeout: 120_000 });
    return page;
  }

  /** Opens a page whose script, with no bundler or import map, makes globals of the two classes and of their probes. */
  async function openBare(t, project, { entry = ENTRY, ...serverOptions } = {}) {
    project.write('bare.html', '<!doctype html><script type="module" src="bare.js"></script>');
    project.write(
      'bare.js',
      `import { Pooling } from '${entry}';
       import { AsyncPooling } from '${`${entry}`.replace('index.js', 'async.js')}';
       import { probeAsync } from './probe-async.js';
       import * as helpers from './probe.js';
       Object.assign(globalThis, helpers, { Pooling, AsyncPooling, probeAsync });`,
    );
    return open(t, `${await served(t, project.folder, serverOptions)}bare.html`);
  }
  return { browser, open, openBare };
}

export const probeIn = (page, options = { threads: 2 }) => page.evaluate((options) => probe(Pooling, options), options);

export const probeAsyncIn = (page, options = { threads: 2 }) =>
  page.evaluate((options) => probeAsync(AsyncPooling, options), options);
