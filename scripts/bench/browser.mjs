// Runs the benchmark page's own code in a headless browser, and brings back its report.
import { writeFileSync } from 'node:fs';
import { cpus, platform } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { serve } from '../site/server.mjs';
import { StepError } from '../toolchain/shell.mjs';
import { OPENERS } from './openers.mjs';

/** @typedef {import('../../www/bench/report').Report & { machine?: string }} Report */
/** @typedef {typeof import('../../www/bench/tools.entry')} Tools */

/** @param {string} line */
function showProgress(line) {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${line}`);
}

/** The page calls the tool by itself, and posts what comes of it. @param {string} tool @param {object} options */
const pageScript = (tool, options) => `
const post = (path, body) => fetch(path, { method: 'POST', body });
const onProgress = ({ done, total, next }) => post('progress', \`\${done + 1}/\${total} \${next.set}: \${next.name}\`);
import('./bench/tools.entry.js')
  .then((tools) => tools.${tool}({ ...${JSON.stringify(options)}, onProgress }))
  .then((report) => post('report', JSON.stringify(report)))
  .catch((error) => post('error', String(error)));
`;

/**
 * @template {keyof Tools} Tool
 * @param {string} site
 * @param {keyof typeof OPENERS} browserName
 * @param {Tool} tool
 * @param {import('../../www/bench/run').RunOptions & { seed?: number }} options
 * @returns {Promise<Awaited<ReturnType<Tools[Tool]>> & { browser: string, machine: string }>}
 */
export async function runInBrowser(site, browserName, tool, options) {
  writeFileSync(join(site, 'unattended.js'), pageScript(tool, options));
  writeFileSync(join(site, 'unattended.html'), '<!doctype html><script type="module" src="unattended.js"></script>');
  /** @type {Record<string, (body: string) => void>} */
  const receivers = { '/progress': showProgress };
  /** @type {Promise<string | StepError>} */
  const outcome = new Promise((resolve) => {
    receivers['/report'] = resolve;
    receivers['/error'] = (cause) => resolve(new StepError(`The benchmark failed in ${browserName}: ${cause}`));
  });
  const server = await serve(site, {
    intercept(path, response) {
      if (!receivers[path]) return false;
      text(response.req).then((body) => response.end(() => receivers[path](body)));
      return true;
    },
  });
  try {
    const browser = await OPENERS[browserName](`${server.url}unattended.html`, {
      // The tools time calls too briefly to wait until V8 has found the hot functions.
      isEager: tool !== 'runBenchmark',
      onEnd: () => receivers['/error']('the browser or its page ended first'),
    });
    const json = await outcome;
    await browser.close();
    if (json instanceof StepError) throw json;
    return { ...JSON.parse(json), browser: browser.version, machine: `${cpus()[0]?.model.trim()}, ${platform()}` };
  } finally {
    showProgress('');
    server.close();
  }
}
