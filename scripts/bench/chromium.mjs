// Runs the benchmark in Chromium, through Puppeteer.
import { serve } from '../site/server.mjs';
import { launchBrowser } from '../toolchain/browser.mjs';

/** @type {import('./browser.mjs').Runner} */
export async function runInChromium(site, tool, options, onProgress) {
  // The tools time calls too briefly to wait until V8 has found the hot functions, so it optimises them all at once.
  const browser = await launchBrowser('chromium', tool === 'runBenchmark' ? [] : ['--js-flags=--no-liftoff']);
  const server = await serve(site);
  try {
    const page = await browser.newPage();
    page.on('pageerror', (error) => console.error(error));
    await page.exposeFunction('onProgress', onProgress);
    await page.goto(`${server.url}bench.html`);
    const json = await page.evaluate(
      async (url, /** @type {keyof import('./browser.mjs').Tools} */ tool, options) => {
        /** @type {import('./browser.mjs').Tools} */
        const tools = await import(url);
        const report = await tools[tool]({
          ...options,
          onProgress: ({ done, total, next: { set, name } }) => onProgress({ done, total, next: { set, name } }),
        });
        return JSON.stringify(report);
      },
      `${server.url}bench/tools.entry.js`,
      tool,
      options,
    );
    return { json, browser: await browser.version() };
  } finally {
    server.close();
    await browser.close();
  }
}
