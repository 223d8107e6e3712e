// TensorFlow.js with this package's kernels.
import { Pooling } from 'wasm-pooling';
import { registerPoolingKernels } from 'wasm-pooling/tfjs';
import { loadTfjs } from './load-tfjs';
import { runtimeOf } from './tfjs';

export async function start(threads: number) {
  const tf = await loadTfjs(threads);
  registerPoolingKernels(tf, await Pooling.create({ threads }));
  return runtimeOf(tf);
}
