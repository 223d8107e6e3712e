// Averages by area.
import type { Kernels } from '../runtime/instance.js';

export type ShrinkOptions = object;
export type Shrunk<D, O, X> = [D, O, X];

/** @internal */
export function shrink(_kernels: Kernels, _x: unknown, _options: unknown): unknown {
  throw new Error('not built yet');
}
