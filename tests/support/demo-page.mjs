// Opens the built demo in a browser, and reads and works its controls.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before } from 'node:test';
import { serve } from '../../scripts/site/server.mjs';
import { launchBrowser } from '../../scripts/toolchain/browser.mjs';
import { root } from '../../scripts/toolchain/shell.mjs';

export const site = join(root, 'build', 'site');
export const WIDE = { width: 1280, height: 800 };
/** What a browser leaves of a common laptop's screen. */
export const LOW = { width: 1366, height: 657 };
export const NARROW = { width: 390, height: 844 };
/** Without smooth scrolling, things are where they will stay. */
export const STILL = { 'prefers-reduced-motion': 'reduce' };

/** Waits until the library has started, no file is being opened, and the worker has answered for both of its parts. */
export async function settled(page) {
  await page.waitForFunction(
    () => document.querySelectorAll('.started:not(:has(.opening)) section[aria-busy="false"]').length === 2,
  );
}

/** Serves the site with `prelude` run first in the page's worker. It may be a function, which is asked each time. */
export const serveWithPrelude = (prelude) =>
  serve(site, {
    intercept(path, response) {
      if (!path.endsWith('/engine.entry.js')) return false;
      const script = `${typeof prelude === 'function' ? prelude() : prelude}\n${readFileSync(join(site, path))}`;
      return Boolean(response.writeHead(200, { 'Content-Type': 'text/javascript' }).end(script));
    },
  });

/** The worker spends most of its time on timing, which no test judges. On a hasty clock, one call fills a batch. */
const HASTY_CLOCK = '{ const now = performance.now.bind(performance); performance.now = () => 200 * now(); }';

/** Options for a test of the parts that need no worker: it gets one that does nothing, and is not waited for. */
export const NO_WORKER = {
  prepare: () => {
    window.Worker = class {
      postMessage() {}
    };
  },
  ready: (page) => page.waitForSelector('.started'),
};

/**
 * Starts a browser and a server for the tests of one file, and returns the function that opens the demo.
 * Every test that opens it fails if the page logs anything, throws, or asks another origin for something.
 */
export function demoOpener(browserName = 'chromium', { flags = [], ...usual } = {}) {
  let browser;
  let server;
  before(async () => {
    server = await serveWithPrelude(HASTY_CLOCK);
    browser = await launchBrowser(browserName, flags);
  });
  after(async () => {
    server?.close();
    await browser?.close();
  });

  return async (t, options) => {
    const {
      query = '',
      url = server.url,
      viewport = WIDE,
      media,
      prepare,
      ready = settled,
      mayLog,
    } = { ...usual, ...options };
    const page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    const complaints = [];
    page.on('console', (message) => mayLog || complaints.push(`console: ${message.text()}`));
    page.on('pageerror', (error) => complaints.push(`thrown: ${error}`));
    page.on('request', (request) => {
      const address = request.url().replace(/^blob:/, '');
      if (!address.startsWith(url) && !address.startsWith('data:')) complaints.push(`outside the site: ${address}`);
    });
    t.after(async () => {
      await page.close();
      assert.deepEqual(complaints, []);
    });
    await page.setViewport(viewport);
    if (media) await page.emulateMediaFeatures(Object.entries(media).map(([name, value]) => ({ name, value })));
    if (prepare) await page.evaluateOnNewDocument(prepare);
    await page.goto(url + (query && `?${query}`), { waitUntil: 'domcontentloaded' });
    await ready(page);
    return page;
  };
}

export const textOf = (page, selector) => page.$eval(selector, (found) => found.textContent);

export const isShown = (page, selector) =>
  page.$eval(selector, (found) => found.checkVisibility({ visibilityProperty: true }));

/** Whether all of an element is on the screen, with nothing over it. */
export const isInSight = (page, selector) =>
  page.$eval(selector, (found) => {
    const { left, right, top, bottom } = found.getBoundingClientRect();
    const { pointerEvents } = found.style;
    found.style.pointerEvents = 'auto';
    const seen = [top + 2, bottom - 2].every((y) => found.contains(document.elementFromPoint((left + right) / 2, y)));
    found.style.pointerEvents = pointerEvents;
    return seen;
  });

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

export const untilText = (page, selector, text) =>
  page.waitForFunction((where, what) => document.querySelector(where).textContent === what, {}, selector, text);

/** The numbers that the matching cells show. */
export async function numbersIn(page, selector) {
  const texts = await page.$$eval(selector, (cells) =>
    cells.map((cell) => cell.querySelector('input')?.value ?? cell.textContent),
  );
  return texts.map((text) => Number(text.replace('∞', 'Infinity')));
}

export const inputs = (page) => numbersIn(page, '#input-cells .cell');
export const outputs = (page) => numbersIn(page, '#output-board .cell');
export const inputCell = (at) => `#input-cells .cell:nth-child(${at + 1}) input`;
export const outputCell = (at) => `#output-board .cell:nth-child(${at + 1})`;

/** Sets controls by name, as a visitor's input would. */
export const choose = (page, settings) =>
  page.evaluate((wanted) => {
    for (const [name, value] of Object.entries(wanted)) {
      const control = document.querySelector(`[name="${name}"]${name === 'operation' ? `[value="${value}"]` : ''}`);
      if (control.type === 'checkbox' || control.type === 'radio') control.checked = Boolean(value);
      else control.value = value;
      control.dispatchEvent(new Event('input', { bubbles: true }));
    }
  }, settings);

/** A time such as "12.5 µs", in milliseconds. */
export async function millisecondsIn(page, selector) {
  const [, amount, unit] = /^([\d.,]+) (µs|ms)$/.exec(await textOf(page, selector));
  return Number(amount.replaceAll(',', '')) / (unit === 'µs' ? 1000 : 1);
}

/** Two figures that were each rounded for display agree. */
export function assertNear(shown, expected) {
  assert.ok(Math.abs(shown - expected) <= 0.02 * expected, `${shown} is not near ${expected}`);
}
