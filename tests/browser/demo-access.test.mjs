// The demo for everyone: small screens, both themes, keyboards, screen readers and reduced motion.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import axe from 'axe-core';
import {
  choose,
  demoOpener,
  inputCell,
  isInSight,
  isShown,
  LOW,
  NARROW,
  NO_WORKER,
  outputCell,
  outputs,
  press,
  STILL,
  settled,
  textOf,
  WIDE,
} from '../support/demo-page.mjs';

const open = demoOpener('chromium', NO_WORKER);
const WHOLE_PAGE = { prepare: undefined, ready: settled };

async function faultsOf(page) {
  await settled(page);
  return page.evaluate(async () => {
    const { violations } = await window.axe.run();
    const faults = violations.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id}: ${target}`));
    const [stage, key] = ['#stage', '.board-foot'].map((part) => document.querySelector(part).getBoundingClientRect());
    if (stage.bottom > key.top) faults.push('the grids overlap what follows');
    return document.documentElement.scrollWidth > innerWidth ? [...faults, 'scrolls sideways'] : faults;
  });
}

for (const viewport of [WIDE, NARROW])
  for (const theme of ['light', 'dark'])
    test(`axe finds nothing and the page fits, at ${viewport.width} px in the ${theme} theme`, async (t) => {
      const page = await open(t, {
        ...WHOLE_PAGE,
        query: 'missing=8',
        viewport,
        media: { 'prefers-color-scheme': theme },
      });
      await page.evaluate(axe.source);
      assert.deepEqual(await faultsOf(page), []);
      await choose(page, { operation: 'median' });
      if (viewport === WIDE) assert.deepEqual(await faultsOf(page), []);
      await choose(page, { operation: 'avg', backward: true, csr: true, ceilMode: true });
      assert.deepEqual(await faultsOf(page), []);
      await choose(page, { kernel: 12 });
      if (viewport === NARROW) await page.click('#settings summary');
      assert.equal(await isShown(page, '[name="kernel"]'), true);
      assert.deepEqual(await faultsOf(page), []);
    });

test('the lesson works by keyboard alone, with one Tab stop for each board', async (t) => {
  const page = await open(t);
  const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.name);
  const tabTo = async (name) => {
    for (let presses = 0; (await focused()) !== name; presses++) {
      assert.ok(presses < 20, `Tab does not reach ${name}`);
      await press(page, 'Tab');
    }
  };

  await tabTo('kernel');
  await press(page, 'ArrowLeft');
  await tabTo('padding');
  await press(page, 'Home');
  assert.deepEqual(await outputs(page), [-1, 2, 6, 5, 8, 4, 7, 0, 9]);
  await tabTo('csr');
  await press(page, 'Space');
  assert.equal(await isShown(page, '#csr'), true);

  await tabTo('Input row 1, column 1');
  await press(page, 'ArrowDown', 'ArrowRight', '6', '0', 'Tab');
  assert.equal(await focused(), 'Output row 2, column 2: 8');
  await press(page, 'ArrowUp', 'ArrowLeft', 'ArrowLeft');
  assert.equal(await textOf(page, '#formula'), 'max(-3, -1, -2, 60) = 60');
  await press(page, 'Tab', 'Enter');
  assert.equal(await textOf(page, '#formula'), 'max(-3, -1, -2, -4) = -1');
});

test('the drawer shows an impossible window, closes on Escape, and never hides the focus', async (t) => {
  const page = await open(t, { viewport: NARROW, media: STILL });
  const isOpen = () => page.$eval('#settings', (drawer) => drawer.open);
  await page.focus('#settings summary');
  await press(page, 'Enter', 'Tab', 'Tab', 'End');
  assert.match(await textOf(page, '#drawer-error'), /Lower Kernel to 8/);
  assert.equal(await isInSight(page, '#drawer-error'), true);
  await press(page, 'Escape');
  assert.equal(await isOpen(), false);
  assert.equal(await page.evaluate(() => document.activeElement.tagName), 'SUMMARY');
  assert.equal(await isInSight(page, '#drawer-error'), true);

  await choose(page, { kernel: 3 });
  await press(page, 'Enter');
  assert.equal(await isOpen(), true);
  for (let presses = 0; !(await page.$('#copy-code:focus')); presses++) {
    assert.ok(presses < 50, 'Tab does not reach the last button');
    await press(page, 'Tab');
    assert.equal(await isInSight(page, ':focus'), true, await page.$eval(':focus', ({ outerHTML }) => outerHTML));
  }
  assert.equal(await isOpen(), false);
});

for (const viewport of [LOW, NARROW])
  test(`at ${viewport.width} px the formula and a refusal are in sight, and numbers stay legible`, async (t) => {
    const page = await open(t, { viewport, media: STILL });
    await page.focus(inputCell(0));
    await page.keyboard.type('100');
    assert.equal(await isInSight(page, '#cell-error'), true);
    await press(page, 'Escape');

    for (const settings of [
      {},
      { operation: 'lp', p: 3, kernel: 8 },
      { operation: 'avg', kernel: 2, stride: 1, padding: 4 },
      { backward: true },
      { backward: false, kernel: 12, stride: 8, ceilMode: true },
    ]) {
      await choose(page, settings);
      await page.hover(outputCell(0));
      const unreadable = await page.$$eval(
        '#input-cells input, #output-board .cell',
        (cells) =>
          cells.filter(
            (cell) => Number.parseFloat(getComputedStyle(cell).fontSize) < 11 || cell.scrollWidth > cell.clientWidth,
          ).length,
      );
      const seen = [await isInSight(page, '#formula'), await isInSight(page, outputCell(0)), unreadable];
      assert.deepEqual(seen, [true, true, 0], JSON.stringify(settings));
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), viewport.width);
      if (viewport === LOW) assert.equal(await page.evaluate(() => scrollY), 0);
    }
  });

test('at 390 px a refusal is scrolled into sight, and a long formula leaves the focused output clear', async (t) => {
  const page = await open(t, { viewport: { ...NARROW, height: 664 }, media: STILL });
  await page.focus(inputCell(0));
  await page.$eval(inputCell(0), (cell) => cell.scrollIntoView());
  await page.keyboard.type('x');
  assert.deepEqual([await isInSight(page, '#cell-error'), await isInSight(page, inputCell(0))], [true, true]);
  await press(page, 'Escape');

  await choose(page, { operation: 'lp', p: 3, kernel: 6, stride: 1, padding: 2 });
  await press(page, 'Tab');
  for (const key of ['ArrowUp', 'ArrowUp', 'ArrowDown', 'ArrowDown', 'ArrowDown', 'ArrowDown']) {
    await press(page, key);
    assert.deepEqual([await isInSight(page, '#output-board :focus'), await isInSight(page, '#formula')], [true, true]);
  }
});

test('with reduced motion the window jumps, and nothing plays by itself', async (t) => {
  const motion = (page) =>
    page.evaluate(() => ({
      scrolling: getComputedStyle(document.documentElement).scrollBehavior,
      slides: [...document.querySelectorAll('*')].some((each) => getComputedStyle(each).transitionDuration !== '0s'),
      button: document.querySelector('#play').textContent,
    }));
  const usual = await open(t, { media: { 'prefers-reduced-motion': 'no-preference' } });
  assert.deepEqual(await motion(usual), { scrolling: 'smooth', slides: true, button: 'Play' });
  const reduced = await open(t, { media: { 'prefers-reduced-motion': 'reduce' } });
  assert.deepEqual(await motion(reduced), { scrolling: 'auto', slides: false, button: 'Play' });
});
