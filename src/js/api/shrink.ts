// Averages by area.

import { readColours } from '../args/alpha.js';
import { ALL_TYPES } from '../args/dtype.js';
import type { Fields } from '../args/errors.js';
import { readShrunkSize } from '../args/fit.js';
import { readMissing } from '../args/missing.js';
import { readInput } from '../args/operand.js';
import { MISSING_OPTIONS, readOptions } from '../args/options.js';
import { spatialOf } from '../args/shape.js';
import { readWindows } from '../args/windows.js';
import type { Kernels } from '../runtime/instance.js';
import { likeSource } from '../shrink/image-data.js';
import type { LikeSource, ShrinkImageOptions } from '../shrink/types.js';
import { runDense } from './dispatch.js';
import type { ImageSize, Result } from './results.js';
import { targetOf } from './target.js';
import type { MissingOptions, ResultOptions, Same } from './types.js';

export interface ShrinkOptions extends ShrinkImageOptions, MissingOptions, Omit<ResultOptions, 'sparse'> {}

/** What shrinking `X`, a tensor of `D`, returns. */
export type Shrunk<D, O, X> = Result<Same<D>, O> &
  ImageSize<X, O> &
  (O extends { out: object } | { resident: true } ? unknown : LikeSource<X>);

/** @internal */
export function shrink(kernels: Kernels, given: unknown, givenOptions: unknown): unknown {
  const names = ['fit', 'outputSize', 'linear', 'alpha', ...MISSING_OPTIONS, 'layout', 'out', 'resident'];
  const options = readOptions('shrink', givenOptions, names);
  const x = readInput('x', given, { types: ALL_TYPES }, options);
  const windows = readWindows(x, { outputSize: readShrunkSize(options, spatialOf(x)) });
  const [missing, colours] = [readMissing(options, x), readColours(options, x)];
  const y = targetOf(kernels, x.type, windows.output, options, [x, missing.mask]);
  if (y.cells > 0) {
    kernels.setCells(windows, missing);
    runDense(kernels, [x], [y], (engine) => engine.shrink(...colours));
  }
  const result = y.finish(x.image);
  return y.out || y.storage !== 'plain' ? result : likeSource(given, result as Fields);
}
