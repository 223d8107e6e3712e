// Medians, quantiles and modes.
import type { Kernels } from '../runtime/instance.js';
import type { MissingOptions, ResultOptions, WindowOptions } from './types.js';

export interface ModeOptions extends WindowOptions, MissingOptions, Omit<ResultOptions, 'sparse'> {}

export interface MedianOptions extends ModeOptions {
  keepType?: boolean | undefined;
}

export interface QuantileOptions extends MedianOptions {
  q: number;
}

/** @internal */
export function median(_kernels: Kernels, _x: unknown, _options: unknown): unknown {
  throw new Error('not built yet');
}

/** @internal */
export function quantile(_kernels: Kernels, _x: unknown, _options: unknown): unknown {
  throw new Error('not built yet');
}

/** @internal */
export function mode(_kernels: Kernels, _x: unknown, _options: unknown): unknown {
  throw new Error('not built yet');
}
