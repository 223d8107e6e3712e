// Runs the benchmark page's own code in a headless browser, and brings back its report.
import { cpus, platform } from 'node:os';
import { serve } from '../site/server.mjs';
import { launchBrowser } from '../toolchain/browser.mjs';

/** @typedef {import('../../www/bench/report').Report & { machine?: string }} Report */
/** @typedef {typeof import('../../www/bench/tools.entry')} Tools */

/** @param {string} line */
function showProgress(line) {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${line}`);
}

/**
 * @template {keyof Tools} Tool
 * @param {string} site
 * @param {'chromium' | 'firefox'} browserName
 * @param {Tool} tool
 * @param {import('../../www/bench/run').RunOptions & { seed?: number }} options
 * @returns {Promise<Awaited<ReturnType<Tools[Tool]>> & { browser: string, machine: string }>}
 */
export async function runInBrowser(site, browserName, tool, options) {
  // The tools time calls too briefly to wait until V8 has found the hot functions, so it optimises them all at once.
  const isEager = browserName === 'chromium' && tool !== 'runBenchmark';
  const browser = await launchBrowser(browserName, isEager ? ['--js-flags=--no-liftoff'] : []);
  const server = await serve(site);
  try {
    const page = await browser.newPage();
    page.on('pageerror', (error) => console.error(error));
    await page.exposeFunction('showProgress', showProgress);
    await page.goto(`${server.url}bench.html`);
    const json = await page.evaluate(
      async (url, /** @type {keyof Tools} */ tool, options) => {
        /** @type {Tools} */
        const tools = await import(url);
        const report = await tools[tool]({
          ...options,
          onProgress: ({ done, total, next }) => showProgress(`${done + 1}/${total} ${next.set}: ${next.name}`),
        });
        return JSON.stringify(report);
      },
      `${server.url}bench/tools.entry.js`,
      tool,
      options,
    );
    const machine = `${cpus()[0]?.model.trim()}, ${platform()}`;
    return { ...JSON.parse(json), browser: await browser.version(), machine };
  } finally {
    showProgress('');
    server.close();
    await browser.close();
  }
}
