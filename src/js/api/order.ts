// Medians, quantiles and modes.
import { ALL_TYPES, realType } from '../args/dtype.js';
import { type Fields, readFlag, wrongKind, wrongValue } from '../args/errors.js';
import { readMissing } from '../args/missing.js';
import { readInput } from '../args/operand.js';
import { MISSING_OPTIONS, readOptions, WINDOW_OPTIONS } from '../args/options.js';
import { readWindows } from '../args/windows.js';
import type { Kernels } from '../runtime/instance.js';
import { runDense } from './dispatch.js';
import { readOut, readStorage, Target } from './target.js';
import type { MissingOptions, ResultOptions, WindowOptions } from './types.js';

export interface ModeOptions extends WindowOptions, MissingOptions, Omit<ResultOptions, 'sparse'> {}

export interface MedianOptions extends ModeOptions {
  /** The result has the type of `x`. Integers round to the nearest, halves away from zero. */
  keepType?: boolean | undefined;
}

export interface QuantileOptions extends MedianOptions {
  /** From 0, the least cell, to 1, the greatest. */
  q: number;
}

const optionsWith = (...own: string[]) => [...WINDOW_OPTIONS, ...own, ...MISSING_OPTIONS, 'layout', 'out', 'resident'];

const MODE_OPTIONS = /* @__PURE__ */ optionsWith();
const MEDIAN_OPTIONS = /* @__PURE__ */ optionsWith('keepType');
const QUANTILE_OPTIONS = /* @__PURE__ */ optionsWith('q', 'keepType');

/** Without a `q`, gives the mode. */
function pool(kernels: Kernels, given: unknown, options: Fields, q?: number): unknown {
  const x = readInput('x', given, { types: ALL_TYPES }, options);
  const windows = readWindows(x, options);
  const out = readOut('out', options.out, windows.output);
  const missing = readMissing(options, x);
  const isMode = q === undefined;
  const keepsType = isMode || readFlag('keepType', options.keepType) || out?.operand.type.dtype === x.type.dtype;
  const type = keepsType ? x.type : realType(x.type);
  const y = new Target(kernels, type, windows.output, readStorage(options), out, [x, missing.mask]);
  if (y.cells > 0) {
    kernels.setCells(windows, missing);
    runDense(kernels, [x], [y], (engine) => engine.poolOrder(isMode, q ?? 0));
  }
  return y.finish(x.image);
}

/** @internal */
export function median(kernels: Kernels, x: unknown, options: unknown): unknown {
  return pool(kernels, x, readOptions('medianPool', options, MEDIAN_OPTIONS), 0.5);
}

/** @internal */
export function quantile(kernels: Kernels, x: unknown, givenOptions: unknown): unknown {
  const options = readOptions('quantilePool', givenOptions, QUANTILE_OPTIONS);
  const { q } = options;
  const expected = 'a number from 0 to 1, such as 0.9 for the 90th percentile';
  if (typeof q !== 'number') throw wrongKind('q', q, expected);
  if (!(q >= 0 && q <= 1)) throw wrongValue('q', q, expected);
  return pool(kernels, x, options, q);
}

/** @internal */
export function mode(kernels: Kernels, x: unknown, options: unknown): unknown {
  return pool(kernels, x, readOptions('modePool', options, MODE_OPTIONS));
}
