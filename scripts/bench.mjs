// `npm run bench`: times this package beside plain loops and other libraries, in a headless browser.
import { cpSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { SETS } from '../www/bench/sets.mjs';
import { hasOwnFailure } from '../www/bench/tables.mjs';
import { cliffsText } from './bench/cliffs-text.mjs';
import { writeDocs } from './bench/docs.mjs';
import { readRuns } from './bench/saved.mjs';
import { terminalText } from './bench/text.mjs';
import { earningsText, raceText } from './bench/tools-text.mjs';
import { installDependencies } from './toolchain/dependencies.mjs';
import { announce, main, StepError } from './toolchain/shell.mjs';

const SET_NAMES = [...Object.keys(SETS).filter((name) => name !== 'sweep'), 'download'];

const USAGE = `Usage: npm run bench -- [options]

  --only TERMS     Run only some rows. Terms are separated by commas, and each is a set or words of a row:
                   --only cnn,wide    --only "backward vgg nhwc"    --sweep --only "max k3 c17"
                   Sets: ${SET_NAMES.join(', ')}
  --quick          Few short batches, for tuning
  --sweep          Every small window on odd shapes, against the peers, worst rows first
  --against DIR    Race dist/ against the dist folder of another build, with no peers. --only "cnn 1t" keeps one thread
  --kernels        Show what each kernel earns, by switching it off in a development build
  --cliffs         Search random calls for those that cost most a cell, and print them as a program.
                   --only takes the traits that it prints, as in "lpPool dilated"; --seed N gives other calls
  --browser NAME   chromium (the default) or firefox
  --no-build       Use dist/ as it is
  --json FILE      Save the report
  --report FILES   Run nothing: print saved reports, separated by commas. A later one's sets replace an earlier one's
  --docs           Rewrite the figures and the chart in the docs and the README, from the run or the saved report`;

function readFlags() {
  const [text, flag] = /** @type {const} */ ([{ type: 'string' }, { type: 'boolean' }]);
  const options = { only: text, browser: text, json: text, report: text, against: text, seed: text };
  try {
    return parseArgs({
      options: {
        ...options,
        quick: flag,
        sweep: flag,
        kernels: flag,
        cliffs: flag,
        docs: flag,
        'no-build': flag,
        help: flag,
      },
    }).values;
  } catch (error) {
    throw new StepError(`${/** @type {Error} */ (error).message}\n\n${USAGE}`);
  }
}

/** @typedef {ReturnType<typeof readFlags>} Flags */

/**
 * @template {keyof import('./bench/browser.mjs').Tools} Tool
 * @param {Tool} tool @param {Flags} flags
 * @param {() => Promise<Record<string, string>>} [extraFiles] What the tool needs in the site, and where each is now.
 */
async function measure(
  tool,
  { only, quick, sweep, seed = '1', json, browser = 'chromium', 'no-build': noBuild },
  extraFiles,
) {
  if (browser !== 'chromium' && browser !== 'firefox')
    throw new StepError(`--browser is "${browser}", but must be chromium or firefox.`);
  if (!/^\d+$/.test(seed)) throw new StepError(`--seed is "${seed}", but must be a whole number.`);
  installDependencies();
  if (!noBuild) await (await import('./package/build.mjs')).buildPackage();
  const { buildSite } = await import('./site/build.mjs');
  const { runInBrowser } = await import('./bench/browser.mjs');
  // A site of its own, so that a build in the meantime cannot change what is being measured.
  const site = mkdtempSync(join(tmpdir(), 'wasm-pooling-bench-'));
  try {
    await buildSite(site, { hasPeers: tool === 'runBenchmark' });
    for (const [name, path] of Object.entries((await extraFiles?.()) ?? {}))
      cpSync(path, join(site, name), { recursive: true });
    announce(`Measuring in ${browser}`);
    const terms = only?.split(',');
    const report = await runInBrowser(site, browser, tool, { only: terms, quick, sweep, seed: Number(seed) });
    if (report.rows.length === 0 && !('failures' in report ? report.failures.length : terms?.includes('download')))
      throw new StepError(`No row matches "${only}".\n\n${USAGE}`);
    if (json) writeFileSync(json, `${JSON.stringify(report)}\n`);
    return report;
  } finally {
    rmSync(site, { recursive: true, force: true });
  }
}

/** A slow call is a finding; a wrong result is a failure. @param {import('../www/bench/run').MeasuredRow[]} rows */
function failIfWrong(rows) {
  if (hasOwnFailure(rows)) throw new StepError('Some calls of this package failed or were wrong: see the notes above.');
}

/** @param {Flags} flags */
async function benchmark(flags) {
  const report = flags.report ? readRuns(flags.report.split(',')) : await measure('runBenchmark', flags);
  console.log(terminalText(report));
  failIfWrong(report.rows);
  if (flags.docs) writeDocs(report);
}

/** @param {string} folder @param {Flags} flags */
async function race(folder, flags) {
  if (!existsSync(join(folder, 'index.js')))
    throw new StepError(`--against is "${folder}", which has no index.js. Give the dist folder of a build.`);
  const report = await measure('raceBuilds', flags, async () => ({ 'other-build': folder }));
  console.log(raceText(report));
  failIfWrong(report.rows);
}

/** @param {Flags} flags */
async function weighKernels(flags) {
  const { buildWithSwitches } = await import('./wasm/build.mjs');
  const switches = async () => ({ 'switches.wasm': await buildWithSwitches() });
  console.log(earningsText(await measure('weighKernels', flags, switches)));
}

/** @param {Flags} flags */
async function searchCliffs(flags) {
  const search = await measure('searchCliffs', flags);
  console.log(cliffsText(search));
  if (search.failures.length > 0) throw new StepError('Some calls failed: see the last of those above.');
}

await main(async () => {
  const flags = readFlags();
  if (flags.help) return console.log(USAGE);
  if (flags.against) return race(flags.against, flags);
  if (flags.cliffs) return searchCliffs(flags);
  return flags.kernels ? weighKernels(flags) : benchmark(flags);
});
