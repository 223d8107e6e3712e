// The benchmark page, run in its quick mode. Nothing here depends on how long anything takes.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import axe from 'axe-core';
import { chartSvg } from '../../scripts/bench/chart.mjs';
import { judge } from '../../scripts/bench/targets.mjs';
import { serve } from '../../scripts/site/server.mjs';
import { launchBrowser } from '../../scripts/toolchain/browser.mjs';
import { root } from '../../scripts/toolchain/shell.mjs';
import { until } from '../support/until.mjs';

const site = process.env.SITE_FOLDER ?? join(root, 'build', 'site');
const browser = await launchBrowser();
after(() => browser.close());

/** Serves the site under a sub-path. The test fails if the page logs anything, throws or asks for something elsewhere. */
async function open(t, { headers, replaced = {}, stalled, mayLog = false } = {}) {
  const paths = [];
  function intercept(path, response) {
    paths.push(path);
    const file = path.split('/').slice(2).join('/');
    if (file === stalled) return true;
    const body = replaced[file];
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

/** Chooses some rows, as `--only` does, for a quick run. */
async function choose(page, only) {
  await page.$$eval(
    '[name="only"]',
    (boxes, value) => {
      for (const box of boxes) box.checked = false;
      Object.assign(boxes[0], { value, checked: true });
    },
    only,
  );
  await page.$eval('#quick', (box) => Object.assign(box, { checked: true }));
}

async function start(page, only) {
  await choose(page, only);
  await page.focus('#run');
  await page.keyboard.press('Enter');
}

/** By keyboard, from where starting a run leaves the focus. */
async function stop(page) {
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await untilStatus(page, 'Stopped');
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
  assert.deepEqual([...new Set(report.rows.map(({ set }) => set))], ['plain', 'out', 'cnn', 'backward']);
  for (const { ours, threaded, peers } of report.rows)
    for (const timing of [ours, threaded, ...peers].filter(wasTimed))
      assert.ok(timing.ms > 0 && timing.wrong === 0, JSON.stringify(timing));

  await t.test(
    'a bar is the fastest peer over the default pool for plain arrays, and else over one thread',
    async () => {
      const ratios = report.rows.map(({ set, ours, threaded, peers }) => {
        const own = ['plain', 'out'].includes(set) && wasTimed(threaded) ? threaded : ours;
        return Math.min(...peers.filter(wasTimed).map(({ ms }) => ms)) / own.ms;
      });
      const shown = (await textsOf(page, '#panels figure:not(#downloads) .value')).map(Number.parseFloat);
      assert.equal(shown.length, ratios.length);
      for (const [i, ratio] of ratios.entries())
        assert.ok(Math.abs(shown[i] - ratio) <= 0.006 * Math.max(1, ratio), `${shown} for ${ratios}`);
      assert.match(await textOf(page, '.headline'), /the faster of TensorFlow.js and ONNX Runtime/);
    },
  );

  await t.test('the downloads are compared in plain sight', async () => {
    assert.equal(await isShown(page, '#downloads'), true);
    assert.deepEqual(
      await textsOf(page, '#downloads .value'),
      report.downloads.map(
        ({ bytes }) =>
          `${bytes < 99_950 ? (bytes / 1000).toPrecision(3) : Math.round(bytes / 1000).toLocaleString('en')} KB`,
      ),
    );
    assert.equal(report.downloads.length, 9);
  });

  await t.test('the page shows no targets, and the command meets none on a part of its rows', async () => {
    assert.doesNotMatch(await textOf(page, 'main'), /\b(targets?|met|missed)\b/i);
    const verdicts = judge(report).map(({ verdict }) => verdict);
    assert.equal(verdicts.length, 15);
    assert.equal(verdicts[0], 'not run');
    assert.ok(['partial', 'missed'].includes(verdicts[5]));
  });

  await t.test('the saved report becomes a well-formed chart', async () => {
    const bars = await page.evaluate(
      (svg) => new DOMParser().parseFromString(svg, 'image/svg+xml').querySelectorAll('g rect').length,
      chartSvg(report),
    );
    assert.equal(bars, 4);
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

test('jobs agree with their loops, and image filters with OpenCV.js and the definition', async (t) => {
  const { page, paths } = await open(t);
  const jobs = await run(page, 'jobs,matrix');
  assert.deepEqual(
    paths.filter((path) => path.includes('/peers/')),
    [],
  );
  assert.match(await textOf(page, '.headline'), /\d× the speed of a plain loop/);
  const images = await run(page, 'images');
  assert.deepEqual([jobs.rows.length, images.rows.length, await textOf(page, '#error')], [6, 7, '']);
  for (const { ours, threaded, peers } of [...jobs.rows, ...images.rows])
    for (const timing of [ours, threaded, ...peers].filter(wasTimed))
      assert.ok(timing.ms > 0 && timing.wrong === 0, JSON.stringify(timing));
});

test('each kind of thumbnail, statistic and ordinary call agrees with its peers', async (t) => {
  const { page } = await open(t);
  const { rows } = await run(page, 'shrink slight,statistics median 3,statistics contrast,loops int16 rgb');
  assert.deepEqual([...new Set(rows.map(({ set }) => set))], ['shrink', 'statistics', 'loops']);
  const libraries = rows.flatMap(({ peers, beside }) => [...peers, beside]).map((timing) => timing?.library);
  assert.deepEqual(new Set(libraries), new Set(['opencv', 'pica', 'browser', 'loop', undefined]));
  for (const { ours, threaded, peers, beside } of rows)
    for (const timing of [ours, threaded, beside, ...peers].filter(wasTimed))
      assert.ok(timing.ms > 0 && timing.wrong === 0, JSON.stringify(timing));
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

test('a run shows its progress, stops when asked with no average of half a set, and can start again', async (t) => {
  const { page } = await open(t);
  await start(page, 'cnn');
  await untilStatus(page, '2 of 8');
  assert.equal(await page.$eval('#progress', (bar) => bar.checkVisibility() && bar.position), 1 / 8);
  await stop(page);
  assert.deepEqual([await textOf(page, '#error'), await isShown(page, '#results')], ['', true]);
  assert.match(await textOf(page, '.headline'), /^No average/);
  assert.equal((await run(page, 'tiny other')).rows.length, 2);
});

for (const [what, only, stalled, name] of [
  ['download sizes are measured', 'download', 'peers/pica.min.mjs', 'pica'],
  ['a peer is downloading', 'tiny other', 'peers/tf-core.es2017.min.js', 'TensorFlow.js'],
  ['a peer’s wasm is downloading', 'tiny other', 'peers/ort-wasm-simd-threaded.wasm', 'ONNX Runtime'],
])
  test(`a hang is named, and Stop works, while ${what}`, async (t) => {
    const { page, paths } = await open(t, { stalled });
    await page.evaluate(() => {
      const wait = setTimeout;
      window.setTimeout = (then, ms) => wait(then, ms / 10);
    });
    await start(page, only);
    await until(() => paths.some((path) => path.endsWith(stalled)));
    await page.waitForFunction((name) => document.querySelector('#waiting').textContent.includes(name), {}, name);
    await stop(page);
    const after = [await textOf(page, '#error'), await isShown(page, '#record'), await isShown(page, '#waiting')];
    assert.deepEqual(after, ['', false, false]);
  });

test('a second click or Enter undoes neither Run nor Stop', async (t) => {
  const { page } = await open(t, { stalled: 'wasm-pooling/threads.wasm' });
  const isRunning = () => isShown(page, '#progress');
  await choose(page, 'download');
  await page.click('#run', { count: 2 });
  await page.keyboard.press('Enter');
  await page.keyboard.press('Enter');
  await page.keyboard.press('Enter');
  assert.deepEqual([await isRunning(), await textOf(page, '#status')], [true, 'Measuring the downloads…']);
  await page.click('#stop', { count: 2 });
  await untilStatus(page, 'Stopped');
  await page.keyboard.press('Enter');
  assert.equal(await isRunning(), false);
});

test('a wrong result is reported and never timed', async (t) => {
  const swapped = 'Pooling.prototype.maxPool = Pooling.prototype.avgPool;';
  const replaced = {
    'wasm-pooling/index.js': `import { Pooling } from './real.js'; export * from './real.js'; ${swapped}`,
    'wasm-pooling/real.js': readFileSync(join(site, 'wasm-pooling', 'index.js')),
  };
  const { page } = await open(t, { replaced });
  const { rows } = await run(page, 'kernel dilation nchw');
  assert.deepEqual([rows[0].ours.ms, rows[0].ours.error], [undefined, 'wrong in 100% of cells']);
  assert.match(await textOf(page, '#error'), /Some rows failed/);
});

for (const [lost, file, left] of [
  ['ONNX Runtime', 'ort.wasm.bundle.min.mjs', 'TensorFlow.js'],
  ['ONNX Runtime', 'ort-wasm-simd-threaded.wasm', 'TensorFlow.js'],
  ['TensorFlow.js', 'tf-core.es2017.min.js', 'ONNX Runtime'],
])
  test(`without ${file}, a lead is over ${left} alone, and the page says so`, async (t) => {
    const { page } = await open(t, { replaced: { [`peers/${file}`]: '' }, mayLog: true });
    await run(page, 'tiny other');
    assert.match(await textOf(page, '.headline'), new RegExp(`\\d× the speed of ${left} on average`));
    assert.match(await textOf(page, '#panels .notice'), new RegExp(`^${lost} could not be timed on 2 of 2 rows`));
    assert.match(await textOf(page, '#error'), new RegExp(`^${lost} did not load`));
    assert.match(await textOf(page, '#tables'), new RegExp(`${lost} was not timed`));
  });

test('without its only peer a set claims no lead, and the other downloads are still measured', async (t) => {
  const { page } = await open(t, { replaced: { 'peers/opencv_js.js': '' }, mayLog: true });
  await run(page, 'images by 8,download');
  assert.match(await textOf(page, '.headline'), /^No average/);
  assert.match(await textOf(page, '#error'), /OpenCV.js did not load/);
  assert.match((await textsOf(page, '#downloads .value')).join(' '), /^(\S+ KB ){8}failed$/);
});

test('with nothing chosen, the page asks for a choice', async (t) => {
  const { page } = await open(t);
  await page.click('[name="only"]:checked');
  await page.click('#run');
  assert.match(await textOf(page, '#error'), /Choose at least one/);
});
