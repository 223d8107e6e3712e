// The demo's small grid. Expected values are worked out from the grid in the test, not by the library.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { outputShape } from 'wasm-pooling';
import {
  choose,
  demoOpener,
  inputCell,
  inputs,
  isShown,
  numbersIn,
  outputCell,
  outputs,
  textOf,
  untilText,
} from '../support/demo-page.mjs';

const open = demoOpener();
/** Each cell holds its own position, less 10, so that a value tells where it came from. */
const RAMP = Array.from({ length: 36 }, (_, at) => at - 10);
const ramp = `grid=${RAMP.join('_')}`;
const count = async (page, selector) => (await page.$$(selector)).length;

test('the first view is the ResNet stem, with a window lit and explained', async (t) => {
  const page = await open(t);
  assert.deepEqual(await outputs(page), [-1, 2, 6, 5, 8, 4, 7, 7, 9]);
  assert.equal(await textOf(page, '#formula'), 'max(-4, 0, 0, 3, 8, 0, 0, 1, 2) = 8');
  assert.deepEqual(await numbersIn(page, '#input-cells .winner'), [8]);
});

test('every control changes the values as it should', async (t) => {
  const page = await open(t, { query: ramp });
  const plain = { operation: 'max', kernel: 3, stride: 3, padding: 0, dilation: 1, ceilMode: false, relu: false };
  for (const [settings, expected] of [
    [{}, [4, 7, 22, 25]],
    [{ kernel: 1 }, [-10, -7, 8, 11]],
    [{ kernel: 1, relu: true }, [0, 0, 8, 11]],
    [{ stride: 4 }, [4]],
    [{ stride: 4, ceilMode: true }, [4, 7, 22, 25]],
    [{ padding: 1 }, [-3, 0, 15, 18]],
    [{ kernel: 2, dilation: 4, stride: 1 }, [18, 19, 24, 25]],
    [{ kernel: 1, stride: 4, padding: 1 }, [-Infinity, -Infinity, -Infinity, 11]],
    [{ operation: 'avg' }, [-3, 0, 15, 18]],
    [{ operation: 'avg', padding: 1 }, [-6.5, -4, 8.5, 11]],
    [{ operation: 'avg', padding: 1, countIncludePad: true }, [-2.89, -2.67, 5.67, 11]],
    [{ operation: 'lp', kernel: 2, stride: 8, p: 1 }, [26]],
    [{ operation: 'lp', kernel: 2, stride: 8, p: 2 }, [14.4]],
  ]) {
    await choose(page, { ...plain, ...settings });
    assert.deepEqual(await outputs(page), expected, JSON.stringify(settings));
  }
});

test('pointing at an output lights its taps, on padding and overhang too, and marks the winner', async (t) => {
  const page = await open(t, { query: ramp });
  await page.hover(outputCell(0));
  assert.deepEqual(await numbersIn(page, '#input-cells .lit'), [-10, -9, -4, -3]);
  assert.deepEqual(await numbersIn(page, '#input-cells .winner'), [-3]);
  assert.equal(await count(page, '#input-board .padding.lit'), 5);
  assert.match(await textOf(page, '#explanation'), /Padding never wins/);

  await choose(page, { relu: true });
  assert.equal(await count(page, '#input-cells .winner'), 0);
  assert.equal(await textOf(page, '#formula'), 'relu(max(-10, -9, -4, -3)) = 0');

  await choose(page, { kernel: 2, dilation: 3, padding: 0 });
  await page.hover(outputCell(1));
  assert.deepEqual(await numbersIn(page, '#input-cells .lit'), [-8, -5, 10, 13]);

  await choose(page, { operation: 'avg', kernel: 3, dilation: 1, ceilMode: true });
  await page.hover(outputCell(8));
  assert.equal(await textOf(page, '#formula'), 'average(18, 19, 24, 25) = 21.5');
  assert.equal(await count(page, '#input-board .overhang.lit'), 5);
});

test('typing in a cell updates the result, and a bad entry is refused', async (t) => {
  const page = await open(t);
  await page.focus(inputCell(0));
  await page.keyboard.type('42');
  assert.equal((await outputs(page))[0], 42);
  await page.keyboard.type('x');
  assert.match(await textOf(page, '#cell-error'), /whole number from -99 to 99/);
  await page.keyboard.press('Tab');
  assert.equal((await inputs(page))[0], 42);
  assert.equal(await isShown(page, '#cell-error'), false);
});

test('the backward switch shows where each gradient goes', async (t) => {
  const page = await open(t);
  await page.click('[name="backward"]');
  assert.deepEqual(await outputs(page), [1, 2, 3, 4, 5, 6, 7, 8, 9]);
  // The 7 at position 31 wins two windows, and so gets 7 + 8.
  const winners = { 1: 1, 3: 2, 5: 3, 18: 4, 14: 5, 17: 6, 31: 15, 28: 9 };
  assert.deepEqual(
    await inputs(page),
    RAMP.map((_, at) => winners[at] ?? 0),
  );

  await choose(page, { operation: 'avg' });
  await page.hover(outputCell(0));
  assert.equal(await textOf(page, '#formula'), 'gradient 1 → 0.25, 0.25, 0.25, 0.25');
  await page.click('[name="backward"]');
  assert.equal((await inputs(page))[14], 8);
});

test('the CSR switch shows the three arrays, lit in step with the window', async (t) => {
  const page = await open(t);
  const [grid, dense] = [await inputs(page), await outputs(page)];
  await page.click('[name="csr"]');
  const stored = [...grid.keys()].filter((at) => grid[at] !== 0);
  assert.deepEqual(await numbersIn(page, '#csr-indices .cell'), stored);
  assert.deepEqual(
    await numbersIn(page, '#csr-data .cell'),
    stored.map((at) => grid[at]),
  );
  assert.deepEqual(await numbersIn(page, '#csr-indptr .cell'), [0, stored.length]);
  assert.deepEqual(await outputs(page), dense);

  await page.hover(outputCell(2));
  assert.deepEqual(await numbersIn(page, '#csr-data .lit'), [2, 6, 1]);
  assert.deepEqual(await numbersIn(page, '#csr-indices .lit'), [3, 5, 10]);
  assert.deepEqual(await numbersIn(page, '#csr .winner'), [6, 5]);
});

test('play slides the window, and pointing takes over', async (t) => {
  const page = await open(t, { query: 'kernel=3&stride=3&padding=0' });
  await page.click('#play');
  assert.equal(await textOf(page, '#play'), 'Pause');
  await untilText(page, '#formula', 'max(2, 0, 6, 0, 1, 0, 0, 0, 4) = 6');
  await page.hover(outputCell(3));
  assert.equal(await textOf(page, '#play'), 'Play');
  assert.deepEqual(await numbersIn(page, '#input-cells .winner'), [9]);
});

test("an impossible setting shows the library's own message, until it is mended", async (t) => {
  const page = await open(t);
  await choose(page, { kernel: 9 });
  const message = await textOf(page, '#lesson-error');
  assert.throws(() => outputShape({ shape: [1, 1, 6, 6] }, { kernel: 9, stride: 2, padding: 1 }), { message });
  assert.deepEqual(await outputs(page), []);
  assert.equal(await textOf(page, '#printed'), `RangeError: ${message}`);

  await choose(page, { kernel: 8 });
  assert.deepEqual(await outputs(page), [9]);
  assert.equal(await isShown(page, '#lesson-error'), false);
});
