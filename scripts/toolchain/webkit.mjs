// WebKitGTK, the engine of Safari on Linux, behind the few calls of Puppeteer that the tests use.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { installFromDebian } from './browser.mjs';
import { announce, findProgram, output, StepError } from './shell.mjs';

const DEBIAN_PACKAGES = ['webkit2gtk-driver', 'xvfb', 'xauth'];
const isInstalled = () => ['WebKitWebDriver', 'xvfb-run', 'xauth'].every((name) => findProgram(name));

/** The path of WebKit's own small browser. It is installed, with its driver and a display, if it is missing. */
export function webkitProgram() {
  if (!isInstalled()) {
    announce('Installing WebKit');
    installFromDebian(...DEBIAN_PACKAGES);
  }
  const found = process.env.WEBKIT_PATH ?? output('dpkg', ['-S', '*/MiniBrowser'])?.match(/\/\S+/)?.[0];
  if (found && isInstalled()) return found;
  throw new StepError(
    `WebKit could not be installed. It needs Linux with Debian's ${DEBIAN_PACKAGES.join(', ')}, or their like and WEBKIT_PATH set to MiniBrowser.`,
  );
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  await once(server.close(), 'close');
  return port;
}

/** A rejection counts as not yet. @param {() => Promise<unknown>} holds @param {string} failure */
async function waitUntil(holds, failure) {
  for (const deadline = Date.now() + 60_000; !(await holds().catch(() => false)); await sleep(100))
    if (Date.now() > deadline) throw new Error(failure);
}

/** Starts the browser on a display of its own. It has one page at a time. */
export async function launchWebkit() {
  const [binary, port] = [webkitProgram(), await freePort()];
  const driver = spawn('xvfb-run', ['--auto-servernum', 'WebKitWebDriver', `--port=${port}`], {
    // Safari has shared memory on isolated pages, and WebKitGTK only when it is asked to.
    env: { ...process.env, JSC_useSharedArrayBuffer: '1' },
    stdio: 'ignore',
    detached: true,
  });
  const endAll = () => driver.pid && driver.exitCode === null && process.kill(-driver.pid);
  process.once('exit', endAll);
  driver.unref();

  /** @param {string} path @param {object} [body] @param {string} [method] */
  async function send(path, body, method = body ? 'POST' : 'GET') {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, { method, body: JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`WebKit: ${value.error}: ${value.message}`);
    return value;
  }
  await waitUntil(() => send('/status'), 'WebKitWebDriver did not start');
  const alwaysMatch = { 'webkitgtk:browserOptions': { binary, args: ['--automation'] }, timeouts: { script: 240_000 } };
  const session = `/session/${(await send('/session', { capabilities: { alwaysMatch } })).sessionId}`;

  const page = {
    /** The driver answers too early when the page needs another process. @param {string} url */
    async goto(url) {
      await send(`${session}/url`, { url });
      const isLoaded = (/** @type {string} */ url) => location.href === url && document.readyState === 'complete';
      await waitUntil(() => page.evaluate(isLoaded, url), `WebKit did not load ${url}`);
    },
    /** As JSON, since WebDriver would turn undefined into null. @param {Function} run @param {...unknown} args */
    async evaluate(run, ...args) {
      const script = `return (async () => JSON.stringify({ result: await (${run})(...arguments) }))();`;
      return JSON.parse(await send(`${session}/execute/sync`, { script, args })).result;
    },
    close: () => send(`${session}/url`, { url: 'about:blank' }),
    /** WebDriver has no events. */
    on() {},
  };
  return { newPage: () => page, close: () => send(session, undefined, 'DELETE') };
}
