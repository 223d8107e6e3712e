// Starts an instance: on threads where that can be done, and otherwise on one, with the reason.
import createSingleGlue from '#glue/single';
import createThreadsGlue from '#glue/threads';
import { type Fields, readInteger, reasonOf, wrongKind, wrongValue } from './errors.js';
import { Kernels } from './kernels.js';
import { readOptions } from './options.js';
import { coreCount, readBytes, resolveUrl } from './platform.js';
import { type PoolBuilder, startWorkers } from './workers.js';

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

/** Compiles from bytes, not from the stream, so that the server's MIME type does not matter. */
function compile(url: URL, option: string): Promise<WebAssembly.Module> {
  const compiling =
    modules.get(url.href) ??
    readBytes(url)
      .then((bytes) => WebAssembly.compile(bytes))
      .catch((cause) => {
        // A later attempt may succeed.
        modules.delete(url.href);
        throw new Error(
          `wasm-pooling could not load ${url}: ${reasonOf(cause)}. Serve the package's .wasm files unchanged beside its script, or pass ${option}. A CSP must allow 'wasm-unsafe-eval'`,
          { cause },
        );
      });
  modules.set(url.href, compiling);
  return compiling;
}

/** Some engines, as on iOS, refuse a large maximum, so this halves it until one is granted. */
function createMemory(pages: number, shared: boolean): [WebAssembly.Memory, number] {
  try {
    return [new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum: pages, shared }), pages * PAGE_BYTES];
  } catch (error) {
    if (pages < 2048) throw error;
    return createMemory(pages >> 1, shared);
  }
}

function readUrl(options: Fields, name: string): URL | undefined {
  const address = options[name];
  if (address === undefined) return undefined;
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
  const [module, glue] = [await compile(url, 'singleWasmUrl'), createSingleGlue()];
  const [memory, maxBytes] = createMemory(pages, false);
  await glue.default({ module_or_path: module, memory }).catch((cause: unknown) => {
    modules.delete(url.href);
    throw new Error(
      `wasm-pooling could not start ${url}: ${reasonOf(cause)}. It must be the single.wasm of this version`,
      { cause },
    );
  });
  return new Kernels(glue, memory, maxBytes, 1);
}

let abandoned: FinalizationRegistry<(isHealthy: boolean) => void> | undefined;

// Made apart from the kernels, so that it does not keep them from being collected.
const stopper = (engine: Kernels['engine'], terminate: () => void) => (isHealthy: boolean) => {
  if (isHealthy) engine.retireWorkers();
  terminate();
};

async function startThreads(
  module: WebAssembly.Module,
  workerUrl: URL,
  pages: number,
  threads: number,
): Promise<Kernels> {
  const [memory, maxBytes] = createMemory(pages, true);
  const shared = { module, memory, lostFlag: 0 };
  const glue = createThreadsGlue(workerHooks(workerUrl, shared));
  await glue.default({ module_or_path: module, memory });
  const kernels = new Kernels(glue, memory, maxBytes, threads);
  shared.lostFlag = kernels.engine.lostFlag();
  kernels.stop = stopper(kernels.engine, await glue.initThreadPool(threads - 1));
  // A pool that is dropped without `dispose` should not leave its workers behind.
  abandoned ??= new FinalizationRegistry((stop) => stop(false));
  abandoned.register(kernels, kernels.stop);
  return kernels;
}

const workerHooks = (url: URL, shared: Parameters<typeof startWorkers>[1]) => ({
  startWorkers: (_module: unknown, _memory: unknown, builder: PoolBuilder) => startWorkers(url, shared, builder),
});

function whyNoThreads(): string | undefined {
  if (globalThis.crossOriginIsolated === false || typeof SharedArrayBuffer === 'undefined')
    return "Threads need SharedArrayBuffer, which a page has only if it is cross-origin isolated. Serve it from HTTPS or localhost with the headers 'Cross-Origin-Opener-Policy: same-origin' and 'Cross-Origin-Embedder-Policy: require-corp'";
  return undefined;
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
  const singleUrl = readUrl(options, 'singleWasmUrl') ?? new URL('./single.wasm', import.meta.url);
  const threadsUrl = readUrl(options, 'threadsWasmUrl') ?? new URL('./threads.wasm', import.meta.url);
  const workerUrl = readUrl(options, 'workerUrl') ?? new URL('./worker.js', import.meta.url);
  if (!globalThis.WebAssembly?.validate(Uint8Array.from(SIMD_PROBE)))
    throw new Error(
      'wasm-pooling needs WebAssembly with SIMD (simd128), which this engine lacks or has turned off. Use a current browser, or Node 20.16 or later',
    );

  let fallbackReason = wanted > 1 ? whyNoThreads() : undefined;
  if (wanted > 1 && !fallbackReason) {
    const module = await compile(threadsUrl, 'threadsWasmUrl');
    try {
      const kernels = await startThreads(module, workerUrl, pages, Math.min(wanted, MAX_THREADS));
      return {
        kernels,
        fallbackReason: wanted > MAX_THREADS ? `A pool has at most ${MAX_THREADS} threads. Ask for no more` : undefined,
      };
    } catch (error) {
      const isMemory = error instanceof RangeError;
      fallbackReason = isMemory
        ? `Shared memory was refused: ${reasonOf(error)}. Dispose of other pools, or lower maxMemoryBytes`
        : reasonOf(error);
    }
  }
  return { kernels: await startSingle(singleUrl, pages), fallbackReason };
}
