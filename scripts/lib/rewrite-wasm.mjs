// Edits an optimised module as text. wasm-opt would undo some of the edits, so it must run before.
import { readFileSync, writeFileSync } from 'node:fs';
import binaryen from 'binaryen';
import { arrangeForCompression } from './arrange-wasm.mjs';
import { guardBulkMemory } from './bulk-memory.mjs';
import { isolateWaits } from './isolate-waits.mjs';
import { numberLocals } from './number-locals.mjs';
import { addStackProbe } from './stack-probe.mjs';

/** @typedef {ReturnType<typeof import('./glue.mjs').shortNames>} Names */

/** Also drops the exports that have no short name. @param {string} text @param {Names} names */
const rename = (text, { module, imports, exports }) =>
  text
    .replace(/^ \(import "[^"]*" "(\w+)"/gm, (_, long) => `(import "${module}" "${imports.get(long) ?? long}"`)
    .replace(/^ \(export "(\w+)"(.*)/gm, (_, long, rest) =>
      exports.has(long) ? `(export "${exports.get(long)}"${rest}` : '',
    );

/** @param {string} file @param {Names} names @param {{ hasThreads: boolean, keepsNames: boolean }} options */
export async function rewriteWasm(file, names, { hasThreads, keepsNames }) {
  const original = binaryen.readBinary(readFileSync(file));
  const printed = original.emitText();
  const text = addStackProbe(rename(keepsNames ? printed : arrangeForCompression(printed), names));
  const rewritten = binaryen.parseText(hasThreads ? guardBulkMemory(isolateWaits(text)) : text);
  rewritten.setFeatures(original.getFeatures());
  rewritten.runPasses(['remove-unused-module-elements']);
  binaryen.setDebugInfo(keepsNames);
  // As wasm-opt does when it writes: values stay on the stack where text needs a local.
  binaryen.setGenerateStackIR(true);
  binaryen.setOptimizeStackIR(true);
  writeFileSync(file, keepsNames ? rewritten.emitBinary() : await numberLocals(rewritten.emitBinary()));
  for (const module of [original, rewritten]) module.dispose();
}
