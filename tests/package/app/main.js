import { Pooling } from 'wasm-pooling';
import { AsyncPooling } from 'wasm-pooling/async';
import { probe } from './probe.js';
import { probeAsync } from './probe-async.js';

const worker = new Worker(new URL('./own-worker.js', import.meta.url), { type: 'module' });
const inWorker = new Promise((resolve) => {
  worker.onmessage = ({ data }) => resolve(data);
  worker.onerror = ({ message }) => resolve({ error: `the worker failed: ${message}` });
});
globalThis.outcome = Promise.all([probe(Pooling), inWorker, probeAsync(AsyncPooling)]);
