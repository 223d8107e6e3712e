// Edits an optimised module as text. wasm-opt would undo some of the edits, so it must run before.
import { readFileSync, writeFileSync } from 'node:fs';
import binaryen from 'binaryen';
import { guardBulkMemory } from './bulk-memory.mjs';
import { numberLocals } from './compress/number-locals.mjs';
import { arrangeForCompression } from './compress/order-functions.mjs';
import { isolateWaits } from './isolate-waits.mjs';
import { addStackProbe } from './stack-probe.mjs';

/** @param {string} file @param {{ hasThreads: boolean, keepsNames: boolean }} options */
export async function rewriteWasm(file, { hasThreads, keepsNames }) {
  const original = binaryen.readBinary(readFileSync(file));
  const printed = original.emitText();
  const text = addStackProbe(keepsNames ? printed : arrangeForCompression(printed));
  const rewritten = binaryen.parseText(hasThreads ? guardBulkMemory(isolateWaits(text)) : text);
  rewritten.setFeatures(original.getFeatures());
  binaryen.setDebugInfo(keepsNames);
  // As wasm-opt does when it writes: values stay on the stack where text needs a local.
  binaryen.setGenerateStackIR(true);
  binaryen.setOptimizeStackIR(true);
  writeFileSync(file, keepsNames ? rewritten.emitBinary() : await numberLocals(rewritten.emitBinary()));
  for (const module of [original, rewritten]) module.dispose();
}
