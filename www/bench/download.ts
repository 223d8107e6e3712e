// The gzipped size of what a page fetches to pool with each library.
import { siteUrl } from './task';

const inFolder = (folder: string, ...names: string[]) => names.map((name) => `${folder}/${name}`);

/** With threads, which is each library's larger download. */
const FILES = [
  ['ours', inFolder('wasm-pooling', 'index.js', 'worker.js', 'threads.wasm')],
  [
    'tfjs',
    inFolder('peers', 'tf-core.es2017.min.js', 'tf-backend-wasm.es2017.min.js', 'tfjs-backend-wasm-threaded-simd.wasm'),
  ],
  ['onnx', inFolder('peers', 'ort.wasm.bundle.min.mjs', 'ort-wasm-simd-threaded.wasm')],
  ['opencv', inFolder('peers', 'opencv_js.js')],
] as const;

export interface Download {
  library: (typeof FILES)[number][0];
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
export async function measureDownloads(signal?: AbortSignal) {
  const downloads: Download[] = [];
  for (const [library, paths] of FILES) {
    const outcome = await gzippedBytes(paths, signal).then(
      (bytes) => ({ bytes }),
      (error: Error) => ({ error: error.message }),
    );
    signal?.throwIfAborted();
    downloads.push({ library, ...outcome });
  }
  return downloads;
}
