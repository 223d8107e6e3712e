// Hands a call's inputs to the engine, whatever their kind.

import type { Operand } from '../args/operand.js';
import type { Kernels } from '../runtime/instance.js';
import { canonical, checkEnds, type GivenCsr } from './arrays.js';
import type { Csr } from './entries.js';
import { mostStretches, writeArrays } from './transfer.js';

/** Copies a tensor into wasm memory, where it is checked. JavaScript reads it only to sort it, or to name a fault. */
function upload(kernels: Kernels, slot: number, given: GivenCsr, withValues: boolean): void {
  const { type } = given;
  const isAccepted = (csr: Csr) => {
    const { data, width } = csr;
    kernels.run((engine) => engine.newSparse(slot, type.code, width, mostStretches(csr), data.length, withValues));
    kernels.setCsrValues(slot, type, data);
    return writeArrays(kernels.heap, kernels.engine.sparseArrays(slot), type, csr, withValues, (start, end) =>
      kernels.engine.isCanonical(slot, start, end),
    );
  };
  checkEnds(given);
  kernels.holdsCsr = true;
  if (!isAccepted(given.unchecked) && !isAccepted(canonical(given)))
    throw new TypeError(`the arrays of ${given.name} changed during the call`);
}

/**
 * Sets each input in the slot of its number. CSR of over `mostBytes` stays in JavaScript, which expands it.
 * Unless `withValues`, the kernels fetch those of CSR as they go.
 */
export function setInputs(
  kernels: Kernels,
  inputs: readonly (Operand | undefined)[],
  mostBytes: number,
  withValues = true,
): void {
  for (let slot = 0; slot < inputs.length; slot++) {
    const input = inputs[slot];
    if (input?.csr) {
      const { type, unchecked } = input.csr;
      if (unchecked.data.length * (4 + type.bytes) + 8 * mostStretches(unchecked) <= mostBytes)
        upload(kernels, slot, input.csr, withValues);
      else kernels.setTensor(slot, { type, entries: canonical(input.csr) });
    } else if (input) kernels.setTensor(slot, input);
  }
}
