// Starts TensorFlow.js on its wasm backend, from the files that its makers publish.
import type * as wasm from '@tensorflow/tfjs-backend-wasm';
import type * as core from '@tensorflow/tfjs-core';
import type * as layers from '@tensorflow/tfjs-layers';
import { siteUrl } from '../task';

export type Tf = typeof core & typeof layers & { wasm: typeof wasm };

export async function loadTfjs(threads: number) {
  // These scripts export nothing: each adds to the global `tf`.
  for (const name of ['core', 'layers', 'backend-cpu', 'backend-wasm'])
    await import(siteUrl(`peers/tf-${name}.es2017.min.js`));
  const { tf } = globalThis as unknown as { tf: Tf };
  tf.enableProdMode();
  tf.wasm.setWasmPaths(siteUrl('peers/'));
  tf.wasm.setThreadsCount(threads);
  // One thread gets the build without atomics, as on any page that is not isolated.
  if (threads === 1) tf.env().set('WASM_HAS_MULTITHREAD_SUPPORT', false);
  if (!(await tf.setBackend('wasm'))) throw new Error('the wasm backend of TensorFlow.js did not start');
  return tf;
}
