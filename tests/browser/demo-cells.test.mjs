// Editing the cells of the demo's small grid.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  choose,
  demoOpener,
  inputCell,
  inputs,
  isShown,
  NO_WORKER,
  numbersIn,
  outputCell,
  outputs,
  press,
  textOf,
} from '../support/demo-page.mjs';

const open = demoOpener('chromium', NO_WORKER);

/** Types over the first cell, which holds -3. */
async function enter(page, text) {
  await page.focus(inputCell(1));
  await page.focus(inputCell(0));
  await press(page, 'Backspace');
  await page.keyboard.type(text);
}

test('a number counts as it is typed, however a keyboard writes it', async (t) => {
  const page = await open(t, { query: 'kernel=1&padding=0' });
  for (const [text, value] of [
    ['42', 42],
    ['2.5', 2.5],
    ['-12,75', -12.75],
    ['.5', 0.5],
    [' +7 ', 7],
    ['−４', -4],
    ['-0', 0],
    ['99', 99],
  ]) {
    await enter(page, text);
    assert.equal((await outputs(page))[0], value, text);
    await press(page, 'Enter');
    assert.equal((await inputs(page))[0], value, text);
    assert.equal(await isShown(page, '#cell-error'), false, text);
  }
});

test('a refused entry leaves the old value, and says so also after the cell is left', async (t) => {
  const page = await open(t, { query: 'kernel=1&padding=0' });
  for (const text of ['100', '', '42x', '2.555', '1,000', '1e1', '<b>']) {
    await enter(page, text);
    assert.equal((await outputs(page))[0], -3, text);
    const cause = text ? `“${text}” will not do` : 'A cell cannot be empty';
    const hint = /\d/.test(text) ? '' : ' To leave it out, use “Mark missing”.';
    const message = `${cause}: type a number from -99 to 99, with at most two decimals. Row 1, column 1 keeps its -3.${hint}`;
    assert.equal(await textOf(page, '#cell-error'), message);
    await press(page, 'Tab');
    assert.deepEqual([(await inputs(page))[0], await textOf(page, '#cell-error')], [-3, message]);
    await press(page, 'ArrowRight');
    assert.equal(await isShown(page, '#cell-error'), false);
  }
});

test('Left and Right move the caret in mid-entry, and the focus otherwise', async (t) => {
  const page = await open(t);
  await enter(page, '15');
  await press(page, 'ArrowLeft', '.', 'ArrowRight', '2', 'Enter', 'ArrowRight', '7');
  assert.deepEqual((await inputs(page)).slice(0, 2), [1.52, 7]);
});

test('Escape takes an entry back', async (t) => {
  const page = await open(t, { query: 'kernel=1&padding=0' });
  await enter(page, '55');
  await press(page, 'Escape');
  assert.deepEqual([(await inputs(page))[0], (await outputs(page))[0]], [-3, -3]);
});

test('a cell that is marked as missing is left out of the result, the formula and the gradient', async (t) => {
  const page = await open(t);
  await page.click('#mark-missing');
  await page.click(inputCell(14));
  assert.equal(await textOf(page, '#formula'), 'max(-4, 0, 0, 3, missing 8, 0, 0, 1, 2) = 3');
  assert.equal(await textOf(page, '#formula s'), 'missing 8');
  assert.deepEqual(await numbersIn(page, '#input-cells .winner'), [3]);
  await page.waitForFunction(() => location.search === '?missing=14');

  await press(page, 'ArrowLeft', 'Space');
  await choose(page, { operation: 'avg' });
  const formula = '(-4 + 0 + 0 + missing 3 + missing 8 + 0 + 0 + 1 + 2) / 7 = -1 / 7 ≈ -0.14';
  assert.equal(await textOf(page, '#formula'), formula);
  await choose(page, { backward: true, csr: true });
  assert.equal(await textOf(page, '#formula'), '5 / 7 ≈ 0.71 for each cell');
  assert.deepEqual(await numbersIn(page, '#input-cells .missing'), [0, 0]);

  await choose(page, { backward: false });
  await press(page, 'Enter');
  assert.deepEqual(await numbersIn(page, '#input-cells .missing'), [8]);

  // The window moves to a cell that it did not cover.
  await page.click(inputCell(5));
  assert.equal(await textOf(page, '#formula'), '(2 + 0 + missing 6 + 0 + 1 + 0) / 5 = 3 / 5 = 0.6');
});

test('a window of missing cells says so, and only a number that is taken brings a cell back', async (t) => {
  const page = await open(t, { query: 'operation=min&kernel=1&padding=0&missing=0_0_99_x' });
  await page.focus(outputCell(0));
  assert.equal(await textOf(page, '#formula'), 'min of nothing = ∞');
  assert.equal(await textOf(page, '#explanation'), 'Every cell of this window is missing.');
  await enter(page, '100');
  assert.equal((await outputs(page))[0], Infinity);
  await enter(page, '5');
  assert.equal((await outputs(page))[0], 5);
});
