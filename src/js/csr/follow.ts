// Runs a call on the kernels that follow a CSR tensor's entries, where that is the better way.
// Each function says whether it did. The engine already has the call's windows and reduction.

import { Kind } from '#glue/enums';
import type { Target } from '../api/target.js';
import { type CellType, FLOAT32, FLOAT64, INT32, newArray, newIndexArray } from '../args/dtype.js';
import { firstSpatial } from '../args/layout.js';
import type { Operand } from '../args/operand.js';
import type { Reduction } from '../args/options.js';
import { product } from '../args/shape.js';
import type { Windows } from '../args/windows.js';
import type { Engine, Kernels } from '../runtime/instance.js';
import type { Csr } from './arrays.js';
import { compress } from './cells.js';
import { outsideHeap } from './expanded.js';
import { backwardFollowsEntries, forwardFollowsEntries, transposeFollowsEntries } from './strategy.js';

/** Copies a CSR tensor into wasm memory, and returns the address and size of the copy. */
function upload(kernels: Kernels, slot: number, { data, indices, indptr }: Csr, type: CellType): [number, number] {
  const bytes = 12 * data.length + 4 * indptr.length;
  const [address, { heap, engine }] = [kernels.allocate(bytes), kernels];
  heap.view(FLOAT64, address, data.length).set(data);
  heap.view(INT32, address + 8 * data.length, data.length).set(indices);
  heap.view(INT32, address + 12 * data.length, indptr.length).set(indptr);
  engine.setSparse(slot, type === FLOAT32, address, indptr.length - 1, data.length);
  return [address, bytes];
}

function download({ heap, engine }: Kernels, type: CellType, rows: number, width: number): Csr {
  const view = (array: number, of: CellType, cells: number) => heap.view(of, engine.sparseResult(array), cells);
  const indptr = newIndexArray(rows + 1);
  indptr.set(view(0, INT32, rows + 1));
  const [indices, data] = [newIndexArray(indptr[rows]), newArray(type, indptr[rows])];
  indices.set(view(1, INT32, data.length));
  data.set(view(2, type === FLOAT32 ? type : FLOAT64, data.length));
  return { data, indices, indptr, width };
}

function run(
  kernels: Kernels,
  inputs: readonly (Operand | undefined)[],
  target: Target,
  operation: (engine: Engine) => void,
): true {
  const uploads: [number, number][] = [];
  try {
    // Every view is dealt with before the first upload can grow memory.
    const arrays = inputs.map((input, slot) =>
      input?.csr ? outsideHeap(kernels.heap, input.csr) : input && kernels.setTensor(slot, input),
    );
    for (const [slot, csr] of arrays.entries()) if (csr) uploads.push(upload(kernels, slot, csr, target.type));
    kernels.run(operation);
    const { shape } = target.frame;
    target.accept(download(kernels, target.type, shape[0], product(shape, 1)));
    return true;
  } finally {
    kernels.endCall();
    if (kernels.isUsable) kernels.engine.clearSparse();
    for (const [address, bytes] of uploads) kernels.release(address, bytes);
  }
}

/** These kernels take a row of the CSR arrays to be whole planes, and know neither min, missing cells nor rounding. */
const canFollow = ({ input }: Windows, { kind, keepsType, ignore, mask }: Reduction): boolean =>
  firstSpatial(input.layout) > 0 && kind !== Kind.Min && !keepsType && ignore === undefined && !mask;

export const followForward = (
  kernels: Kernels,
  windows: Windows,
  reduction: Reduction,
  x: Operand,
  y: Target,
): boolean =>
  x.csr !== undefined &&
  canFollow(windows, reduction) &&
  forwardFollowsEntries(x.csr.data.length, windows, reduction, y.isSparse) &&
  run(kernels, [x], y, (engine) => engine.sparseForward());

export function followBackward(
  kernels: Kernels,
  windows: Windows,
  reduction: Reduction,
  { x, indices, dy }: { readonly x: Operand | undefined; readonly indices: Operand | undefined; readonly dy: Operand },
  dx: Target,
): boolean {
  // A dense dy is worth compressing when it is tiny beside a sparse dx, as after global pooling.
  if ((!dy.csr && !dx.isSparse) || !canFollow(windows, reduction)) return false;
  const search = x && { x, isResident: kernels.heap.holds(x.data) };
  if (!backwardFollowsEntries((dy.csr ?? dy).data.length, windows, reduction, search, dx.isSparse)) return false;
  const csr = dy.csr ?? compress(dy.data, dy.type, dy.shape[0], product(dy.shape, 1));
  return run(kernels, [indices ?? x, { ...dy, csr }], dx, (engine) => engine.sparseBackward(indices !== undefined));
}

export const followSwap = (
  kernels: Kernels,
  swap: readonly [number, number, number, number],
  x: Operand,
  y: Target,
): boolean =>
  x.csr !== undefined &&
  transposeFollowsEntries(x.csr.data.length, y.frame, y.isSparse) &&
  run(kernels, [x], y, (engine) => engine.sparseSwapAxes(...swap, y.frame.shape[0]));
