// `wasm-pooling/tfjs`: gives TensorFlow.js this package's pooling kernels. TensorFlow.js is passed in, never imported.
import type * as core from '@tensorflow/tfjs-core';
import { wrongKind } from './args/errors.js';
import type { Pooling } from './index.js';
import { BACKENDS } from './tfjs/backends.js';
import { KERNELS } from './tfjs/kernels.js';
import { stockTest } from './tfjs/stock.js';

/**
 * What the plug-in needs of `@tensorflow/tfjs` or `@tensorflow/tfjs-core`. It names none of their types, so that these
 * declarations hold whichever of the two is installed.
 */
export interface TensorFlow {
  backend_util: object;
  getKernel(kernelName: string, backendName: string): unknown;
  registerKernel(config: never): void;
  unregisterKernel(kernelName: string, backendName: string): void;
}

/**
 * Replaces the pooling kernels of TensorFlow.js's wasm and cpu backends, whichever have been imported.
 * Output shapes and the argmax convention stay those of TensorFlow.js, and a call for which its own kernel is right
 * and faster is left to that.
 *
 * @returns A function that restores the kernels. Call it before disposing of the pool.
 */
export function registerPoolingKernels(tf: TensorFlow, pool: Pooling): () => void {
  if (typeof tf?.getKernel !== 'function')
    throw wrongKind('tf', tf, "the module of TensorFlow.js, as from `import * as tf from '@tensorflow/tfjs'`");
  if (typeof pool?.maxPool !== 'function') throw wrongKind('pool', pool, 'a pool, as from `await Pooling.create()`');

  const { backend_util, getKernel, registerKernel, unregisterKernel } = tf as typeof core;

  // Registering over a kernel would print a warning.
  function swap(config: core.KernelConfig) {
    unregisterKernel(config.kernelName, config.backendName);
    registerKernel(config);
  }

  let isRestored = false;
  const swaps = Object.entries(BACKENDS).flatMap(([backendName, storageOf]) =>
    Object.entries(KERNELS).flatMap(([kernelName, kernel]) => {
      const original = getKernel(kernelName, backendName);
      if (!original) return [];
      const suitsStock = stockTest(backendName, kernelName);
      const kernelFunc: core.KernelFunc = (call) => {
        if (isRestored || suitsStock(call)) return original.kernelFunc(call);
        const { inputs, attrs, backend } = call;
        return (
          kernel({ inputs, attrs, pool, storage: storageOf(backend), util: backend_util }) ?? original.kernelFunc(call)
        );
      };
      // The original's set-up stays, so that it works even if its backend starts only later.
      return [{ original, replacement: { ...original, kernelFunc } }];
    }),
  );
  if (swaps.length === 0)
    throw new RangeError(
      'tf has neither the wasm nor the cpu backend: import one before calling registerPoolingKernels',
    );
  for (const { replacement } of swaps) swap(replacement);

  return () => {
    isRestored = true;
    // A kernel that was registered on top of ours stays. Should it call or restore ours, ours passes the call on.
    for (const { original, replacement } of swaps)
      if (getKernel(original.kernelName, original.backendName) === replacement) swap(original);
  };
}
