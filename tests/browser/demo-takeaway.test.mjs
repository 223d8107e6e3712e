// The demo's code and links.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/toolchain/shell.mjs';
import {
  choose,
  demoOpener,
  inputCell,
  inputs,
  NARROW,
  NO_WORKER,
  outputs,
  STILL,
  settled,
  textOf,
  untilText,
} from '../support/demo-page.mjs';

const open = demoOpener('chromium', NO_WORKER);

const { name, version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

async function copied(page, what) {
  await page
    .browserContext()
    .overridePermissions(new URL(page.url()).origin, ['clipboard-read', 'clipboard-sanitized-write']);
  await page.focus(`#copy-${what.toLowerCase()}`);
  await page.keyboard.press('Enter');
  await untilText(page, '#copy-status', `${what} copied`);
  return page.evaluate(() => navigator.clipboard.readText());
}

const controls = (page) =>
  page.$$eval('input[name], select[name]', (all) => all.map(({ name, value, checked }) => [name, value, checked]));

for (const query of [
  '',
  'relu=true&kernel=2&dilation=2&backward=true',
  'operation=avg&countIncludePad=true&ceilMode=true&csr=true',
  'operation=lp&p=3&padding=0&stride=1&backward=true&csr=true',
  'kernel=1&stride=4',
  'operation=median&missing=14&csr=true',
  'operation=mode&padding=0',
  'operation=min&missing=7_8_23&backward=true',
  'operation=avg&missing=14&csr=true',
  `operation=avg&grid=2.5_-0.25${'_1'.repeat(34)}`,
])
  test(`the copied code runs and prints what the page shows: ${query || 'defaults'}`, async (t) => {
    const page = await open(t, { query });
    const program = await copied(page, 'Code');
    assert.equal(program, await textOf(page, '#snippet'));
    assert.match(program, new RegExp(`npm pack\n.*\n// npm install path/to/${name}-${version}\\.tgz\n.*\\.mjs`));
    const { stdout, stderr } = spawnSync(process.execPath, ['--input-type=module'], {
      cwd: root,
      input: program,
      encoding: 'utf8',
    });
    assert.equal(stderr, '');
    assert.equal(stdout.trimEnd(), await textOf(page, '#printed'));

    const printed = stdout.trimEnd().split('\n').at(-1).split(' ').slice(1).map(Number);
    const onBoard = await (query.includes('backward') ? inputs : outputs)(page);
    assert.equal(printed.length, onBoard.length);
    // A cell has room for three digits.
    for (const [at, value] of printed.entries())
      assert.ok(value === onBoard[at] || Math.abs(value - onBoard[at]) <= Math.abs(value) / 150, `${value} at ${at}`);
  });

test('the address and the copied link bring back every setting, and Reset spares the grid', async (t) => {
  const page = await open(t);
  const atFirst = await controls(page);
  await page.focus(inputCell(7));
  await page.keyboard.type('-55');
  await choose(page, { relu: true, countIncludePad: true, operation: 'lp', p: 3, kernel: 2, stride: 3, padding: 2 });
  await choose(page, { dilation: 2, ceilMode: true, csr: true, backward: true, threads: 1 });
  const link = await copied(page, 'Link');
  await page.waitForFunction((address) => location.href === address, {}, link);
  const sent = [await controls(page), await textOf(page, '#snippet'), await outputs(page)];
  assert.match(sent[1], /-55/);

  const other = await open(t, { query: new URL(link).search.slice(1) });
  assert.deepEqual([await controls(other), await textOf(other, '#snippet'), await outputs(other)], sent);
  await other.click('#reset');
  assert.deepEqual(await controls(other), atFirst);
  assert.equal((await inputs(other))[7], -55);
  await other.click('#reset-grid');
  await other.waitForFunction(() => location.search === '');
  assert.equal((await inputs(other))[7], -4);
});

test('the address and the page agree after Back and Forward', async (t) => {
  const page = await open(t);
  await page.click('nav [href="#picture"]');
  await choose(page, { kernel: 5 });
  await page.waitForFunction(() => location.search === '?kernel=5');
  for (const [step, hash] of [
    [-1, ''],
    [1, '#picture'],
  ]) {
    await page.evaluate((step) => history.go(step), step);
    await page.waitForFunction((hash) => location.hash === hash && location.search === '?kernel=5', {}, hash);
    assert.equal(await page.$eval('[name="kernel"]', ({ value }) => value), '5');
    assert.equal((await outputs(page)).length, 4);
  }
});

test('an address that names a part opens at that part', async (t) => {
  const page = await open(t, {
    query: 'csr=true#sparse',
    viewport: NARROW,
    media: STILL,
    prepare: undefined,
    ready: settled,
  });
  const top = await page.$eval('#sparse', (part) => part.getBoundingClientRect().top);
  assert.ok(top >= 0 && top < 100, `${top} px from the top`);
});

test('bad settings in the address take their defaults, and good ones beside them hold', async (t) => {
  const bad =
    'operation=<b>&kernel=1e9&padding=-1&dilation=1.5&p=NaN&threads=0&relu=maybe&grid=1_2_x&__proto__=1&%E0%A4';
  const shown = async (page) => [await controls(page), await inputs(page), await outputs(page)];
  const expected = await shown(await open(t, { query: 'stride=3' }));
  assert.deepEqual(await shown(await open(t, { query: `${bad}&stride=3` })), expected);
  assert.equal(expected[2].length, 4);
});
