// Runs the benchmark page's own code in a headless browser, and brings back its report.
import { cpus, platform } from 'node:os';
import { runInChromium } from './chromium.mjs';
import { runInFirefox } from './firefox.mjs';

/** @typedef {import('../../www/bench/report').Report & { machine?: string }} Report */
/** @typedef {typeof import('../../www/bench/tools.entry')} Tools */
/** @typedef {import('../../www/bench/run').RunOptions & { seed?: number }} Options */
/** @typedef {{ done: number, total: number, next: { set: string, name: string } }} Progress */
/**
 * @callback Runner
 * @param {string} site
 * @param {keyof Tools} tool
 * @param {Options} options
 * @param {(progress: Progress) => void} onProgress
 * @returns {Promise<{ json: string, browser: string }>} The report, and the browser's name and version.
 */

const RUNNERS = { chromium: runInChromium, firefox: runInFirefox };

/** @param {string} line */
function showLine(line) {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${line}`);
}

/**
 * @template {keyof Tools} Tool
 * @param {string} site
 * @param {keyof typeof RUNNERS} browserName
 * @param {Tool} tool
 * @param {Options} options
 * @returns {Promise<Awaited<ReturnType<Tools[Tool]>> & { browser: string, machine: string }>}
 */
export async function runInBrowser(site, browserName, tool, options) {
  try {
    const { json, browser } = await RUNNERS[browserName](site, tool, options, ({ done, total, next }) =>
      showLine(`${done + 1}/${total} ${next.set}: ${next.name}`),
    );
    return { ...JSON.parse(json), browser, machine: `${cpus()[0]?.model.trim()}, ${platform()}` };
  } finally {
    showLine('');
  }
}
