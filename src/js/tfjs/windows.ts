// Turns the attributes of a TensorFlow.js pooling kernel into options that give exactly its output shape.
import type { backend_util, MaxPool3DAttrs, MaxPoolAttrs } from '@tensorflow/tfjs-core';

export interface Windows {
  options: { kernel: number[]; stride: number[]; padding: number[][] };
  /** The output shape that TensorFlow.js expects. */
  shape: number[];
  /**
   * The output shape that the options give. It can be wider: given a number as padding, TensorFlow.js sizes both axes
   * of a 2-D output by the window's height and vertical stride.
   */
  pooledShape: number[];
}

export const cellCount = (shape: number[]) => shape.reduce((cells, size) => cells * size);

type Util = typeof backend_util;

function planar(util: Util, inShape: number[], { filterSize, strides, pad, dimRoundingMode }: MaxPoolAttrs) {
  const shape = inShape as [number, number, number, number];
  const info = util.computePool2DInfo(shape, filterSize, strides, 1, pad, dimRoundingMode);
  return {
    kernel: [info.filterHeight, info.filterWidth],
    stride: [info.strideHeight, info.strideWidth],
    begin: [info.padInfo.top, info.padInfo.left],
    outShape: info.outShape,
  };
}

function volumetric(util: Util, inShape: number[], { filterSize, strides, pad, dimRoundingMode }: MaxPool3DAttrs) {
  const shape = inShape as [number, number, number, number, number];
  const info = util.computePool3DInfo(shape, filterSize, strides, 1, pad, dimRoundingMode);
  return {
    kernel: [info.filterDepth, info.filterHeight, info.filterWidth],
    stride: [info.strideDepth, info.strideHeight, info.strideWidth],
    // With 'same' and a stride longer than the window these are negative, where TensorFlow and the 2-D kernels use 0.
    begin: [info.padInfo.front, info.padInfo.top, info.padInfo.left].map((cells) => Math.max(0, cells)),
    outShape: info.outShape,
  };
}

/** A gradient passes the shape of dy, since TensorFlow.js forgets `dimRoundingMode` on the way to its 2-D gradients. */
export function windowsOf(util: Util, inShape: number[], attrs: unknown, dyShape?: number[]): Windows {
  const { kernel, stride, begin, outShape } =
    inShape.length === 5
      ? volumetric(util, inShape, attrs as MaxPool3DAttrs)
      : planar(util, inShape, attrs as MaxPoolAttrs);
  const shape = dyShape ?? outShape;
  const pooledShape = [...shape];
  // Every rounding mode comes down to how far the last window reaches past the input.
  const padding = begin.map((before, axis) => {
    const room = before + inShape[axis + 1] - kernel[axis];
    const after = Math.max(0, (shape[axis + 1] - 1) * stride[axis] - room);
    pooledShape[axis + 1] = Math.floor((room + after) / stride[axis]) + 1;
    return [before, after];
  });
  return { options: { kernel, stride, padding }, shape, pooledShape };
}

/** Copies each row of a channels-last image into one of another width, as far as both reach. */
export function copyRows<Values extends Float32Array | Int32Array>(
  from: Values,
  to: Values,
  [batch, height]: number[],
) {
  const [fromLength, toLength] = [from.length / (batch * height), to.length / (batch * height)];
  const length = Math.min(fromLength, toLength);
  for (let row = 0; row < batch * height; row++)
    to.set(from.subarray(row * fromLength, row * fromLength + length), row * toLength);
  return to;
}
