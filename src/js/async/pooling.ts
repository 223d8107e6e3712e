// `Pooling` in a worker, with each method as a promise.

import type { Fields } from '../args/errors.js';
import { asServed, BESIDE_SCRIPT, type File } from '../runtime/addresses.js';
import { canStartWorkers, resolveUrl, whyNodeIsUnfit } from '../runtime/platform.js';
import { likeSource } from '../shrink/image-data.js';
import type { AsyncMethods } from './methods.js';
import { Queue } from './queue.js';
import { optionsOf, snapshot } from './snapshot.js';
import type { AsyncPoolOptions } from './types.js';

const isOptions = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);

/** Nothing is checked here, to keep this script small. What is wrong goes to the worker as it is, and gets its error. */
async function call(queue: Queue, method: string, given: unknown[], optionsAt: number): Promise<unknown> {
  const args = Array.from({ length: optionsAt + 1 }, (_, i) => given[i]);
  const options = isOptions(args[optionsAt]) ? optionsOf(args.pop() as object) : undefined;
  let signal: AbortSignal | undefined;
  if (options && (options.signal as AbortSignal | null)?.addEventListener) {
    signal = options.signal as AbortSignal;
    options.signal = undefined;
  }
  queue.checkWanted(signal);
  const result = await queue.add(snapshot(method, args, options), signal);
  return method === 'shrink' ? likeSource(args[0], result as Fields) : result;
}

/** The worker's script, and what it is to start with. Relative addresses start from the page, which it does not know. */
function readSettings(given: unknown): ConstructorParameters<typeof Queue> {
  const [options, addresses] = [isOptions(given) ? optionsOf(given) : undefined, {} as Record<string, string>];
  for (const name in options) {
    const value = (options[name] as URL | null)?.href ?? options[name];
    try {
      // Bytes are copied, since a later worker needs them too.
      options[name] =
        name.endsWith('Url') && typeof value === 'string' ? resolveUrl(value).href : structuredClone(value);
    } catch {
      // The worker says what is wrong with it.
    }
  }
  try {
    for (const file in BESIDE_SCRIPT) addresses[file] = asServed(BESIDE_SCRIPT[file as File]()).href;
  } catch {
    // In a bundle that has lost its own address, the worker looks beside itself.
  }
  try {
    const address = options?.asyncWorkerUrl;
    // Bundlers recognise exactly this form, and copy the file.
    const url =
      typeof address === 'string' ? new URL(address) : asServed(new URL('./async-worker.js', import.meta.url));
    return [url, { options: options ?? given, addresses }];
  } catch (cause) {
    throw new Error('wasm-pooling has no usable asyncWorkerUrl. Serve async-worker.js, and pass its address', {
      cause,
    });
  }
}

let abandoned: FinalizationRegistry<Queue> | undefined;

export interface AsyncPooling extends AsyncMethods {}

/**
 * `Pooling` in a worker, so that long calls leave this thread free. Calls run in the order made, and read their inputs
 * before they return.
 */
// biome-ignore lint/suspicious/noUnsafeDeclarationMerging: the worker names the methods, and the constructor adds them.
export class AsyncPooling {
  readonly #queue: Queue;

  private constructor(queue: Queue) {
    if (!queue?.started) throw new TypeError('use `await AsyncPooling.create()` to make a pool');
    this.#queue = queue;
    for (const [method, optionsAt] of queue.started.methods)
      Object.defineProperty(this, method, {
        // Until a call ends, it keeps the pool from being collected.
        value: (...args: unknown[]) => call(queue, method, args, optionsAt).finally(() => this),
        configurable: true,
        writable: true,
      });
    // A pool that is dropped without `dispose` should not leave its workers behind.
    abandoned ??= new FinalizationRegistry(disposeOf);
    abandoned.register(this, queue);
  }

  /** Starts the worker, and the pool in it. It rejects where no worker can start. */
  static async create(options?: AsyncPoolOptions): Promise<AsyncPooling> {
    if (!canStartWorkers())
      throw new Error(whyNodeIsUnfit() ?? 'AsyncPooling needs a worker, and none can start here. Use Pooling');
    const queue = new Queue(...readSettings(options));
    await queue.open();
    return new AsyncPooling(queue);
  }

  /** How many threads compute, none of them the caller. */
  get threads(): number {
    return this.#queue.started.threads;
  }

  /** Why there are fewer threads than were asked for, and how to get them; otherwise undefined. */
  get fallbackReason(): string | undefined {
    return this.#queue.started.fallbackReason;
  }

  /** Ends the workers. Pending and later calls reject; a second `dispose` does nothing. */
  dispose(): void {
    this.#queue.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** Made outside the class, so that it cannot hold a pool. */
const disposeOf = (queue: Queue) => queue.dispose();
