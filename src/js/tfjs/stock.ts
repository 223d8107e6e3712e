// Says when a kernel of TensorFlow.js is both right and faster than ours: XNNPACK, on which the wasm backend runs 2-D
// forward pooling with no copy, or a plain loop on a tiny tensor. This runs before each call, so it allocates nothing.
import type { KernelBackend, KernelFunc, MaxPoolAttrs, TensorInfo } from '@tensorflow/tfjs-core';

// Costs are in units of one tap of XNNPACK on many channels, fitted to timings of kernels 1 to 7 on 1 to 256 channels.
/** What XNNPACK spends on a tap whatever the channels, which is why images are slow there. */
const COST_OF_A_TAP = 16;
/** Ours, with the copies in and out, hardly depends on the window. */
const COST_OF_A_CELL = { oneChannel: 10, several: 18 };
/** Twice what a warm call takes, so that a close case stays with XNNPACK. */
const COST_OF_A_CALL = 700_000;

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

function suitsXnnpack(shape: number[], attrs: MaxPoolAttrs): boolean {
  const windows = shape[0] * outputsOn(0, shape[1], attrs) * outputsOn(1, shape[2], attrs);
  const taps = onAxis(attrs.filterSize, 0) * onAxis(attrs.filterSize, 1);
  // The backend has a copying loop of its own for a window of one cell.
  const theirs = windows * (taps === 1 ? 0 : taps) * (shape[3] + COST_OF_A_TAP);
  const ofACell = shape[3] === 1 ? COST_OF_A_CELL.oneChannel : COST_OF_A_CELL.several;
  return theirs < COST_OF_A_CALL + shape[0] * shape[1] * shape[2] * shape[3] * ofACell;
}

/** A call of ours takes about this many nanoseconds, however small the tensor. */
const TIME_OF_A_CALL = 12_000;

/**
 * The nanoseconds of a tap in the kernels that are right where there is no padding and no NaN or infinity. The other
 * maxima of the wasm backend are wrong for negative values. A gradient visits all taps for every cell of x.
 */
const TIME_OF_A_TAP: Record<string, Record<string, number | undefined>> = {
  wasm: { AvgPool3D: 3, AvgPoolGrad: 3, AvgPool3DGrad: 3 },
  cpu: {
    MaxPool: 7,
    AvgPool: 7,
    MaxPool3D: 7,
    AvgPool3D: 7,
    MaxPoolGrad: 70,
    AvgPoolGrad: 40,
    MaxPool3DGrad: 70,
    AvgPool3DGrad: 25,
    MaxPoolWithArgmax: 120,
  },
};

/** The taps that a plain loop visits, or the cells of x if those are more. NaN if a window reaches into padding, or none fits. */
function workOf(shape: number[], { filterSize, strides, pad }: MaxPoolAttrs, isGradient: boolean) {
  let cells = shape[0] * shape[shape.length - 1];
  let taps = cells;
  for (let axis = 0; axis < shape.length - 2; axis++) {
    const size = shape[axis + 1];
    const kernel = onAxis(filterSize, axis);
    const stride = onAxis(strides, axis);
    const outputs = Math.floor((size - kernel) / stride) + 1;
    // 'same' adds nothing to windows that tile the axis. Nor does 0, which sizes the output right if they are square.
    const tiles = size % kernel === 0 && kernel === stride;
    const isUnpadded =
      pad === 'valid' || (tiles && (pad === 'same' || (pad === 0 && kernel === onAxis(filterSize, 0))));
    if (!isUnpadded || outputs < 1) return NaN;
    cells *= size;
    taps *= (isGradient ? size : outputs) * kernel;
  }
  return Math.max(cells, taps);
}

/** Makes the test of whether a call is left to this kernel of TensorFlow.js. */
export function stockTest(backendName: string, kernelName: string): (call: Parameters<KernelFunc>[0]) => boolean {
  if (backendName === 'wasm' && (kernelName === 'MaxPool' || kernelName === 'AvgPool'))
    return ({ inputs, attrs }) => suitsXnnpack((inputs.x as TensorInfo).shape, attrs as never);
  const timeOfATap = TIME_OF_A_TAP[backendName][kernelName];
  if (timeOfATap === undefined) return () => false;
  const [isGradient, isMax] = [kernelName.endsWith('Grad'), kernelName.startsWith('Max')];
  return ({ inputs, attrs, backend }) => {
    const { shape, dataId } = (isGradient ? inputs.input : inputs.x) as TensorInfo;
    const isSmall = workOf(shape, attrs as never, isGradient) * timeOfATap < TIME_OF_A_CALL;
    // The maxima of the cpu backend skip NaN, and find no winner among -Infinity.
    return isSmall && (!isMax || isAllFinite((backend as KernelBackend).readSync(dataId) as Float32Array));
  };
}

function isAllFinite(values: Float32Array): boolean {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i];
  return Number.isFinite(sum);
}
