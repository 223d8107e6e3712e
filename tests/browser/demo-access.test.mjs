// The demo for everyone: small screens, both themes, keyboards, screen readers and reduced motion.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import axe from 'axe-core';
import { choose, demoOpener, isShown, NARROW, outputs, settled, textOf, WIDE } from '../support/demo-page.mjs';

const open = demoOpener();

async function faultsOf(page) {
  await settled(page);
  return page.evaluate(async () => {
    const { violations } = await window.axe.run();
    const faults = violations.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id}: ${target}`));
    return document.documentElement.scrollWidth > innerWidth ? [...faults, 'scrolls sideways'] : faults;
  });
}

for (const viewport of [WIDE, NARROW])
  for (const theme of ['light', 'dark'])
    test(`axe finds nothing and the page fits, at ${viewport.width} px in the ${theme} theme`, async (t) => {
      const page = await open(t, { viewport, media: { 'prefers-color-scheme': theme } });
      await page.evaluate(axe.source);
      assert.deepEqual(await faultsOf(page), []);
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
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const tabTo = async (name) => {
    for (let presses = 0; (await focused()) !== name; presses++) {
      assert.ok(presses < 20, `Tab does not reach ${name}`);
      await press('Tab');
    }
  };

  await tabTo('kernel');
  await press('ArrowLeft');
  await tabTo('padding');
  await press('Home');
  assert.deepEqual(await outputs(page), [-1, 2, 6, 5, 8, 4, 7, 0, 9]);
  await tabTo('csr');
  await press('Space');
  assert.equal(await isShown(page, '#csr'), true);

  await tabTo('Input row 1, column 1');
  await press('ArrowDown', 'ArrowRight', '6', '0', 'Tab');
  assert.equal(await focused(), 'Output row 2, column 2: 8');
  await press('ArrowUp', 'ArrowLeft', 'ArrowLeft');
  assert.equal(await textOf(page, '#formula'), 'max(-3, -1, -2, 60) = 60');
  await press('Tab');
  assert.equal(await page.evaluate(() => document.activeElement.id), 'use-sample');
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
