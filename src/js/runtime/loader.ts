// Starts an instance: on threads where that can be done, and otherwise on one, with the reason.
import createGlue from '#glue/caller';
import { readInteger, reasonOf, wrongKind, wrongValue } from '../args/errors.js';
import { readOptions } from '../args/options.js';
import { type Build, FILE_OPTIONS, type Files, isCompiled, LoadError, locate, readFiles, withModule } from './files.js';
import { Kernels } from './instance.js';
import { createMemory, createSingleMemory, PAGE_BYTES } from './memory.js';
import { coreCount, whyNoThreads } from './platform.js';
import { type Assignment, type PoolBuilder, STACK_BYTES, startWorkers } from './workers.js';

export interface Started {
  /** @internal */
  readonly kernels: Kernels;
  readonly fallbackReason: string | undefined;
}

const MIN_PAGES = 16;
const MAX_PAGES = 65536;
const DEFAULT_MAX_THREADS = 8;
const MAX_THREADS = 64;
/** A worker's stack, and what rayon allocates for it. */
const WORKER_BYTES = STACK_BYTES + (16 << 10);

/** A module with nothing but the type `(v128) -> ()`. */
const SIMD_PROBE = [0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 1, 123, 0];

function readMaxPages(bytes: unknown = MAX_PAGES * PAGE_BYTES): number {
  const expected = `a number of at least ${MIN_PAGES * PAGE_BYTES}`;
  if (typeof bytes !== 'number') throw wrongKind('maxMemoryBytes', bytes, expected);
  if (!(bytes >= MIN_PAGES * PAGE_BYTES)) throw wrongValue('maxMemoryBytes', bytes, expected);
  return Math.min(MAX_PAGES, Math.floor(bytes / PAGE_BYTES));
}

const instantiate = (files: Files, build: Build, memory: WebAssembly.Memory, hook?: Parameters<typeof createGlue>[2]) =>
  withModule(files, build, memory, async (module) => {
    const glue = createGlue(module, memory, hook);
    const instance = await WebAssembly.instantiate(module, glue.imports);
    if ('initThreadPool' in instance.exports !== (build === 'threads')) throw new Error('it is the other build');
    glue.start(instance);
    return glue;
  });

async function startSingle(files: Files, pages: number): Promise<Kernels> {
  const [memory, maxBytes] = createSingleMemory(pages, isCompiled(files.singleWasm));
  return new Kernels(await instantiate(files, 'single', memory), memory, maxBytes, 1);
}

async function startThreads(files: Files, pages: number, threads: number): Promise<Kernels> {
  const [workerUrl, [memory, maxBytes]] = [locate(files, 'worker'), createMemory(pages, true)];
  const shared = { memory, lostFlag: 0 };
  const glue = await instantiate(files, 'threads', memory, workerHook(workerUrl, shared));
  const kernels = new Kernels(glue, memory, maxBytes, threads);
  shared.lostFlag = kernels.engine.lostFlagAddress();
  // A worker that starts while another grows the memory may go by the old size, and trap. So it grows now.
  const reserved = threads * WORKER_BYTES;
  kernels.release(kernels.allocate(reserved), reserved);
  kernels.adoptWorkers(await glue.initThreadPool(threads - 1));
  return kernels;
}

/** Made out here, so that it does not keep the pool from being collected. */
const workerHook =
  (url: URL, shared: Omit<Assignment, 'module'>) =>
  (module: WebAssembly.Module, _memory: unknown, builder: PoolBuilder) =>
    startWorkers(url, { ...shared, module }, builder);

/** How many threads to start, and what to say if that is fewer than were wanted. */
function allowedThreads(wanted: number, pages: number): [number, string] {
  const obstacle = whyNoThreads();
  if (obstacle) return [1, obstacle];
  // A worker that finds no room for its stack traps.
  const room = Math.floor(pages / MIN_PAGES);
  return room < MAX_THREADS
    ? [Math.min(wanted, room), 'Each thread needs 1 MiB of wasm memory. Raise maxMemoryBytes']
    : [Math.min(wanted, MAX_THREADS), `A pool has at most ${MAX_THREADS} threads. Ask for no more`];
}

export async function start(given: unknown): Promise<Started> {
  const options = readOptions('Pooling.create', given, ['threads', ...FILE_OPTIONS, 'maxMemoryBytes']);
  const wanted =
    options.threads === undefined
      ? Math.min(coreCount(), DEFAULT_MAX_THREADS)
      : readInteger('threads', options.threads, 1);
  const pages = readMaxPages(options.maxMemoryBytes);
  const files = readFiles(options);
  if (!globalThis.WebAssembly?.validate(Uint8Array.from(SIMD_PROBE)))
    throw new Error(
      'wasm-pooling needs WebAssembly with SIMD (simd128), which this engine lacks or has turned off. Use a current browser, Node, Deno or Bun',
    );

  const [threads, limit] = allowedThreads(wanted, pages);
  let fallbackReason = threads < wanted ? limit : undefined;
  if (threads > 1) {
    try {
      return { kernels: await startThreads(files, pages, threads), fallbackReason };
    } catch (error) {
      // A broken wasm file is not made up for, unless the caller has provided for the single build alone.
      const isSingleAlone = (files.singleWasm ?? files.singleWasmUrl) && !(files.threadsWasm ?? files.threadsWasmUrl);
      if (error instanceof LoadError && !isSingleAlone) throw error;
      fallbackReason = reasonOf(error);
    }
  }
  return { kernels: await startSingle(files, pages), fallbackReason };
}
