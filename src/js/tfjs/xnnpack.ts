// The wasm backend runs 2-D forward pooling on XNNPACK, with no copy. This says when that is both right and faster.
// It runs before each such call, so it allocates nothing.
import type { MaxPoolAttrs } from '@tensorflow/tfjs-core';

// Costs are in units of one tap of XNNPACK on many channels, fitted to timings of kernels 1 to 7 on 1 to 256 channels.
/** What XNNPACK spends on a tap whatever the channels, which is why images are slow there. */
const COST_OF_A_TAP = 16;
/** Ours, with the copies in and out, hardly depends on the window. */
const COST_OF_A_CELL = 13;
const COST_OF_A_CALL = 130_000;

const onAxis = (sizes: number | number[], axis: number) => (typeof sizes === 'number' ? sizes : sizes[axis]);

/** The outputs that XNNPACK writes on an axis. NaN if TensorFlow.js expects others, or if a window may have no cell. */
function outputsOn(axis: number, size: number, { filterSize, strides, pad, dimRoundingMode }: MaxPoolAttrs): number {
  const kernel = onAxis(filterSize, axis);
  const stride = onAxis(strides, axis);
  if (pad === 'same') return Math.ceil(size / stride);
  if (pad === 'valid') return Math.ceil((size - kernel + 1) / stride);
  const isNumber = typeof pad === 'number';
  const before = isNumber ? pad : pad[axis + 1]?.[0];
  const after = isNumber ? pad : pad[axis + 1]?.[1];
  const outputs = Math.floor((before + size + after - kernel) / stride) + 1;
  // Given a number as padding, TensorFlow.js sizes both axes by the window's height and vertical stride.
  const sizedBy = isNumber ? 0 : axis;
  const unrounded = (before + size + after - onAxis(filterSize, sizedBy)) / onAxis(strides, sizedBy) + 1;
  return Math.max(before, after) < kernel && outputs === Math[dimRoundingMode ?? 'trunc']?.(unrounded) ? outputs : NaN;
}

export function suitsXnnpack(shape: number[], attrs: MaxPoolAttrs): boolean {
  const windows = shape[0] * outputsOn(0, shape[1], attrs) * outputsOn(1, shape[2], attrs);
  const taps = onAxis(attrs.filterSize, 0) * onAxis(attrs.filterSize, 1);
  // The backend has a copying loop of its own for a window of one cell.
  const theirs = windows * (taps === 1 ? 0 : taps) * (shape[3] + COST_OF_A_TAP);
  return theirs < COST_OF_A_CALL + shape[0] * shape[1] * shape[2] * shape[3] * COST_OF_A_CELL;
}
