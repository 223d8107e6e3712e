// Several statistics of each window.
import type { Kernels } from '../runtime/instance.js';

export type StatsOptions = object;
export type StatsResult<D, O, X> = [D, O, X];

/** @internal */
export function statistics(_kernels: Kernels, _x: unknown, _options: unknown): unknown {
  throw new Error('not built yet');
}
