// The public types of `AsyncPooling`.

import type { PoolOptions } from '../api/types.js';

export interface AsyncPoolOptions extends PoolOptions {
  /** Where `async-worker.js` is, if not beside the package's script. */
  asyncWorkerUrl?: string | URL | undefined;
}

/** What every call takes besides its own options. */
export interface CallOptions {
  /** Rejects the call with its reason, and stops the work. */
  signal?: AbortSignal | null | undefined;
  /** Move the buffers of the inputs instead of copying their cells. They are then empty, even if the call fails. */
  transfer?: boolean | undefined;
}

/** The options of a method of `Pooling`, as that of `AsyncPooling` takes them. */
export type Remote<Options> = Omit<Options, 'out' | 'resident'> & CallOptions;
