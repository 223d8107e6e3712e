// The size of a shrunk tensor: the options `outputSize` and `fit`.

import { readPerAxis } from './axes.js';
import { type Fields, wrongKind, wrongValue } from './errors.js';

function readFit(fit: unknown, axis: number, rank: number): number {
  const isList = Array.isArray(fit);
  if (isList && fit.length !== rank)
    throw wrongValue('fit', fit, `a number, or a list of ${rank}: one for each spatial axis`);
  const most = isList ? fit[axis] : fit;
  if (typeof most === 'number' && most >= 1) return most;
  throw (typeof most === 'number' ? wrongValue : wrongKind)(
    isList ? `fit[${axis}]` : 'fit',
    most,
    'the most cells that an axis may have, from 1 to Infinity',
  );
}

/** The new size of each of these spatial axes. */
export function readShrunkSize({ outputSize, fit }: Fields, sizes: readonly number[]): number[] {
  if ((outputSize === undefined) === (fit === undefined))
    throw new TypeError('shrink needs fit or outputSize, and not both');
  if (fit !== undefined) {
    const scale = Math.min(1, ...sizes.map((size, axis) => readFit(fit, axis, sizes.length) / size));
    return sizes.map((size) => Math.max(1, Math.round(size * scale)));
  }
  return sizes.map((size, axis) => {
    const outputs = readPerAxis('outputSize', outputSize, axis, sizes.length);
    if (outputs <= size) return outputs;
    throw wrongValue(
      'outputSize',
      outputSize,
      `at most the size of x, [${sizes.join(', ')}]. Use fit, which keeps the proportions and never enlarges`,
    );
  });
}
