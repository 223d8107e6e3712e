// The runtimes and frameworks that tests/hosts loads the package in. They are large, so they stay out of package.json.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fromCondaForge } from './rust.mjs';
import { announce, findProgram, run, StepError, toolCache } from './shell.mjs';

const TOOLS = {
  bun: ['bun@1.5.0'],
  // Its JavaScriptCore has the fault of Safari 26.2 that scripts/wasm/bulk-memory.mjs works round.
  faultyBun: ['bun@1.3.3'],
  deno: ['deno@2.9.6'],
  jest: ['jest@30.5.2', 'jest-environment-jsdom@30.5.2'],
  next: ['next@16.5.3', 'react@19.3.1', 'react-dom@19.3.1'],
};

/** The node_modules folder of a tool, which is installed if it is missing. @param {keyof typeof TOOLS} name */
export function hostTool(name) {
  const folder = join(toolCache, 'hosts', TOOLS[name].join('+'));
  const stamp = join(folder, 'installed');
  if (!existsSync(stamp)) {
    announce(`Installing ${TOOLS[name].join(', ')}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), '{ "private": true }');
    run(findProgram('npm') ?? 'npm', ['install', '--no-audit', '--no-fund', ...TOOLS[name]], { cwd: folder });
    writeFileSync(stamp, '');
  }
  return join(folder, 'node_modules');
}

/** The path of another version of Node, which is installed if it is missing. @param {string} version */
export function nodeProgram(version) {
  const name = `node-${version}`;
  const program = join(toolCache, name, 'bin', 'node');
  if (!existsSync(program) && !fromCondaForge(name, [`nodejs=${version}`]))
    throw new StepError(`Node ${version} could not be installed. Install one of micromamba, mamba and conda.`);
  return program;
}
