// The demo's sparse part.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertNear, choose, demoOpener, millisecondsIn, settled, textOf } from '../support/demo-page.mjs';

const open = demoOpener();

async function shownInk(page) {
  await settled(page);
  const [, inked] = /^([\d,]+) of 9,600,000 cells/.exec(await textOf(page, '#verdict'));
  return Number(inked.replaceAll(',', ''));
}

test('strokes set the density, and both times are shown with their ratio', async (t) => {
  const page = await open(t, { media: { 'prefers-reduced-motion': 'reduce' } });
  await page.click('#clear');
  assert.equal(await shownInk(page), 0);
  assert.equal(await textOf(page, '#density'), '0%');

  const canvas = await page.$('#sketch');
  await canvas.scrollIntoView();
  const { x, y, width, height } = await canvas.boundingBox();
  await page.mouse.move(x + 0.25 * width, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + 0.75 * width, y + height / 2, { steps: 5 });
  await page.mouse.up();
  await page.mouse.move(x + 5, y + 5);

  // Half of the 4800 columns, to within a screen pixel. Moving on without a button drew nothing.
  const inked = await shownInk(page);
  assert.ok(Math.abs(inked - 2400) <= 6, `${inked} cells`);
  assertNear(Number.parseFloat(await textOf(page, '#density')), inked / 96_000);

  const times = [await millisecondsIn(page, '#csr-time'), await millisecondsIn(page, '#dense-time')];
  const [, ratio] = /is ([\d.,]+)× as fast/.exec(await textOf(page, '#verdict'));
  assertNear(Number(ratio.replaceAll(',', '')), Math.max(...times) / Math.min(...times));
});

test('figures go as soon as the sketch or the settings change, and return for a window that only the small grid refuses', async (t) => {
  const page = await open(t);
  for (const [control, event] of [
    ['#add-stroke', 'click'],
    ['[name="kernel"]', 'input'],
  ]) {
    await settled(page);
    const atOnce = await page.$eval(
      control,
      (found, event) => {
        Object.assign(found, { value: 12 }).dispatchEvent(new Event(event));
        return [...document.querySelectorAll('#sparse .result')].map(({ textContent }) => textContent);
      },
      event,
    );
    assert.deepEqual(atOnce, ['–', '–', '–', '–'], control);
  }
  await choose(page, { dilation: 2 });
  await settled(page);
  assert.match(await textOf(page, '#verdict'), /as fast for max, kernel 12, stride 2, padding 1, dilation 2\.$/);
});

test('a stroke can be added by keyboard', async (t) => {
  const page = await open(t);
  const before = await shownInk(page);
  await page.focus('#add-stroke');
  await page.keyboard.press('Enter');
  assert.ok((await shownInk(page)) > before);
});
