// A Next.js application that pools in a client component and in a route handler, built by each of its bundlers.
import { spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { serve } from '../../scripts/site/server.mjs';
import { hostTool } from '../../scripts/toolchain/host-tools.mjs';
import { assertPooled, assertPooledAsync, installProject, temporaryFolder } from '../support/installed.mjs';
import { testBrowser } from '../support/pages.mjs';

const project = installProject();
cpSync(new URL('next-app', import.meta.url), project.folder, { recursive: true });
// Turbopack follows no link out of the project.
cpSync(hostTool('next'), join(project.folder, 'node_modules'), { recursive: true, verbatimSymlinks: true });
// Next.js would take the project for a TypeScript one, and install the compiler.
for (const file of ['typed.ts', 'typed-async.ts']) rmSync(join(project.folder, file));
const { open } = await testBrowser();

const next = join(project.folder, 'node_modules', 'next', 'dist', 'bin', 'next');
// The dev server asks a registry for newer versions. This one has none.
const registry = await serve(temporaryFolder());
after(() => registry.close());
const env = {
  ...process.env,
  npm_config_registry: registry.url,
  NEXT_TELEMETRY_DISABLED: '1',
  NEXT_IGNORE_INCORRECT_LOCKFILE: '1',
};

/** Starts a server that ends with the test, and gives its address. */
async function startServer(t, ...args) {
  const flags = [next, ...args, '--hostname', '127.0.0.1', '--port', '0'];
  const server = spawn(process.execPath, flags, { cwd: project.folder, env, stdio: ['ignore', 'pipe', 'inherit'] });
  t.after(() => server.kill() && once(server, 'exit'));
  let printed = '';
  for await (const [chunk] of on(server.stdout, 'data', { close: ['end'] })) {
    printed += chunk;
    const [url] = printed.match(/http:\/\/127\.0\.0\.1:\d+/) ?? [];
    if (url && printed.includes('Ready')) return url;
  }
  throw new Error(`Next.js ended: ${printed}`);
}

async function assertWorks(t, url) {
  const page = await open(t, url);
  await page.waitForFunction(() => 'outcome' in globalThis, { timeout: 120_000 });
  const [threaded, single, offPage] = await page.evaluate(() => globalThis.outcome);
  assertPooled(threaded, 2);
  assertPooled(single, 1);
  assertPooledAsync(offPage);
  assertPooled(await (await fetch(`${url}/api/pool`)).json(), 2);
}

for (const bundler of ['turbopack', 'webpack'])
  test(`Next.js, built by ${bundler}`, async (t) => {
    const options = { env: { ...env, BUNDLER: bundler }, timeout: 600_000 };
    await project.run(process.execPath, [next, 'build', `--${bundler}`], options);
    await assertWorks(t, await startServer(t, 'start'));
  });

test("Next.js's dev server", async (t) => assertWorks(t, await startServer(t, 'dev')));
