// Opens a page in a headless browser, where it then works by itself.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { browserProgram, launchBrowser } from '../toolchain/browser.mjs';
import { output } from '../toolchain/shell.mjs';

/**
 * @callback Opener
 * @param {string} url
 * @param {{ isEager: boolean, onEnd: () => void }} options `isEager` has V8 optimise every function at once.
 * @returns {Promise<{ version: string, close(): Promise<void> }>}
 */

/** @type {Opener} */
async function chromium(url, { isEager, onEnd }) {
  const browser = await launchBrowser('chromium', isEager ? ['--js-flags=--no-liftoff'] : []);
  try {
    const page = await browser.newPage();
    browser.on('disconnected', onEnd);
    page.on('error', onEnd).on('pageerror', (error) => console.error(error));
    await page.goto(url);
    return { version: await browser.version(), close: () => browser.close() };
  } catch (error) {
    await browser.close();
    throw error;
  }
}

/** Without automation, under which a worker that starts workers can deadlock. @type {Opener} */
async function firefox(url, { onEnd }) {
  const program = await browserProgram('firefox');
  const version = `Firefox/${output(program, ['--version'])?.match(/\d[\d.]*/)?.[0]}`;
  const profile = mkdtempSync(join(tmpdir(), 'wasm-pooling-firefox-'));
  const browser = spawn(program, ['--headless', '--profile', profile, url], { stdio: 'ignore' });
  const exited = once(browser, 'exit');
  exited.then(onEnd, onEnd);
  return {
    version,
    async close() {
      browser.kill();
      await exited;
      rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

export const OPENERS = { chromium, firefox };
