// TensorFlow.js with both backends that the plug-in serves.
import '@tensorflow/tfjs-backend-cpu';
import '@tensorflow/tfjs-backend-wasm';
import assert from 'node:assert/strict';
import core from '@tensorflow/tfjs-core';
import layers from '@tensorflow/tfjs-layers';
import { registerPoolingKernels } from 'wasm-pooling/tfjs';

// Importing the layers also registers the gradients.
export const tf = { ...core, ...layers };

// Silences the advice to install the native backend.
tf.enableProdMode();

export const BACKENDS = ['wasm', 'cpu'];

export async function useBackend(name) {
  assert.ok(await tf.setBackend(name), `the ${name} backend did not start`);
}

/** Runs `action` with the plug-in registered, and frees its tensors. */
export function withPlugin(pool, action) {
  const restore = registerPoolingKernels(tf, pool);
  try {
    return tf.tidy(action);
  } finally {
    restore();
  }
}
