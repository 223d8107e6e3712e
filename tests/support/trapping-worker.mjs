// A worker script whose kernels really trap, while the caller's are sound.
import binaryen from 'binaryen';
import { INSTALLED } from './installed.mjs';

/** Writes the script into the project, and returns the script's name. */
export function writeTrappingWorker(project) {
  const module = binaryen.readBinary(project.read(`${INSTALLED}/dist/threads.wasm`));
  const features = ['Atomics', 'BulkMemory', 'BulkMemoryOpt', 'Multivalue', 'ReferenceTypes', 'SIMD128'];
  module.setFeatures(features.reduce((all, name) => all | binaryen.Features[name], 0));
  for (let i = 0; i < module.getNumFunctions(); i++) {
    const func = module.getFunctionByIndex(i);
    const { body } = binaryen.getFunctionInfo(func);
    // Only kernels have floats in lanes, so the worker starts as usual and traps in its first task.
    if (body && binaryen.emitText(body).includes('f32x4.')) binaryen.Function.setBody(func, module.unreachable());
  }
  project.write(
    'trapping-worker.js',
    `import './${INSTALLED}/dist/worker.js';
     const patched = new WebAssembly.Module(new Uint8Array([${module.emitBinary()}]));
     WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
       construct: (Instance, [, imports]) => new Instance(patched, imports),
     });`,
  );
  return 'trapping-worker.js';
}
