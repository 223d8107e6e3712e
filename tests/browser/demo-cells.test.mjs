// Editing the cells of the demo's small grid.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { demoOpener, inputCell, inputs, isShown, outputs, press, textOf } from '../support/demo-page.mjs';

const open = demoOpener();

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
    const message = `${cause}: type a number from -99 to 99, with at most two decimals. Row 1, column 1 keeps its -3.`;
    assert.equal(await textOf(page, '#cell-error'), message);
    await press(page, 'Tab');
    assert.deepEqual([(await inputs(page))[0], await textOf(page, '#cell-error')], [-3, message]);
    await press(page, 'ArrowRight');
    assert.equal(await isShown(page, '#cell-error'), false);
  }
});

test('Escape takes an entry back', async (t) => {
  const page = await open(t, { query: 'kernel=1&padding=0' });
  await enter(page, '55');
  await press(page, 'Escape');
  assert.deepEqual([(await inputs(page))[0], (await outputs(page))[0]], [-3, -3]);
});
