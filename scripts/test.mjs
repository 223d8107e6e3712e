// `npm test`: sets up, builds, and runs the usual suites. `npm test -- node hosts` runs only those that are named.
import { installDependencies } from './toolchain/dependencies.mjs';
import { announce, main, runAside, StepError } from './toolchain/shell.mjs';

/** The second is slow, and repeats the first on the real simd128 instructions, which the usual folders reach too. */
const RUST_SUITES = ['native', 'simd'];
/** Each is a folder of tests/. */
const USUAL_FOLDERS = ['node', 'browser', 'package'];
/** Slow, and seldom broken: an install from git, other runtimes and frameworks, and the repeats in Firefox. */
const SLOW_FOLDERS = ['git', 'hosts'];
const SUITES = [...RUST_SUITES, ...USUAL_FOLDERS, ...SLOW_FOLDERS, 'firefox'];

await main(async () => {
  const chosen = process.argv.length > 2 ? process.argv.slice(2) : ['native', ...USUAL_FOLDERS];
  const unknown = chosen.find((name) => !SUITES.includes(name));
  if (unknown) throw new StepError(`There is no suite "${unknown}". The suites are ${SUITES.join(', ')}.`);
  const among = (/** @type {string[]} */ names) => names.filter((name) => chosen.includes(name));

  // All that is shared is installed first, since what follows runs side by side.
  installDependencies();
  const { browserProgram } = await import('./toolchain/browser.mjs');
  (await import('./toolchain/rust.mjs')).installRust();
  if (among(['simd', 'browser', 'package', 'hosts', 'firefox']).length > 0) await browserProgram('chromium');
  if (chosen.includes('simd')) await browserProgram('chromedriver');
  if (chosen.includes('firefox')) await browserProgram('firefox');

  async function testPackage() {
    if (chosen.every((name) => RUST_SUITES.includes(name))) return;
    await (await import('./package/build.mjs')).buildPackage();
    await (await import('./site/build.mjs')).buildSite();
    const { filesIn, testFiles, testInFirefox } = await import('./testing/files.mjs');
    const usual = among(USUAL_FOLDERS);
    if (usual.length > 0) {
      announce(`Running the suites ${usual.join(', ')}`);
      testFiles(usual.flatMap(filesIn));
    }
    if (chosen.includes('firefox')) testInFirefox();
    // These install tools, and so run one at a time.
    for (const folder of among(SLOW_FOLDERS)) testFiles(filesIn(folder), ['--test-concurrency=1']);
  }

  // The Rust tests keep about one core busy. What they print is shown when they end.
  const rust = runAside(new URL('./testing/kernels.mjs', import.meta.url), among(RUST_SUITES), { holdsOutput: true });
  for (const outcome of await Promise.allSettled([testPackage(), rust]))
    if (outcome.status === 'rejected') throw outcome.reason;
});
