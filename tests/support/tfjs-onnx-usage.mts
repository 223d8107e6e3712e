// Never run: a user's program that must type-check against the built declarations.
import * as tf from '@tensorflow/tfjs-core';
import * as ort from 'onnxruntime-web';
import { Pooling } from 'wasm-pooling';
import { fromNd4j, fromOnnx } from 'wasm-pooling/compat';
import { registerPoolingKernels } from 'wasm-pooling/tfjs';

const pool = await Pooling.create();
export const restore: () => void = registerPoolingKernels(tf, pool);
// @ts-expect-error The pool must be awaited.
registerPoolingKernels(tf, Pooling.create());

const x = new ort.Tensor('float32', new Float32Array(4), [1, 1, 2, 2]);
const y = pool.maxPool(x, fromOnnx({ kernel_shape: [2, 2] }));
export const next: ort.TypedTensor<'float32'> = new ort.Tensor(y.data, y.shape);
pool.avgPool(x, { ...fromOnnx({ kernel_shape: [2n, 2n], count_include_pad: 1 }), sparse: true }).indptr;
// @ts-expect-error ONNX calls it `strides`.
fromOnnx({ kernel_shape: [2], stride: [2] });

const { options, layout } = fromNd4j('pnormpool2d', [2, 2, 2, 2, 0, 0, 1, 1, 0, 3]);
pool.lpPoolBackward({ data: x.data, shape: x.dims, layout }, y, options);
