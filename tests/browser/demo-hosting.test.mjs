// The demo as static files on other people's hosts, and in another browser.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { serve } from '../../scripts/site/server.mjs';
import {
  demoOpener,
  isShown,
  outputs,
  serveWithPrelude,
  settled,
  site,
  textOf,
  untilText,
} from '../support/demo-page.mjs';
import { BROWSERS } from '../support/pages.mjs';
import { until } from '../support/until.mjs';

async function assertWorks(page, threads) {
  assert.deepEqual(await outputs(page), [-1, 2, 6, 5, 8, 4, 7, 7, 9]);
  assert.equal(await textOf(page, '#pooled-size'), '600 × 400');
  assert.equal(await textOf(page, '#picture-threads'), threads);
  assert.match(await textOf(page, '#sound-size'), /288,000 samples/);
  assert.match(await textOf(page, '#verdict'), /cells hold ink/);
}

for (const browser of BROWSERS)
  describe(browser, () => {
    const open = demoOpener(browser);

    test('under a sub-path it runs on threads, and every link stays inside', async (t) => {
      const server = await serve(dirname(site));
      t.after(server.close);
      const url = `${server.url}${basename(site)}/`;
      const page = await open(t, { url, query: 'threads=2' });
      await assertWorks(page, '2');
      assert.equal(await isShown(page, '#fallback'), false);
      for (const link of await page.$$eval('a', (links) => links.map(({ href }) => href))) {
        assert.ok(link.startsWith(url), link);
        assert.equal((await fetch(link)).status, 200, link);
      }
    });

    test('without the isolation headers it runs on one thread and says why', async (t) => {
      const server = await serve(site, { headers: {} });
      t.after(server.close);
      const page = await open(t, { url: server.url, query: 'threads=2' });
      await assertWorks(page, '1');
      assert.equal(await isShown(page, '#fallback'), true);
      assert.match(await textOf(page, '#fallback'), /Cross-Origin-Opener-Policy/);
    });

    test('while the wasm download stalls the page says so, and it recovers', async (t) => {
      const held = [];
      let stalling = true;
      const server = await serve(site, {
        intercept: (path, response) =>
          stalling && path.endsWith('.wasm') && Boolean(held.push(() => response.end(readFileSync(join(site, path))))),
      });
      t.after(server.close);
      async function ready(page) {
        // Before both the page and its worker have asked, the notice may be one for a slow start, which then goes.
        await until(() => held.length >= 2);
        await page.waitForSelector('#picture-status:not(:empty)');
      }
      const page = await open(t, { url: server.url, query: 'threads=2', ready });
      const notices = ['#loading', '#picture-status', '#sparse-status'];
      for (const notice of notices) {
        assert.equal(await isShown(page, notice), true, notice);
        assert.match(await textOf(page, notice), /check the connection/);
      }
      stalling = false;
      for (const release of held) release();
      await settled(page);
      await assertWorks(page, '2');
      for (const notice of notices) assert.equal(await isShown(page, notice), false, notice);
    });

    test('a worker that deadlocks while it starts threads is replaced, and keeps its picture', async (t) => {
      const deadlock = 'self.Worker = function () { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); };';
      let served = 0;
      const server = await serveWithPrelude(() => (++served === 1 ? deadlock : ''));
      t.after(server.close);
      const page = await open(t, { url: server.url, query: 'threads=1' });
      await page.select('[name="threads"]', '2');
      await untilText(page, '#picture-threads', '2');
      await assertWorks(page, '2');
      assert.ok(served >= 2);
    });
  });

describe('a failed download', () => {
  const open = demoOpener();

  for (const [file, notices] of [
    ['single.wasm', ['#start-error', '#sound-file-error', '#picture-error', '#sparse-error']],
    ['worker.js', ['#fallback']],
  ])
    test(`of ${file} gets advice that a visitor can follow`, async (t) => {
      const server = await serve(site, {
        intercept: (path, response) => path.endsWith(file) && Boolean(response.end('cut short')),
      });
      t.after(server.close);
      const ready = (page) => Promise.all(notices.map((notice) => page.waitForSelector(`${notice}:not(:empty)`)));
      const page = await open(t, {
        url: server.url,
        query: `threads=${file === 'single.wasm' ? 1 : 2}`,
        ready,
        mayLog: true,
      });
      for (const notice of notices) {
        assert.match(await textOf(page, notice), /did not download.*reload the page/i);
        assert.doesNotMatch(await textOf(page, notice), /wasm|Url|CSP/);
      }
    });
});
