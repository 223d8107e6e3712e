// Starts an instance: on threads where that can be done, and otherwise on one, with the reason.
import createSingleGlue from '#glue/single';
import createThreadsGlue from '#glue/threads';
import { type Fields, readInteger, reasonOf, wrongKind, wrongValue } from '../args/errors.js';
import { readOptions } from '../args/options.js';
import { Kernels } from './instance.js';
import { coreCount, readBytes, resolveUrl } from './platform.js';
import { type Assignment, type PoolBuilder, startWorkers } from './workers.js';

export interface Started {
  /** @internal */
  readonly kernels: Kernels;
  readonly fallbackReason: string | undefined;
}

const PAGE_BYTES = 65536;
/** Holds the stack and the data of either build. */
const INITIAL_PAGES = 8;
const MIN_PAGES = 16;
const MAX_PAGES = 65536;
const DEFAULT_MAX_THREADS = 8;
const MAX_THREADS = 64;

/** A module with nothing but the type `(v128) -> ()`. */
const SIMD_PROBE = [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 1, 123, 0];

const modules = new Map<string, Promise<WebAssembly.Module>>();

/** Unlike a want of threads, this is not made up for. */
class LoadError extends Error {}

/** Compiles from bytes, not from the stream, so that the server's MIME type does not matter. */
async function instantiate(
  glue: { default(options: object): Promise<unknown> },
  memory: WebAssembly.Memory,
  url: URL,
  option: string,
): Promise<void> {
  const compiling = modules.get(url.href) ?? readBytes(url).then((bytes) => WebAssembly.compile(bytes));
  modules.set(url.href, compiling);
  try {
    await glue.default({ module_or_path: await compiling, memory });
  } catch (cause) {
    // A later attempt may succeed.
    modules.delete(url.href);
    throw new LoadError(
      `wasm-pooling could not load ${url}: ${reasonOf(cause)}. Serve this version's .wasm files unchanged beside its script, or pass ${option}. A CSP must allow 'wasm-unsafe-eval'`,
      { cause },
    );
  }
}

/** Some engines, as on iOS, refuse a large maximum, so this halves it until one is granted. */
function createMemory(pages: number, shared: boolean): [WebAssembly.Memory, number] {
  try {
    return [new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum: pages, shared }), pages * PAGE_BYTES];
  } catch (cause) {
    if (pages >= 2048) return createMemory(pages >> 1, shared);
    throw new RangeError(
      `${shared ? 'Shared' : 'Wasm'} memory was refused: ${reasonOf(cause)}. Dispose of other pools, or lower maxMemoryBytes`,
    );
  }
}

function readUrl(options: Fields, name: string, besideScript: URL): URL {
  const address = options[name];
  // Before version 8, Vite's dev server moves this script to its cache, and leaves the other files behind.
  if (address === undefined) return new URL(besideScript.href.replace('/.vite/deps/', '/wasm-pooling/dist/'));
  if (typeof address === 'string' || address instanceof URL) return resolveUrl(address);
  throw wrongKind(name, address, 'a string or a URL');
}

function readMaxPages(bytes: unknown = MAX_PAGES * PAGE_BYTES): number {
  const expected = `a number of at least ${MIN_PAGES * PAGE_BYTES}`;
  if (typeof bytes !== 'number') throw wrongKind('maxMemoryBytes', bytes, expected);
  if (!(bytes >= MIN_PAGES * PAGE_BYTES)) throw wrongValue('maxMemoryBytes', bytes, expected);
  return Math.min(MAX_PAGES, Math.floor(bytes / PAGE_BYTES));
}

async function startSingle(url: URL, pages: number): Promise<Kernels> {
  const [glue, [memory, maxBytes]] = [createSingleGlue(), createMemory(pages, false)];
  await instantiate(glue, memory, url, 'singleWasmUrl');
  return new Kernels(glue, memory, maxBytes, 1);
}

async function startThreads(url: URL, workerUrl: URL, pages: number, threads: number): Promise<Kernels> {
  const [memory, maxBytes] = createMemory(pages, true);
  const shared = { memory, lostFlag: 0 };
  const glue = createThreadsGlue(workerHooks(workerUrl, shared));
  await instantiate(glue, memory, url, 'threadsWasmUrl');
  const kernels = new Kernels(glue, memory, maxBytes, threads);
  shared.lostFlag = kernels.engine.lostFlag();
  kernels.adoptWorkers(await glue.initThreadPool(threads - 1));
  return kernels;
}

const workerHooks = (url: URL, shared: Omit<Assignment, 'module'>) => ({
  startWorkers: (module: WebAssembly.Module, _memory: unknown, builder: PoolBuilder) =>
    startWorkers(url, { ...shared, module }, builder),
});

/** How many threads to start, and what to say if that is fewer than were wanted. */
function allowedThreads(wanted: number, pages: number): [number, string] {
  if (globalThis.crossOriginIsolated === false || typeof SharedArrayBuffer === 'undefined')
    return [
      1,
      "Threads need SharedArrayBuffer, which a page has only if it is cross-origin isolated. Serve it from HTTPS or localhost with the headers 'Cross-Origin-Opener-Policy: same-origin' and 'Cross-Origin-Embedder-Policy: require-corp'",
    ];
  // A worker that finds no room for its stack traps.
  const room = Math.floor(pages / MIN_PAGES);
  return room < MAX_THREADS
    ? [Math.min(wanted, room), 'Each thread needs 1 MiB of wasm memory. Raise maxMemoryBytes']
    : [Math.min(wanted, MAX_THREADS), `A pool has at most ${MAX_THREADS} threads. Ask for no more`];
}

export async function start(given: unknown): Promise<Started> {
  const options = readOptions('Pooling.create', given, [
    'threads',
    'singleWasmUrl',
    'threadsWasmUrl',
    'workerUrl',
    'maxMemoryBytes',
  ]);
  const wanted =
    options.threads === undefined
      ? Math.min(coreCount(), DEFAULT_MAX_THREADS)
      : readInteger('threads', options.threads, 1);
  const pages = readMaxPages(options.maxMemoryBytes);
  // Bundlers recognise exactly this form, and copy the files.
  const singleUrl = readUrl(options, 'singleWasmUrl', new URL('./single.wasm', import.meta.url));
  const threadsUrl = readUrl(options, 'threadsWasmUrl', new URL('./threads.wasm', import.meta.url));
  const workerUrl = readUrl(options, 'workerUrl', new URL('./worker.js', import.meta.url));
  if (!globalThis.WebAssembly?.validate(Uint8Array.from(SIMD_PROBE)))
    throw new Error(
      'wasm-pooling needs WebAssembly with SIMD (simd128), which this engine lacks or has turned off. Use a current browser, or Node 20.16 or later',
    );

  const [threads, limit] = allowedThreads(wanted, pages);
  let fallbackReason = threads < wanted ? limit : undefined;
  if (threads > 1) {
    try {
      return { kernels: await startThreads(threadsUrl, workerUrl, pages, threads), fallbackReason };
    } catch (error) {
      if (error instanceof LoadError) throw error;
      fallbackReason = reasonOf(error);
    }
  }
  return { kernels: await startSingle(singleUrl, pages), fallbackReason };
}
