// A user's project outside the checkout, with the package installed in it.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { packInto } from '../../scripts/testing/tarball.mjs';
import { findProgram, root, run } from '../../scripts/toolchain/shell.mjs';
import { makeInput, WINDOW } from '../package/app/probe.js';
import { assertMatches } from './compare.mjs';
import * as reference from './reference.mjs';

export const INSTALLED = 'node_modules/wasm-pooling';

export function temporaryFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'wasm-pooling-')));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

export const npm = (cwd, args, options) =>
  run(findProgram('npm') ?? 'npm', [...args, '--loglevel=error'], { cwd, stdio: ['ignore', 'ignore', 2], ...options });

/** The tarball of dist/ as it is. `npm test` packs it once for all files. */
export const pack = () => process.env.TEST_TARBALL ?? packInto(temporaryFolder());

/** Makes a project of the files in tests/package/app, and installs `specifier` in it. */
export function installProject(specifier = pack(), options = {}) {
  const folder = temporaryFolder();
  cpSync(join(root, 'tests', 'package', 'app'), folder, { recursive: true });
  const write = (name, content) => writeFileSync(join(folder, name), content);
  write('package.json', '{ "private": true, "type": "module" }');
  npm(folder, ['install', '--no-audit', '--no-fund', '--prefer-offline', specifier], options);

  /** What a program prints. It rejects if the process fails, or does not end by itself. */
  const runProgram = async (program, args, options) =>
    (await promisify(execFile)(program, args, { cwd: folder, timeout: 120_000, ...options })).stdout;
  const node = (...args) => runProgram(process.execPath, args);
  return {
    folder,
    write,
    run: runProgram,
    node,
    read: (name) => readFileSync(join(folder, name)),
    probeAsyncInNode: async (options) => JSON.parse(await node('node-async.js', JSON.stringify(options))),
    probeInNode: async (options, ...flags) => JSON.parse(await node(...flags, 'node.js', JSON.stringify(options))),
  };
}

let expected;

/** Checks what `probe` reports. A pool with a `reason` has fallen back, and says why. */
export function assertPooled(report, threads = 2, reason = undefined) {
  assert.equal(report.error, undefined);
  if (reason) assert.match(report.fallbackReason, reason);
  else assert.equal(report.fallbackReason, undefined);
  assert.equal(report.threads, threads);
  assert.equal(report.workerTasks > 0, threads > 1, 'workers computed part of the result');
  expected ??= reference.maxPool(makeInput(), WINDOW);
  assertMatches({ ...report, data: Float32Array.from(report.cells.split(','), Number) }, expected);
}

/** Checks what `probeAsync` reports. An `AsyncPooling` does not tell what its threads have done. */
export function assertPooledAsync(report, threads = 2, reason = undefined) {
  assertPooled({ ...report, workerTasks: threads - 1 }, threads, reason);
  assert.equal(report.aborted, 'AbortError');
}
