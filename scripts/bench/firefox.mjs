// Runs the benchmark in Firefox without automation, under which a worker that starts workers can deadlock.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { serve } from '../site/server.mjs';
import { browserProgram } from '../toolchain/browser.mjs';
import { output, StepError } from '../toolchain/shell.mjs';

/** The page calls the tool by itself, and posts what comes of it. @param {string} tool @param {object} options */
const pageScript = (tool, options) => `
const post = (path, body) => fetch(path, { method: 'POST', body });
const onProgress = ({ done, total, next: { set, name } }) =>
  post('progress', JSON.stringify({ done, total, next: { set, name } }));
import('./bench/tools.entry.js')
  .then((tools) => tools.${tool}({ ...${JSON.stringify(options)}, onProgress }))
  .then((report) => post('report', JSON.stringify(report)), (error) => post('error', String(error)));
`;

/** @type {import('./browser.mjs').Runner} */
export async function runInFirefox(site, tool, options, onProgress) {
  const program = await browserProgram('firefox');
  writeFileSync(join(site, 'unattended.js'), pageScript(tool, options));
  writeFileSync(join(site, 'unattended.html'), '<!doctype html><script type="module" src="unattended.js"></script>');
  /** @type {Record<string, (body: string) => void>} */
  const receivers = { '/progress': (json) => onProgress(JSON.parse(json)) };
  const server = await serve(site, {
    intercept(path, response) {
      if (!receivers[path]) return false;
      text(response.req).then((body) => response.end(() => receivers[path](body)));
      return true;
    },
  });
  const profile = mkdtempSync(join(tmpdir(), 'wasm-pooling-firefox-'));
  const firefox = spawn(program, ['--headless', '--profile', profile, `${server.url}unattended.html`], {
    stdio: 'ignore',
  });
  const exited = once(firefox, 'exit');
  try {
    const json = await new Promise((resolve, reject) => {
      receivers['/report'] = resolve;
      receivers['/error'] = (message) => reject(new StepError(`The benchmark failed in Firefox: ${message}`));
      exited.then(() => reject(new StepError('Firefox ended before the benchmark did.')), reject);
    });
    return { json, browser: `Firefox/${output(program, ['--version'])?.match(/\d[\d.]*/)?.[0]}` };
  } finally {
    server.close();
    firefox.kill();
    await exited;
    rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  }
}
