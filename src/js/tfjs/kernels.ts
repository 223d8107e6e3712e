// TensorFlow.js's pooling kernels, computed by a pool straight into the backend's tensors.
import type { backend_util, NamedAttrMap, NamedTensorInfoMap, TensorInfo } from '@tensorflow/tfjs-core';
import type { Pooling } from '../index.js';
import type { Storage } from './backends.js';
import { cellCount, copyRows, windowsOf } from './windows.js';

interface Call {
  inputs: NamedTensorInfoMap;
  attrs: NamedAttrMap | undefined;
  pool: Pooling;
  storage: Storage;
  util: typeof backend_util;
}

/** Returns undefined to leave a call to TensorFlow.js's own kernel. */
type Kernel = (call: Call) => TensorInfo | TensorInfo[] | undefined;

const hasCells = (shape: number[]) => shape.every((size) => size > 0);

/** Integers, empty tensors and wrong ranks get the results and errors of TensorFlow.js. */
const isOurs = (tensor: TensorInfo | undefined, rank: number): tensor is TensorInfo =>
  tensor?.dtype === 'float32' && tensor.shape.length === rank && hasCells(tensor.shape);

const dense = <Values = Float32Array>(storage: Storage, tensor: TensorInfo) =>
  ({ data: storage.view(tensor) as Values, shape: tensor.shape, layout: 'NHWC' }) as const;

/** The engine learns of a tensor only when it is returned, so after an error nobody else would free it. */
function filled(storage: Storage, outputs: TensorInfo[], fill: () => unknown) {
  try {
    fill();
    return outputs;
  } catch (error) {
    for (const output of outputs) storage.free(output);
    throw error;
  }
}

const forward =
  (method: 'maxPool' | 'avgPool', rank: number): Kernel =>
  ({ inputs: { x }, attrs, pool, storage, util }) => {
    if (!isOurs(x, rank)) return undefined;
    const { options, shape, pooledShape } = windowsOf(util, x.shape, attrs);
    if (!hasCells(shape)) return undefined;
    const y = storage.allocate(shape, 'float32');
    const [input, out] = [dense(storage, x), dense(storage, y)];
    return filled(storage, [y], () =>
      cellCount(pooledShape) === cellCount(shape)
        ? pool[method](input, { ...options, out })
        : copyRows(pool[method](input, options).data, out.data, shape),
    )[0];
  };

const backward =
  (method: 'maxPoolBackward' | 'avgPoolBackward', rank: number): Kernel =>
  ({ inputs: { input: x, dy }, attrs, pool, storage, util }) => {
    if (!isOurs(x, rank) || !isOurs(dy, rank)) return undefined;
    const { options, shape, pooledShape } = windowsOf(util, x.shape, attrs, dy.shape);
    const dx = storage.allocate(x.shape, 'float32');
    return filled(storage, [dx], () => {
      let { data } = dense(storage, dy);
      if (cellCount(pooledShape) !== data.length)
        data = copyRows(data, new Float32Array(cellCount(pooledShape)), shape);
      pool[method](dense(storage, x), { data, shape: pooledShape }, { ...options, out: dense(storage, dx) });
    })[0];
  };

/** Ours are h·W + w. Those of TensorFlow.js count channels too, and the batch if asked. */
function toFlatIndices(indices: Int32Array, [batch, height, width, channels]: number[], includeBatch: boolean) {
  const perItem = indices.length / batch;
  for (let item = 0, at = 0; item < batch; item++) {
    const first = includeBatch ? item * height * width * channels : 0;
    for (const end = at + perItem; at < end; )
      for (let channel = 0; channel < channels; channel++, at++)
        if (indices[at] >= 0) indices[at] = first + indices[at] * channels + channel;
  }
}

const maxPoolWithArgmax: Kernel = ({ inputs: { x }, attrs, pool, storage, util }) => {
  if (!isOurs(x, 4)) return undefined;
  const { options, shape, pooledShape } = windowsOf(util, x.shape, attrs);
  if (!hasCells(shape)) return undefined;
  const outputs = [storage.allocate(shape, 'float32'), storage.allocate(shape, 'int32')];
  const out = { values: dense(storage, outputs[0]), indices: dense<Int32Array>(storage, outputs[1]) };
  return filled(storage, outputs, () => {
    if (cellCount(pooledShape) === cellCount(shape)) pool.maxPoolWithIndices(dense(storage, x), { ...options, out });
    else {
      const { values, indices } = pool.maxPoolWithIndices(dense(storage, x), options);
      copyRows(values.data, out.values.data, shape);
      copyRows(indices.data, out.indices.data, shape);
    }
    toFlatIndices(out.indices.data, x.shape, Boolean(attrs?.includeBatchInIndex));
  });
};

export const KERNELS: Record<string, Kernel> = {
  MaxPool: forward('maxPool', 4),
  AvgPool: forward('avgPool', 4),
  MaxPool3D: forward('maxPool', 5),
  AvgPool3D: forward('avgPool', 5),
  MaxPoolGrad: backward('maxPoolBackward', 4),
  AvgPoolGrad: backward('avgPoolBackward', 4),
  MaxPool3DGrad: backward('maxPoolBackward', 5),
  AvgPool3DGrad: backward('avgPoolBackward', 5),
  MaxPoolWithArgmax: maxPoolWithArgmax,
};
