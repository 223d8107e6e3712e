// The installed package inside a user's Jest tests, which run in a realm of their own.
import { join } from 'node:path';
import { test } from 'node:test';
import { hostTool } from '../../scripts/toolchain/host-tools.mjs';
import { assertPooled, installProject } from '../support/installed.mjs';

const [project, tools] = [installProject(), hostTool('jest')];

project.write(
  'pooling.test.js',
  `import { readFileSync, writeFileSync } from 'node:fs';
   import { Pooling } from 'wasm-pooling';
   import { probe } from './probe.js';
   test('pools', async () => {
     const singleWasm = readFileSync('node_modules/wasm-pooling/dist/single.wasm');
     const reports = [];
     for (const options of [{ threads: 1 }, { threads: 1, singleWasm }, { threads: 2 }])
       reports.push(await probe(Pooling, options));
     writeFileSync(process.env.REPORTS, JSON.stringify(reports));
   }, 100_000);`,
);

for (const environment of ['node', 'jsdom'])
  test(`Jest's ${environment} environment`, async () => {
    const settings = { testEnvironment: join(tools, `jest-environment-${environment}`), cacheDirectory: 'cache' };
    const env = { ...process.env, NODE_OPTIONS: '--experimental-vm-modules', REPORTS: `${environment}.json` };
    await project.run(join(tools, '.bin', 'jest'), ['--no-watchman', '--config', JSON.stringify(settings)], { env });
    const [fromFile, fromBytes, threaded] = JSON.parse(project.read(env.REPORTS));
    assertPooled(fromFile, 1);
    assertPooled(fromBytes, 1);
    assertPooled(threaded, 2);
  });
