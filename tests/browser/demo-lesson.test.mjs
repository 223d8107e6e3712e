// The demo's small grid. Expected values are worked out from the grid in the test, not by the library.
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
  textOf,
  untilText,
} from '../support/demo-page.mjs';

const open = demoOpener('chromium', NO_WORKER);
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
    [{ operation: 'min', relu: true }, [-10, -7, 8, 11]],
    [{ operation: 'min', kernel: 1, stride: 4, padding: 1 }, [Infinity, Infinity, Infinity, 11]],
    [{ operation: 'avg' }, [-3, 0, 15, 18]],
    [{ operation: 'avg', padding: 1 }, [-6.5, -4, 8.5, 11]],
    [{ operation: 'avg', padding: 1, countIncludePad: true }, [-2.89, -2.67, 5.67, 11]],
    [{ operation: 'median', padding: 1 }, [-6.5, -4, 8.5, 11]],
    [{ operation: 'mode' }, [-10, -7, 8, 11]],
    [{ operation: 'lp', kernel: 2, stride: 8, p: 1 }, [26]],
    [{ operation: 'lp', kernel: 2, stride: 8, p: 2 }, [14.35]],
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
  assert.equal(await textOf(page, '#formula'), '(18 + 19 + 24 + 25) / 4 = 86 / 4 = 21.5');
  assert.equal(await count(page, '#input-board .overhang.lit'), 5);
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
  assert.equal(await textOf(page, '#formula'), '1 / 4 = 0.25 for each cell');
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

test('the CSR panel marks a missing cell, stored or not, and names the mask', async (t) => {
  const page = await open(t, { query: 'csr=true&missing=14_8' });
  assert.deepEqual(await numbersIn(page, '#csr-data .missing'), [8]);
  assert.deepEqual(await numbersIn(page, '#csr-indices .missing'), [14]);
  assert.deepEqual(await numbersIn(page, '#csr-mask .missing'), [8, 14]);
  assert.match(await textOf(page, '#csr p'), /three arrays\s+and a mask/);
  assert.equal(await isShown(page, '#csr p span'), true);
  await page.click('#reset-grid');
  assert.equal(await isShown(page, '#csr p span'), false);
  assert.equal(await isShown(page, '#csr-mask'), false);
});

test('median and mode show the sorted window, and say that they have no backward', async (t) => {
  const page = await open(t, { query: 'operation=median&backward=true' });
  const shown = async () => [await textOf(page, '#formula'), await numbersIn(page, '#formula mark')];
  assert.deepEqual(await shown(), ['sorted: -4, 0, 0, 0, 0, 1, 2, 3, 8 → median = 0', [0]]);
  await page.focus(outputCell(0));
  assert.deepEqual(await shown(), ['sorted: -4, -3, -2, -1 → median = (-3 + (-2)) / 2 = -2.5', [-3, -2]]);
  await choose(page, { operation: 'mode' });
  await page.focus(outputCell(2));
  assert.deepEqual(await shown(), ['sorted: 0, 0, 0, 1, 2, 6 → mode = 0', [0, 0, 0]]);
  assert.equal(await isShown(page, '#no-backward'), true);
  assert.deepEqual(await page.$eval('[name="backward"]', (box) => [box.checked, box.disabled]), [false, true]);
});

test('a tie is explained, and so is where the output gradients come from', async (t) => {
  const page = await open(t);
  assert.doesNotMatch(await textOf(page, '#explanation'), /equal values/);
  for (const backward of [false, true]) {
    await choose(page, { operation: 'min', backward });
    await page.focus(outputCell(2));
    assert.match(await textOf(page, '#explanation'), /Of equal values, the first wins/);
  }
  assert.match(await textOf(page, '#how-hint'), /the next layer sends back/);
});

/** Works a side of a formula out as a reader would. */
function evaluate(text) {
  const digits = (raised) => [...raised].map((each) => '0123456789-'['⁰¹²³⁴⁵⁶⁷⁸⁹⁻'.indexOf(each)]).join('');
  const script = text
    .replace(/^([⁰¹²³⁴-⁹]*)√(.*)/, (_, root, rest) => `(${rest}) ** (1 / ${digits(root) || 2})`)
    .replace(/[⁰¹²³⁴-⁹⁻]+/g, (power) => ` ** ${digits(power)}`)
    .replace(/\|(.*?)\|/g, 'Math.abs($1)')
    .replaceAll('×', '*');
  return new Function(`return ${script}`)();
}

test('written steps give their own figure, and a cell shows the figure of its formula', async (t) => {
  const large = RAMP.map((_, at) => (at % 5 ? 99 - 0.37 * at : -at).toFixed(2)).join('_');
  for (const query of ['', `grid=${large}`]) {
    const page = await open(t, { query });
    for (const settings of [
      { operation: 'lp', p: 8, backward: true },
      { operation: 'lp', p: 8 },
      { operation: 'lp', p: 3, backward: true, stride: 1, padding: 2 },
      { operation: 'lp', p: 2 },
      { operation: 'avg', backward: true, stride: 1 },
    ]) {
      await choose(page, { backward: false, stride: 2, padding: 1, ...settings });
      const seen = await page.$$eval(`#output-board .cell${settings.backward ? ', #input-cells input' : ''}`, (cells) =>
        cells.map((cell) => {
          cell.dispatchEvent(new Event('pointerenter'));
          return [cell.localName, cell.value || cell.textContent, document.querySelector('#formula').textContent];
        }),
      );
      for (const [kind, shown, formula] of seen) {
        if (kind === 'input' || !settings.backward) assert.equal(formula.split(' ').at(-1), shown, formula);
        for (const equation of formula.replace(/ for .*|; +…/, '').split(/; +/)) {
          const sides = equation.split(/ [=≈] /);
          const figure = Number(sides.at(-1));
          const halfDigit = Math.abs(figure) < 100 ? 0.005 : 0.05;
          for (const side of sides) assert.ok(Math.abs(evaluate(side) - figure) <= halfDigit + 1e-9, equation);
        }
      }
    }
  }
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

test('an impossible window names the controls to move, and each of those moves mends it', async (t) => {
  const page = await open(t);
  const tooWide = { kernel: 5, dilation: 2, padding: 1, ceilMode: false };
  await choose(page, tooWide);
  const message =
    'Kernel 5 with Dilation 2 spans 9 cells, but the 6×6 grid has only 8 across, padding included. ' +
    'Lower Kernel to 4, lower Dilation to 1, raise Padding to 2, or turn on Ceil mode.';
  assert.equal(await textOf(page, '#lesson-error'), message);
  assert.equal(await textOf(page, '#printed'), `Only an error. ${message}`);
  assert.deepEqual(await outputs(page), []);
  for (const move of [{ kernel: 4 }, { dilation: 1 }, { padding: 2 }, { ceilMode: true }]) {
    await choose(page, { ...tooWide, ...move });
    assert.notDeepEqual(await outputs(page), [], JSON.stringify(move));
    assert.equal(await isShown(page, '#lesson-error'), false);
  }

  await choose(page, { kernel: 12, dilation: 4, padding: 0, ceilMode: false });
  assert.match(await textOf(page, '#lesson-error'), /spans 45 cells, .* only 6 across\. Lower Kernel to 2\.$/);
});

test('the formula shows the arithmetic, forward and backward', async (t) => {
  // The first window holds -10, -9, -4 and -3, and five cells of padding.
  const page = await open(t, { query: ramp });
  for (const [settings, formula] of [
    [{ operation: 'min', relu: true }, 'min(-10, -9, -4, -3) = -10'],
    [{ operation: 'min', backward: true }, '1 × 1 = 1 for the winner (-10), 1 × 0 = 0 for the rest'],
    [{ operation: 'avg' }, '(-10 + (-9) + (-4) + (-3)) / 4 = -26 / 4 = -6.5'],
    [{ operation: 'avg', countIncludePad: true }, '(-10 + (-9) + (-4) + (-3) + 5 × 0) / 9 = -26 / 9 ≈ -2.89'],
    [{ operation: 'lp', p: 1 }, '|-10| + |-9| + |-4| + |-3| = 26'],
    [{ operation: 'lp' }, '√(|-10|² + |-9|² + |-4|² + |-3|²) = √206 ≈ 14.35'],
    [{ operation: 'lp', p: 8 }, '⁸√(|-10|⁸ + |-9|⁸ + |-4|⁸ + |-3|⁸) ≈ ⁸√(1.43 × 10⁸) ≈ 10.46'],
    [{ operation: 'max', backward: true }, '1 × 1 = 1 for the winner (-3), 1 × 0 = 0 for the rest'],
    [{ operation: 'avg', backward: true, countIncludePad: true }, '1 / 9 ≈ 0.11 for each cell'],
    [
      { operation: 'lp', backward: true, p: 3 },
      '-1 × (10 / 12.21)² ≈ -0.67;  -1 × (9 / 12.21)² ≈ -0.54;  -1 × (4 / 12.21)² ≈ -0.11;  …',
    ],
  ]) {
    await choose(page, { p: 2, relu: false, countIncludePad: false, backward: false, ...settings });
    await page.focus(outputCell(0));
    assert.equal(await textOf(page, '#formula'), formula);
  }

  // Position 7 lies in the first two windows of the first two rows, which hold 4, 6, 6 and 9 cells.
  await choose(page, { operation: 'avg' });
  await page.focus(inputCell(7));
  assert.equal(await textOf(page, '#formula'), '0.25 + 0.33 + 0.67 + 0.56 = 1.81');
  assert.deepEqual(await numbersIn(page, '#output-board .lit'), [1, 2, 4, 5]);
});
