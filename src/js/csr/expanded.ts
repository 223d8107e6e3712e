// CSR tensors as the dense kernels have them: inputs are expanded a tile at a time, and the result is compressed so.

import { Slot } from '#glue/enums';
import type { Target } from '../api/target.js';
import type { Operand } from '../args/operand.js';
import type { Kernels, Operation } from '../runtime/instance.js';
import { setInputs } from './inputs.js';
import { checkExpandable } from './strategy.js';

/** Wasm memory never shrinks, so only this much of it goes to an input, and to the entries of a result. */
const MOST_BYTES = { input: 2 ** 27, result: 24 * 2 ** 20 };

/** Under a cap, each gets an eighth of what is free, since the tiles cannot do without their share. */
const affordable = ({ maxBytes, residentBytes }: Kernels, bytes: number): number =>
  Math.min(bytes, (maxBytes - residentBytes) / 8);

export function setDenseInputs(kernels: Kernels, inputs: readonly (Operand | undefined)[]): void {
  for (const input of inputs) if (input?.csr) checkExpandable('a CSR tensor', input);
  setInputs(kernels, inputs, affordable(kernels, MOST_BYTES.input));
}

/** Runs the dense kernels for a result that may be CSR. */
export function runCompressing(kernels: Kernels, target: Target | undefined, operation: Operation): void {
  const collector = target?.collector;
  if (collector) {
    checkExpandable('the output', target.frame);
    const { type, width } = collector;
    const entries = Math.min(target.cells, affordable(kernels, MOST_BYTES.result) / (4 + type.bytes));
    kernels.holdsCsr = true;
    kernels.run((engine) => engine.compressResult(type.code, width, entries));
  }
  kernels.run(operation);
  collector?.takeLast(kernels.heap, kernels.engine.sparseArrays(Slot.Result));
}
