// CSR tensors as the dense kernels take them: expanded a tile at a time.

import type { Operand } from '../args/operand.js';
import type { Heap } from '../runtime/heap.js';
import type { Hosted } from '../runtime/host.js';
import type { Csr } from './arrays.js';
import { checkExpandable } from './strategy.js';

/** CSR arrays are read after wasm memory may have grown, which would detach views of it. */
export function outsideHeap(heap: Heap, csr: Csr): Csr {
  if (![csr.data, csr.indices, csr.indptr].some((array) => heap.holds(array))) return csr;
  return { ...csr, data: csr.data.slice(), indices: csr.indices.slice(), indptr: csr.indptr.slice() };
}

/** An input of either kind, for the dense kernels. */
export function asDenseInput(heap: Heap, input: Operand): Hosted {
  if (!input.csr) return input;
  checkExpandable('a CSR tensor', input);
  return { type: input.type, csr: outsideHeap(heap, input.csr) };
}
