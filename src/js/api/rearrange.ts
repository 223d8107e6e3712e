// The methods that only move cells: `toLayout` and `rotate180`.

import { ALL_TYPES } from '../args/dtype.js';
import { type Fields, MAX_INT, readFlag, show, wrongValue } from '../args/errors.js';
import { hasBatch, hasChannelsFirst, hasChannelsLast, isFull, readLayout } from '../args/layout.js';
import { type Operand, readInput } from '../args/operand.js';
import { RESULT_OPTIONS, readOptions } from '../args/options.js';
import { batchOf, channelsOf, checkLimits, type Frame, planeCells, product, spatialOf } from '../args/shape.js';
import type { Kernels } from '../runtime/instance.js';
import { type Swap, swapAxes } from './dispatch.js';
import { targetOf } from './target.js';

const ANY_TYPE = { types: ALL_TYPES };

function rearrange(kernels: Kernels, x: Operand, swap: Swap, frame: Frame, options: Fields): unknown {
  const y = targetOf(kernels, x.type, frame, options, [x]);
  swapAxes(kernels, swap, x, y);
  return y.finish();
}

export function toLayout(kernels: Kernels, given: unknown, givenLayout: unknown, givenOptions: unknown): unknown {
  const options = readOptions('toLayout', givenOptions, RESULT_OPTIONS);
  const [x, layout] = [readInput('x', given, ANY_TYPE, options), readLayout('layout', givenLayout)];
  const [batch, channels, cells, shape] = [batchOf(x), channelsOf(x), planeCells(x), spatialOf(x)];
  const [isFirst, isLast] = [hasChannelsFirst(layout), hasChannelsLast(layout)];
  if (isFirst) shape.unshift(channels);
  if (isLast) shape.push(channels);
  if (hasBatch(layout)) shape.unshift(batch);
  const frame = { shape, layout };
  if ((!isFull(layout) && shape.length !== layout.length) || batchOf(frame) !== batch || channelsOf(frame) !== channels)
    throw wrongValue(
      'layout',
      layout,
      `one with the spatial axes of x, and its N and C unless they are 1: x is ${show(x.shape)} in '${x.layout}'`,
    );
  checkLimits('the output', frame);
  let swap: Swap = [x.shape[0], 1, product(x.shape, 1), 1];
  if (isLast && hasChannelsFirst(x.layout)) swap = [batch, channels, cells, 1];
  if (isFirst && hasChannelsLast(x.layout)) swap = [batch, cells, channels, 1];
  return rearrange(kernels, x, swap, frame, options);
}

export function rotate180(kernels: Kernels, given: unknown, givenOptions: unknown): unknown {
  const options = readOptions('rotate180', givenOptions, ['transpose', ...RESULT_OPTIONS]);
  const x = readInput('x', given, ANY_TYPE, options);
  const transpose = readFlag('transpose', options.transpose);
  const [batch, channels, cells] = [batchOf(x), channelsOf(x), planeCells(x)];
  const pixels = batch * cells;
  if (pixels > MAX_INT)
    throw new RangeError(`the output is too large: a side of the matrix is ${pixels}, and the limit is ${MAX_INT}`);
  const [fromFirst, fromLast]: Swap[] = transpose
    ? [
        [1, batch, channels, cells],
        [1, pixels, channels, 1],
      ]
    : [
        [batch, channels, cells, 1],
        [pixels, 1, channels, 1],
      ];
  const shape = transpose ? [channels, pixels] : [pixels, channels];
  return rearrange(kernels, x, hasChannelsLast(x.layout) ? fromLast : fromFirst, { shape, layout: 'NCHW' }, options);
}
