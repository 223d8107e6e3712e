// The gzipped size of what a page fetches to pool with each library.
import { type OnWaiting, patiently } from './patience';
import { LIBRARY_NAMES } from './sets.mjs';
import { siteUrl } from './task';

const inFolder = (folder: string, ...names: string[]) => names.map((name) => `${folder}/${name}`);

const ours = (...names: string[]) => inFolder('wasm-pooling', ...names);
const peer = (...names: string[]) => inFolder('peers', ...names);

/** With threads, which is each library's larger download. The last two entry points of ours come on top of the first. */
const FILES = {
  'wasm-pooling': ours('index.js', 'worker.js', 'threads.wasm'),
  'wasm-pooling/shrink': ours('shrink.js'),
  'wasm-pooling/async': ours('async.js', 'async-worker.js', 'worker.js', 'threads.wasm'),
  'wasm-pooling/compat': ours('compat.js'),
  'wasm-pooling/tfjs': ours('tfjs.js'),
  [LIBRARY_NAMES.pica]: peer('pica.min.mjs'),
  [LIBRARY_NAMES.tfjs]: peer(
    'tf-core.es2017.min.js',
    'tf-backend-wasm.es2017.min.js',
    'tfjs-backend-wasm-threaded-simd.wasm',
  ),
  [LIBRARY_NAMES.onnx]: peer('ort.wasm.bundle.min.mjs', 'ort-wasm-simd-threaded.wasm'),
  [LIBRARY_NAMES.opencv]: peer('opencv_js.js'),
};

export interface Download {
  /** Of an entry point of this package, or of another library. */
  name: string;
  bytes?: number;
  error?: string;
}

async function gzippedBytes(paths: string[], signal: AbortSignal | undefined) {
  let total = 0;
  for (const path of paths) {
    const { ok, status, body } = await fetch(siteUrl(path), { signal });
    if (!ok || !body) throw new Error(`${path} could not be fetched: status ${status}`);
    total += (await new Response(body.pipeThrough(new CompressionStream('gzip'), { signal })).blob()).size;
  }
  return total;
}

/** A library whose files cannot be fetched gets an error, and the others go on. */
export async function measureDownloads(signal?: AbortSignal, onWaiting?: OnWaiting) {
  const downloads: Download[] = [];
  for (const [name, paths] of Object.entries(FILES)) {
    const outcome = await patiently(name, gzippedBytes(paths, signal), onWaiting).then(
      (bytes) => ({ bytes }),
      (error: Error) => ({ error: error.message }),
    );
    signal?.throwIfAborted();
    downloads.push({ name, ...outcome });
  }
  return downloads;
}
