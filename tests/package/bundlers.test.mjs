// An application that uses the package on its page and in its own worker, with no bundler setting for the package.
import assert from 'node:assert/strict';
import { cpSync, existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import * as vite from 'vite';
import webpack from 'webpack';
import { ISOLATION_HEADERS } from '../../scripts/site/server.mjs';
import { runTool } from '../../scripts/toolchain/shell.mjs';
import { assertPooled, assertPooledAsync, installProject } from '../support/installed.mjs';
import { ENTRY, probeAsyncIn, probeIn, served, testBrowser } from '../support/pages.mjs';

const { folder, node, write } = installProject();
const { open, openBare } = await testBrowser();

async function assertWorks(t, url) {
  const page = await open(t, url);
  const [onPage, inWorker, offPage] = await page.evaluate(() => globalThis.outcome);
  assertPooled(onPage);
  assertPooled(inWorker);
  assertPooledAsync(offPage);
}

function viteSettings(t) {
  const [customLogger, warnings] = [vite.createLogger('error'), []];
  customLogger.warn = customLogger.warnOnce = (message) => warnings.push(message);
  t.after(() => assert.deepEqual(warnings, []));
  return { root: folder, configFile: false, logLevel: 'error', customLogger };
}

test("Vite's dev server, with the package in its dependency optimiser", async (t) => {
  const server = await vite.createServer({
    ...viteSettings(t),
    server: { host: '127.0.0.1', port: 0, headers: ISOLATION_HEADERS },
  });
  t.after(() => server.close());
  await server.listen();
  await assertWorks(t, server.resolvedUrls.local[0]);
  assert.ok(existsSync(join(folder, 'node_modules', '.vite', 'deps', 'wasm-pooling.js')));
});

test('the script alone in the cache of a dev server, where Vite 7 puts it', async (t) => {
  const entry = '/node_modules/.vite/deps/index.js';
  for (const file of ['index.js', 'async.js'])
    cpSync(join(folder, dirname(ENTRY), file), join(folder, dirname(entry), file));
  const page = await openBare(t, { folder, write }, { entry });
  assertPooled(await probeIn(page));
  assertPooledAsync(await probeAsyncIn(page));
});

const STRICT = {
  ...ISOLATION_HEADERS,
  'Content-Security-Policy': "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'",
};

test("Vite's build, served below the top of a site under the documented CSP", async (t) => {
  await vite.build({ ...viteSettings(t), base: '/from-vite/', build: { outDir: 'from-vite' } });
  await assertWorks(t, `${await served(t, folder, { headers: STRICT })}from-vite/`);
});

test('a worker script that Vite was told to inline is named briefly where a CSP blocks it', async (t) => {
  const assetsInlineLimit = (file) => file.endsWith('/worker.js');
  await vite.build({ ...viteSettings(t), base: '/inlined/', build: { outDir: 'inlined', assetsInlineLimit } });
  const page = await open(t, `${await served(t, folder, { headers: STRICT })}inlined/`);
  const [onPage] = await page.evaluate(() => globalThis.outcome);
  assertPooled(onPage, 1, /^The worker script that the bundler made into a data: URL did not start.{0,300}$/);
});

test('a strict TypeScript application under Vite aborts a median, and shrinks an ImageData off the page', async (t) => {
  const compilerOptions = { module: 'preserve', target: 'es2022', strict: true, types: [], noEmit: true };
  write('tsconfig.json', JSON.stringify({ compilerOptions, files: ['typed-async.ts'] }));
  runTool('tsc', ['-p', folder]);
  write('typed.html', '<!doctype html><script type="module" src="./typed-async.ts"></script>');
  const build = { outDir: 'from-typed', rollupOptions: { input: join(folder, 'typed.html') } };
  await vite.build({ ...viteSettings(t), base: './', build });
  const page = await open(t, `${await served(t, folder, { headers: STRICT })}from-typed/typed.html`);
  assert.deepEqual(await page.evaluate(() => globalThis.outcome), {
    threads: 2,
    aborted: 'AbortError',
    left: 0,
    small: { isImageData: true, colorSpace: 'display-p3', width: 2, height: 1, cells: Array(8).fill(200) },
  });
});

test("Vite's server-side build", async (t) => {
  write('render.js', "export { outputShape } from 'wasm-pooling';");
  const ssr = { noExternal: true };
  await vite.build({ ...viteSettings(t), ssr, build: { ssr: 'render.js', outDir: 'from-ssr' } });
  const script = `import('./from-ssr/render.js').then((m) => console.log(m.outputShape({ shape: [1, 1, 8] }, { kernel: 2 })))`;
  assert.equal((await node('-e', script)).trim(), '[ 1, 1, 4 ]');
});

for (const mode of ['development', 'production'])
  test(`webpack 5 in ${mode} mode`, async (t) => {
    const path = join(folder, mode);
    // webpack would hint that each wasm file is larger than it recommends for any asset. Its default
    // source maps need eval.
    const settings = {
      mode,
      context: folder,
      entry: './main.js',
      output: { path },
      performance: false,
      devtool: false,
    };
    const stats = await promisify(webpack)(settings);
    const { errors, warnings } = stats.toJson();
    assert.deepEqual(
      [...errors, ...warnings].map(({ message }) => message),
      [],
    );
    // webpack's output is a classic script, which finds its files through its own address.
    write(`${mode}/index.html`, '<!doctype html><script src="main.js"></script>');
    await assertWorks(t, `${await served(t, folder, { headers: STRICT })}${mode}/`);
  });
