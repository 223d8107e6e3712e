// The benchmark page, run in its quick mode. Nothing here depends on how long anything takes.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import axe from 'axe-core';
import { chartSvg } from '../../scripts/lib/bench-chart.mjs';
import { markdownText } from '../../scripts/lib/bench-text.mjs';
import { launchBrowser } from '../../scripts/lib/browser.mjs';
import { serve } from '../../scripts/lib/server.mjs';
import { root } from '../../scripts/lib/shell.mjs';

const site = process.env.SITE_FOLDER ?? join(root, 'build', 'site');
const browser = await launchBrowser();
after(() => browser.close());

/** Serves the site under a sub-path. The test fails if the page logs anything, throws or asks for something elsewhere. */
async function open(t, { headers, replaced = {}, mayLog = false } = {}) {
  const paths = [];
  function intercept(path, response) {
    paths.push(path);
    const body = replaced[path.split('/').slice(2).join('/')];
    if (body === undefined) return false;
    response.writeHead(body ? 200 : 404, { 'Content-Type': 'text/javascript' }).end(body);
    return true;
  }
  const server = await serve(join(site, '..'), { headers, intercept });
  const base = `${server.url}${site.split(/[\\/]/).at(-1)}/`;
  const page = await browser.newPage();
  const complaints = [];
  page.setDefaultTimeout(180_000);
  page.on('console', (message) => mayLog || complaints.push(`console: ${message.text()}`));
  page.on('pageerror', (error) => complaints.push(`thrown: ${error}`));
  page.on('request', (request) => {
    const url = request.url();
    if (![base, `blob:${server.url}`, 'data:'].some((start) => url.startsWith(start)))
      complaints.push(`outside: ${url}`);
  });
  t.after(async () => {
    await page.close();
    server.close();
    assert.deepEqual(complaints, []);
  });
  await page.goto(`${base}bench.html`);
  return { page, paths };
}

const textOf = (page, selector) => page.$eval(selector, (found) => found.textContent);
const textsOf = (page, selector) => page.$$eval(selector, (all) => all.map((found) => found.textContent));
const isShown = (page, selector) => page.$eval(selector, (found) => found.checkVisibility());
const untilStatus = (page, start) =>
  page.waitForFunction((text) => document.querySelector('#status').textContent.startsWith(text), {}, start);

/** Narrows the first choice to some rows, as `--only` does, and starts a quick run by keyboard. */
async function start(page, only) {
  await page.$eval('[name="only"]', (box, value) => Object.assign(box, { value }), only);
  await page.$eval('#quick', (box) => Object.assign(box, { checked: true }));
  await page.focus('#run');
  await page.keyboard.press('Enter');
}

async function run(page, only) {
  await start(page, only);
  await untilStatus(page, 'Finished');
  const href = await page.evaluate(
    () =>
      new Promise((saved) => {
        HTMLAnchorElement.prototype.click = function () {
          saved(this.href);
        };
        document.querySelector('#save').click();
      }),
  );
  return (await fetch(href)).json();
}

/** A library that was asked for threads and got none is timed only once. */
const wasTimed = (task) => task && !(task.threads > 1 && task.threadsUsed === 1);

async function faultsOf(page) {
  await page.evaluate(axe.source);
  return page.evaluate(async () => {
    const { violations } = await window.axe.run();
    const faults = violations.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id}: ${target}`));
    return document.documentElement.scrollWidth > innerWidth ? [...faults, 'scrolls sideways'] : faults;
  });
}

test('a run loads the peers, checks and times every contender, and shows what it measured', async (t) => {
  const { page, paths } = await open(t);
  const hasLoadedPeers = () => paths.some((path) => path.includes('/peers/'));
  assert.deepEqual([hasLoadedPeers(), await isShown(page, '#isolation'), await faultsOf(page)], [false, false, []]);

  const report = await run(page, 'densenet,download');
  assert.equal(hasLoadedPeers(), true);
  assert.equal(await textOf(page, '#error'), '');
  assert.deepEqual([...new Set(report.rows.map(({ set }) => set))].sort(), [
    'backward',
    'cnn',
    'float64',
    'out',
    'plain',
    'plugin',
  ]);
  for (const { ours, threaded, baseline, peers } of report.rows)
    for (const timing of [ours, threaded, baseline, ...peers].filter(wasTimed))
      assert.ok(timing.ms > 0 && timing.wrong === 0, JSON.stringify(timing));

  await t.test('a bar is the fastest peer over ours', async () => {
    const ratios = report.rows
      .filter(({ set }) => set === 'cnn')
      .map(({ ours, peers }) => Math.min(...peers.filter(wasTimed).map(({ ms }) => ms)) / ours.ms);
    const shown = (await textsOf(page, '#panels figure:first-child .value')).map(Number.parseFloat);
    assert.equal(shown.length, 2);
    for (const [i, ratio] of ratios.entries())
      assert.ok(Math.abs(shown[i] - ratio) <= 0.006 * Math.max(1, ratio), `${shown} for ${ratios}`);
  });

  await t.test('a target is never met on a part of its rows', () => {
    const verdicts = report.targets.map(({ verdict }) => verdict);
    assert.equal(verdicts.length, 10);
    assert.ok(['partial', 'missed'].includes(verdicts[0]));
    assert.equal(verdicts[6], 'not run');
    assert.equal(verdicts[9], report.downloads.ours <= 80_000 ? 'met' : 'missed');
  });

  await t.test('the saved report becomes Markdown and a well-formed chart', async () => {
    assert.match(markdownText(report), /^\| DenseNet transition \| NHWC \| \d/m);
    const bars = await page.evaluate(
      (svg) => new DOMParser().parseFromString(svg, 'image/svg+xml').querySelectorAll('g rect').length,
      chartSvg(report),
    );
    assert.equal(bars, report.rows.filter(({ peers }) => peers.length > 0).length);
  });

  await page.click('#record summary');
  for (const width of [1280, 390])
    for (const theme of ['light', 'dark'])
      await t.test(`axe finds nothing and the page fits, at ${width} px in the ${theme} theme`, async () => {
        await page.setViewport({ width, height: 800 });
        await page.emulateMediaFeatures([{ name: 'prefers-color-scheme', value: theme }]);
        assert.deepEqual(await faultsOf(page), []);
      });
});

test('without the isolation headers everyone has one thread, and the page says why', async (t) => {
  const { page } = await open(t, { headers: {} });
  assert.equal(await isShown(page, '#isolation'), true);
  const { contenders, rows } = await run(page, 'tiny other');
  assert.deepEqual([...new Set(contenders.map(({ threads }) => threads))], [1]);
  assert.deepEqual(
    rows[0].peers.map(({ library, ms }) => [library, ms > 0]),
    [
      ['tfjs', true],
      ['onnx', true],
    ],
  );
});

test('a run shows its progress, stops when asked, and can start again', async (t) => {
  const { page } = await open(t);
  await start(page, 'cnn');
  await untilStatus(page, '2 of 8');
  assert.equal(await page.$eval('#progress', (bar) => bar.checkVisibility() && bar.position), 1 / 8);
  await page.keyboard.press('Enter');
  await untilStatus(page, 'Stopped');
  assert.deepEqual([await textOf(page, '#error'), await isShown(page, '#results')], ['', true]);
  assert.equal((await run(page, 'float64 densenet')).rows.length, 2);
});

test('a wrong result is reported and never timed', async (t) => {
  const swapped = 'Pooling.prototype.maxPool = Pooling.prototype.avgPool;';
  const replaced = {
    'wasm-pooling/index.js': `import { Pooling } from './real.js'; export * from './real.js'; ${swapped}`,
    'wasm-pooling/real.js': readFileSync(join(site, 'wasm-pooling', 'index.js')),
  };
  const { page } = await open(t, { replaced });
  const { rows } = await run(page, 'float64 sppf nchw');
  assert.deepEqual([rows[0].ours.ms, rows[0].ours.error], [undefined, 'wrong in 100% of cells']);
  assert.match(await textOf(page, '#error'), /Some rows failed/);
});

test('a peer that cannot load is named in the notes, and the other still counts', async (t) => {
  const { page } = await open(t, { replaced: { 'peers/ort.wasm.bundle.min.mjs': '' }, mayLog: true });
  await run(page, 'tiny other');
  assert.match(await textOf(page, '#tables'), /ONNX Runtime was not timed/);
  assert.match(await textOf(page, '#panels .value'), /\d×/);
});

test('with nothing chosen, the page asks for a choice', async (t) => {
  const { page } = await open(t);
  await page.click('[name="only"]');
  await page.click('#run');
  assert.match(await textOf(page, '#error'), /Choose at least one/);
});
