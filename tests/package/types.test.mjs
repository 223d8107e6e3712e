// The package's manifest and declarations, as users' tools see them.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { publint } from 'publint';
import { runTool } from '../../scripts/toolchain/shell.mjs';
import { installProject, pack } from '../support/installed.mjs';

const tarball = pack();
const { folder, node, write } = installProject(tarball);

for (const [moduleResolution, module] of Object.entries({ bundler: 'esnext', nodenext: 'nodenext' }))
  test(`TypeScript with ${moduleResolution} resolution, and no other types installed`, async () => {
    const compilerOptions = { module, moduleResolution, target: 'es2022', strict: true, types: [], outDir: module };
    write('tsconfig.json', JSON.stringify({ compilerOptions, files: ['typed.ts'] }));
    runTool('tsc', ['-p', folder]);
    assert.deepEqual(JSON.parse(await node(`${module}/typed.js`)), [2, 4, 2.5, 2, 4]);
  });

test('publint finds nothing', async () => {
  const { messages } = await publint({ pack: { tarball: new Uint8Array(readFileSync(tarball)).buffer }, strict: true });
  assert.deepEqual(messages, []);
});

test('arethetypeswrong finds nothing for an ESM package', () => {
  // These are files for a bundler to copy, not modules to import.
  const assets = ['worker.js', 'async-worker.js', 'single.wasm', 'threads.wasm'];
  assert.doesNotThrow(() =>
    runTool('attw', [
      tarball,
      '--profile',
      'esm-only',
      '--format',
      'table-flipped',
      '--no-summary',
      '--exclude-entrypoints',
      ...assets,
    ]),
  );
});
