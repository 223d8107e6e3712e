// The files that the benchmark page loads beside its own scripts: the peers, and the loop that is "the limit".
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import binaryen from 'binaryen';
import { root } from '../toolchain/shell.mjs';

/** The peers run as their makers built them: bundling breaks the way that they start their threads. */
export const PEER_FILES = [
  '@opencvjs/web/lib/opencv_js.js',
  '@tensorflow/tfjs-core/dist/tf-core.es2017.min.js',
  '@tensorflow/tfjs-layers/dist/tf-layers.es2017.min.js',
  '@tensorflow/tfjs-backend-cpu/dist/tf-backend-cpu.es2017.min.js',
  '@tensorflow/tfjs-backend-wasm/dist/tf-backend-wasm.es2017.min.js',
  '@tensorflow/tfjs-backend-wasm/dist/tfjs-backend-wasm-simd.wasm',
  '@tensorflow/tfjs-backend-wasm/dist/tfjs-backend-wasm-threaded-simd.wasm',
  'pica/dist/pica.min.mjs',
  'onnxruntime-web/dist/ort.wasm.bundle.min.mjs',
  'onnxruntime-web/dist/ort-wasm-simd-threaded.wasm',
].map((path) => `node_modules/${path}`);

/** @param {string} path */
function assemble(path) {
  const module = binaryen.parseText(readFileSync(path, 'utf8'));
  module.setFeatures(binaryen.Features.SIMD128);
  if (!module.validate()) throw new Error(`${path} is not valid WebAssembly`);
  return module.emitBinary();
}

/** @param {string} siteFolder */
export async function writeBenchAssets(siteFolder) {
  const folder = join(siteFolder, 'peers');
  mkdirSync(folder, { recursive: true });
  for (const path of PEER_FILES) copyFileSync(join(root, path), join(folder, basename(path)));
  writeFileSync(join(folder, 'limit.wasm'), assemble(join(root, 'www', 'bench', 'libraries', 'limit.wat')));
}
