// TensorFlow.js on its wasm backend (XNNPACK). Kernels are run directly, which spares it the checks of `tf.maxPool`.
import type { NamedAttrMap, Tensor } from '@tensorflow/tfjs-core';
import { denseInput, outputGradient, plainInputSource } from '../inputs';
import { sampleOf } from '../sample';
import { inLayout, type LayerTask, type Mode, type Prepared, type Runtime } from '../task';
import { loadTfjs, type Tf } from './load-tfjs';
import { trainer } from './network.mjs';

/** It has no 1-D pooling, so a signal is an image of one row. */
function kernelCall({ problem: { shape, op, kernel, stride, padding } }: LayerTask) {
  const isSignal = shape.length === 3;
  const sizes = inLayout(isSignal ? [shape[0], shape[1], 1, shape[2]] : shape, 'NHWC');
  const name = `${op === 'max' ? 'MaxPool' : 'AvgPool'}${shape.length === 5 ? '3D' : ''}`;
  const attrs: NamedAttrMap = isSignal
    ? { filterSize: [1, kernel], strides: [1, stride], pad: 'valid' }
    : { filterSize: kernel, strides: stride, pad: padding, dataFormat: 'NDHWC' };
  return { name, attrs, sizes };
}

function prepareResident(tf: Tf, task: LayerTask): Prepared {
  const { name, attrs, sizes } = kernelCall(task);
  const x = tf.tensor(denseInput(task).data as Float32Array, sizes);
  const gradient = task.mode === 'backward' && outputGradient(task);
  const dy = gradient && tf.tensor(gradient.data as Float32Array, gradient.shape);
  const [kernel, inputs] = dy ? [`${name}Grad`, { input: x, dy } as const] : [name, { x } as const];
  const run = () => tf.engine().runKernel<Tensor>(kernel, inputs as Record<string, Tensor>, attrs);
  return {
    call: () => run().dispose(),
    sample: () => tf.tidy(() => sampleOf(task, run().dataSync())),
    dispose: () => tf.dispose(inputs as Record<string, Tensor>),
  };
}

function preparePlain(tf: Tf, task: LayerTask): Prepared {
  const { name, attrs, sizes } = kernelCall(task);
  const input = plainInputSource(task);
  const call = () => {
    const x = tf.tensor(input() as Float32Array, sizes);
    const y = tf.engine().runKernel<Tensor>(name, { x }, attrs);
    const values = y.dataSync();
    x.dispose();
    y.dispose();
    return values;
  };
  return { call, sample: () => sampleOf(task, call()) };
}

function prepareTraining(tf: Tf, { problem }: LayerTask): Prepared {
  const { step, dispose } = trainer(tf, inLayout(problem.shape, 'NHWC'));
  return { call: step, dispose };
}

const PREPARERS: Partial<Record<Mode, typeof preparePlain>> = {
  resident: prepareResident,
  backward: prepareResident,
  train: prepareTraining,
};

export const runtimeOf = (tf: Tf): Runtime => ({
  threads: tf.wasm.getThreadsCount(),
  version: tf.version_core,
  async prepare(task: LayerTask) {
    // The tasks of one group share a backend, so this holds until the task is done.
    await tf.setBackend(task.backend ?? 'wasm');
    return (PREPARERS[task.mode] ?? preparePlain)(tf, task);
  },
});

export const start = async (threads: number) => runtimeOf(await loadTfjs(threads));
