// Runs the benchmark page's own code in a headless browser, and brings back its report.
import { cpus, platform } from 'node:os';
import { launchBrowser } from './browser.mjs';
import { serve } from './server.mjs';

/** @typedef {import('../../www/bench/run.entry').Report & { machine?: string }} Report */

/** @param {string} line */
function showProgress(line) {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${line}`);
}

/**
 * @param {string} site
 * @param {'chromium' | 'firefox'} browserName
 * @param {import('../../www/bench/run.entry').RunOptions} options
 * @returns {Promise<Report>}
 */
export async function runInBrowser(site, browserName, options) {
  const browser = await launchBrowser(browserName);
  const server = await serve(site);
  try {
    const page = await browser.newPage();
    page.on('pageerror', (error) => console.error(error));
    await page.exposeFunction('showProgress', showProgress);
    await page.goto(`${server.url}bench.html`);
    const json = await page.evaluate(
      async (url, options) => {
        /** @type {typeof import('../../www/bench/run.entry')} */
        const { runBenchmark } = await import(url);
        const report = await runBenchmark({
          ...options,
          onProgress: ({ done, total, next }) => showProgress(`${done + 1}/${total} ${next.set}: ${next.name}`),
        });
        return JSON.stringify(report);
      },
      `${server.url}bench/run.entry.js`,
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
