// Edits an optimised module as text. wasm-opt would undo some of the edits, so it must run before.
import { readFileSync } from 'node:fs';
import binaryen from 'binaryen';
import { StepError } from '../toolchain/shell.mjs';
import { guardBulkMemory } from './bulk-memory.mjs';
import { numberLocals } from './compress/number-locals.mjs';
import { arrangeForCompression } from './compress/order-functions.mjs';
import { isolateWaits } from './isolate-waits.mjs';
import { addStackProbe } from './stack-probe.mjs';
import { countVectorSelects, textWithoutVectorSelects } from './vector-select.mjs';

/**
 * Returns the bytes of the edited module.
 * @param {string} file
 * @param {{ hasThreads?: boolean, probesStack?: boolean, compresses?: boolean, keepsNames?: boolean }} options
 */
export async function rewriteWasm(
  file,
  { hasThreads, probesStack = true, keepsNames = false, compresses = !keepsNames },
) {
  let text = textWithoutVectorSelects(file);
  if (compresses) text = arrangeForCompression(text);
  if (probesStack) text = addStackProbe(text);
  if (hasThreads) text = guardBulkMemory(isolateWaits(text));

  const [original, module] = [binaryen.readBinary(readFileSync(file)), binaryen.parseText(text)];
  module.setFeatures(original.getFeatures());
  binaryen.setDebugInfo(keepsNames);
  // As wasm-opt does when it writes: values stay on the stack where text needs a local.
  binaryen.setGenerateStackIR(true);
  binaryen.setOptimizeStackIR(true);
  const bytes = compresses ? await numberLocals(module.emitBinary()) : module.emitBinary();
  for (const each of [original, module]) each.dispose();
  if (countVectorSelects(bytes) > 0)
    throw new StepError('The build has a `select` of vectors, which old Safari gets wrong.');
  return Buffer.from(bytes);
}
