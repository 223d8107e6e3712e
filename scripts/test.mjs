// `npm test`: sets up, builds, and runs every suite but `hosts`. `npm test -- node hosts` runs only those suites.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { installDependencies } from './toolchain/dependencies.mjs';
import { announce, main, root, run, StepError } from './toolchain/shell.mjs';

/** @param {string} folder */
function testFolder(folder) {
  announce(`Running tests/${folder}`);
  const files = readdirSync(join(root, 'tests', folder)).filter((file) => file.endsWith('.test.mjs'));
  // One file at a time, because each needs the cores for its own threads.
  const flags = ['--test', '--test-concurrency=1', '--test-reporter=spec'];
  run(process.execPath, [...flags, ...files.map((file) => join('tests', folder, file))], { stdio: 'inherit' });
}

await main(async () => {
  installDependencies();
  const { browserProgram } = await import('./toolchain/browser.mjs');
  const { testKernelsInBrowser, testKernelsNatively } = await import('./testing/kernels.mjs');
  const inBrowsers = (/** @type {string} */ folder) => async () => {
    await browserProgram('chromium');
    await browserProgram('firefox');
    testFolder(folder);
  };
  /** @type {Record<string, () => unknown>} */
  const suites = {
    native: testKernelsNatively,
    simd: testKernelsInBrowser,
    node: () => testFolder('node'),
    browser: inBrowsers('browser'),
    package: inBrowsers('package'),
    async hosts() {
      await browserProgram('chromium');
      testFolder('hosts');
    },
  };
  // Deno, Bun, Jest, Next.js and WebKit are a large download, and slow.
  const usual = Object.keys(suites).filter((name) => name !== 'hosts');
  const chosen = process.argv.length > 2 ? process.argv.slice(2) : usual;
  const unknown = chosen.find((name) => !Object.hasOwn(suites, name));
  if (unknown) throw new StepError(`There is no suite "${unknown}". The suites are ${Object.keys(suites).join(', ')}.`);

  await (await import('./package/build.mjs')).buildPackage();
  await (await import('./site/build.mjs')).buildSite();
  for (const name of chosen) await suites[name]();
});
