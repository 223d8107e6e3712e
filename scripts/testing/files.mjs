// Runs the JavaScript tests.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { root, run } from '../toolchain/shell.mjs';
import { packInto } from './tarball.mjs';

/** Some files take gigabytes, and most start threads of their own. */
const MOST_AT_ONCE = 3;

/** The test files of a folder in tests/. @param {string} folder */
export const filesIn = (folder) =>
  readdirSync(join(root, 'tests', folder))
    .filter((file) => file.endsWith('.test.mjs'))
    .map((file) => join('tests', folder, file));

/** Runs files side by side, with one tarball for all. @param {string[]} files @param {string[]} [flags] @param {NodeJS.ProcessEnv} [settings] */
export function testFiles(files, flags = [], settings = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'wasm-pooling-'));
  try {
    const env = { ...process.env, TEST_TARBALL: packInto(folder), ...settings };
    const concurrency = `--test-concurrency=${Math.min(availableParallelism(), MOST_AT_ONCE)}`;
    run(process.execPath, ['--test', concurrency, '--test-reporter=spec', ...flags, ...files], {
      env,
      stdio: 'inherit',
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Repeats in Firefox the tests that are made for each of tests/support/pages.mjs's `BROWSERS`, and named after it. */
export function testInFirefox() {
  const files = ['browser', 'package'].flatMap(filesIn);
  const repeated = files.filter((file) => /\bBROWSERS\b/.test(readFileSync(join(root, file), 'utf8')));
  testFiles(repeated, ['--test-name-pattern=/firefox/i'], { TEST_BROWSER: 'firefox' });
}
