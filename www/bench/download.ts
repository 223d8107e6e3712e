// The gzipped size of what a page fetches to pool with each library.
import { siteUrl } from './task';

/** With threads, which is each library's larger download. */
const FILES = {
  ours: ['index.js', 'worker.js', 'threads.wasm'].map((name) => `wasm-pooling/${name}`),
  tfjs: ['tf-core.es2017.min.js', 'tf-backend-wasm.es2017.min.js', 'tfjs-backend-wasm-threaded-simd.wasm'].map(
    (name) => `peers/${name}`,
  ),
  onnx: ['ort.wasm.bundle.min.mjs', 'ort-wasm-simd-threaded.wasm'].map((name) => `peers/${name}`),
};

async function gzippedBytes(paths: string[]) {
  let total = 0;
  for (const path of paths) {
    const { ok, status, body } = await fetch(siteUrl(path));
    if (!ok || !body) throw new Error(`${path} could not be fetched: status ${status}`);
    total += (await new Response(body.pipeThrough(new CompressionStream('gzip'))).blob()).size;
  }
  return total;
}

export const measureDownloads = async () => ({
  ours: await gzippedBytes(FILES.ours),
  tfjs: await gzippedBytes(FILES.tfjs),
  onnx: await gzippedBytes(FILES.onnx),
});

export type Downloads = Awaited<ReturnType<typeof measureDownloads>>;
