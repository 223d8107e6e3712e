// `npm run bench`: times this package beside TensorFlow.js and ONNX Runtime Web in a headless browser.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { SETS } from '../www/bench/sets.mjs';
import { hasOwnFailure } from '../www/bench/tables.mjs';
import { chartSvg } from './lib/bench-chart.mjs';
import { markdownText, terminalText } from './lib/bench-text.mjs';
import { installDependencies } from './lib/dependencies.mjs';
import { announce, main, StepError } from './lib/shell.mjs';

const SET_NAMES = [...Object.keys(SETS).filter((name) => name !== 'sweep'), 'download'];

const USAGE = `Usage: npm run bench -- [options]

  --only TERMS     Run only some rows. Terms are separated by commas, and each is a set or words of a row:
                   --only cnn,wide    --only "backward vgg nhwc"    --sweep --only "max k3 c17"
                   Sets: ${SET_NAMES.join(', ')}
  --quick          Few short batches, for tuning
  --sweep          Hunt for cliffs among small windows and odd shapes, worst rows first
  --browser NAME   chromium (the default) or firefox
  --no-build       Use dist/ as it is
  --json FILE      Save the report
  --report FILE    Run nothing: print a saved report as Markdown
  --chart FILE     Write the chart of the run, or of the saved report, as SVG`;

function readFlags() {
  const [text, flag] = /** @type {const} */ ([{ type: 'string' }, { type: 'boolean' }]);
  const options = { only: text, browser: text, json: text, report: text, chart: text };
  try {
    return parseArgs({ options: { ...options, quick: flag, sweep: flag, 'no-build': flag, help: flag } }).values;
  } catch (error) {
    throw new StepError(`${/** @type {Error} */ (error).message}\n\n${USAGE}`);
  }
}

/** @param {ReturnType<typeof readFlags>} flags */
async function measure({ only, quick, sweep, browser = 'chromium', 'no-build': noBuild }) {
  if (browser !== 'chromium' && browser !== 'firefox')
    throw new StepError(`--browser is "${browser}", but must be chromium or firefox.`);
  installDependencies();
  if (!noBuild) await (await import('./lib/package.mjs')).buildPackage();
  const { buildSite } = await import('./lib/site.mjs');
  const { runInBrowser } = await import('./lib/bench-browser.mjs');
  // A site of its own, so that a build in the meantime cannot change what is being measured.
  const site = mkdtempSync(join(tmpdir(), 'wasm-pooling-bench-'));
  try {
    await buildSite(site);
    announce(`Measuring in ${browser}`);
    const report = await runInBrowser(site, browser, { only: only?.split(','), quick, sweep });
    if (report.rows.length === 0 && !report.downloads) throw new StepError(`No row matches "${only}".\n\n${USAGE}`);
    return report;
  } finally {
    rmSync(site, { recursive: true, force: true });
  }
}

await main(async () => {
  const flags = readFlags();
  if (flags.help) return console.log(USAGE);
  const report = flags.report ? JSON.parse(readFileSync(flags.report, 'utf8')) : await measure(flags);
  if (flags.json) writeFileSync(flags.json, `${JSON.stringify(report)}\n`);
  if (flags.chart) writeFileSync(flags.chart, chartSvg(report));
  console.log(flags.report ? markdownText(report) : terminalText(report));
  // A missed target is a finding; a wrong result is a failure.
  if (hasOwnFailure(report.rows))
    throw new StepError('Some calls of this package failed or were wrong: see the notes above.');
});
