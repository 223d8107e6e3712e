// A static file server on loopback, for the demo, the benchmark and the tests.
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join, resolve, sep } from 'node:path';

/** The headers that give a page SharedArrayBuffer, and so threads. */
export const ISOLATION_HEADERS = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

/** @type {Record<string, string>} */
const CONTENT_TYPES = {
  '.css': 'text/css',
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.mjs': 'text/javascript',
  '.png': 'image/png',
  '.svg': 'image/svg+xml',
  '.wasm': 'application/wasm',
};

/**
 * @typedef {object} ServeOptions
 * @property {number} [port] 0, the default, takes any free port.
 * @property {Record<string, string>} [headers] Sent with every response.
 * @property {(path: string, response: import('node:http').ServerResponse) => boolean} [intercept] Returns true if it answers.
 */

/** Serves `folder`. The returned `url` ends with a slash. @param {string} folder @param {ServeOptions} [options] */
export async function serve(folder, { port = 0, headers = ISOLATION_HEADERS, intercept } = {}) {
  const base = resolve(folder);
  const server = createServer(async (request, response) => {
    for (const [name, value] of Object.entries({ 'Cache-Control': 'no-cache', ...headers }))
      response.setHeader(name, value);
    try {
      const path = decodeURIComponent(new URL(request.url ?? '/', 'http://localhost').pathname);
      if (intercept?.(path, response)) return;
      const file = join(base, path.endsWith('/') ? `${path}index.html` : path);
      if (!file.startsWith(base + sep)) throw new Error('outside the served folder');
      const body = await readFile(file);
      response.writeHead(200, { 'Content-Type': CONTENT_TYPES[extname(file)] ?? 'application/octet-stream' }).end(body);
    } catch {
      response.writeHead(404).end('Not found');
    }
  });
  await new Promise((listening, failed) =>
    server.once('error', failed).listen(port, '127.0.0.1', () => listening(undefined)),
  );
  const address = /** @type {import('node:net').AddressInfo} */ (server.address());
  return {
    url: `http://127.0.0.1:${address.port}/`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
