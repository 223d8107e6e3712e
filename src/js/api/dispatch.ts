// Runs checked calls on the dense or the sparse kernels.

import type { Operand } from '../args/operand.js';
import type { Reduction } from '../args/options.js';
import { innerOf, outerOf, planeCells, product } from '../args/shape.js';
import type { Windows } from '../args/windows.js';
import type { Csr } from '../csr/arrays.js';
import { compress } from '../csr/cells.js';
import {
  backwardFollowsEntries,
  checkExpandable,
  forwardFollowsEntries,
  transposeFollowsEntries,
} from '../csr/strategy.js';
import type { Engine, Kernels } from '../runtime/instance.js';
import type { Target } from './target.js';

/** `[batch, rows, columns, inner]`, of which the middle two change places. */
export type Swap = readonly [number, number, number, number];

/** CSR arrays are read after wasm memory may have grown, which would detach views of it. */
function outsideHeap({ heap }: Kernels, csr: Csr): Csr {
  if (![csr.data, csr.indices, csr.indptr].some((array) => heap.holds(array))) return csr;
  return { ...csr, data: csr.data.slice(), indices: csr.indices.slice(), indptr: csr.indptr.slice() };
}

function runDense(
  kernels: Kernels,
  inputs: readonly (Operand | undefined)[],
  targets: readonly Target[],
  operation: (engine: Engine) => void,
): void {
  try {
    for (let slot = 0; slot < inputs.length; slot++) {
      const input = inputs[slot];
      if (input?.csr) checkExpandable('a CSR tensor', input);
      if (input)
        kernels.setTensor(slot, input.csr ? { type: input.type, csr: outsideHeap(kernels, input.csr) } : input);
    }
    for (let i = 0; i < targets.length; i++) {
      if (targets[i].isSparse) checkExpandable('the output', targets[i].frame);
      kernels.setTensor(2 + i, targets[i].open());
    }
    kernels.run(operation);
  } finally {
    kernels.endCall();
  }
}

function runSparse(
  kernels: Kernels,
  inputs: readonly (Operand | undefined)[],
  target: Target,
  operation: (engine: Engine) => void,
): void {
  try {
    // Every view is dealt with before the first upload can grow memory.
    const arrays = inputs.map((input, slot) =>
      input?.csr ? outsideHeap(kernels, input.csr) : input && kernels.setTensor(slot, input),
    );
    for (const [slot, csr] of arrays.entries()) if (csr) kernels.setSparse(slot, csr, target.type);
    kernels.run(operation);
    const { shape } = target.frame;
    target.accept(kernels.sparseResult(target.type, shape[0], product(shape, 1)));
  } finally {
    kernels.endCall();
  }
}

export function forward(kernels: Kernels, windows: Windows, reduction: Reduction, x: Operand, y: Target): void {
  if (y.cells === 0) return;
  kernels.setWindows(windows, reduction);
  if (x.csr && forwardFollowsEntries(x.csr.data.length, windows, reduction, y.isSparse))
    runSparse(kernels, [x], y, (engine) => engine.sparseForward());
  else runDense(kernels, [x], [y], (engine) => engine.forward());
}

export function forwardWithIndices(
  kernels: Kernels,
  windows: Windows,
  reduction: Reduction,
  x: Operand,
  targets: readonly Target[],
): void {
  if (targets[0].cells === 0) return;
  kernels.setWindows(windows, reduction);
  runDense(kernels, [x], targets, (engine) => engine.maxWithIndices());
}

/** What a gradient is computed from. An average needs neither `x` nor `indices`, and max one of them. */
export interface GradientInputs {
  readonly x: Operand | undefined;
  readonly indices: Operand | undefined;
  readonly dy: Operand;
}

export function backward(
  kernels: Kernels,
  windows: Windows,
  reduction: Reduction,
  { x, indices, dy }: GradientInputs,
  dx: Target,
): void {
  if (dx.cells === 0) return;
  kernels.setWindows(windows, reduction);
  const search = x && { x, isResident: kernels.heap.holds(x.data) };
  // A dense dy is worth compressing when it is tiny beside a sparse dx, as after global pooling.
  if (
    (dy.csr || dx.isSparse) &&
    backwardFollowsEntries((dy.csr ?? dy).data.length, windows, reduction, search, dx.isSparse)
  ) {
    const csr = dy.csr ?? compress(dy.data, dy.type, dy.shape[0], product(dy.shape, 1));
    runSparse(kernels, [indices ?? x, { ...dy, csr }], dx, (engine) => engine.sparseBackward(indices !== undefined));
  } else if (indices) scatter(kernels, dy, indices, dx, true);
  else runDense(kernels, [x, dy], [dx], (engine) => engine.backward());
}

/** Values that meet add up if `adds`. Otherwise the later stays. */
export function scatter(kernels: Kernels, values: Operand, indices: Operand, target: Target, adds: boolean): void {
  if (target.cells === 0) return;
  runDense(kernels, [indices, values], [target], (engine) =>
    engine.scatter(outerOf(values), planeCells(values), planeCells(target.frame), innerOf(values), adds),
  );
}

export function swapAxes(kernels: Kernels, swap: Swap, x: Operand, y: Target): void {
  if (y.cells === 0) return;
  if (x.csr && transposeFollowsEntries(x.csr.data.length, y.frame, y.isSparse))
    runSparse(kernels, [x], y, (engine) => engine.sparseSwapAxes(...swap, y.frame.shape[0]));
  else runDense(kernels, [x], [y], (engine) => engine.swapAxes(...swap));
}

export function countNonZeros(kernels: Kernels, x: Operand): number {
  // Duplicates have been added up, so the entries of a CSR tensor count as cells do.
  const { data } = x.csr ?? x;
  let count = 0;
  if (data.length > 0)
    runDense(kernels, [{ ...x, data, csr: undefined }], [], (engine) => {
      count = engine.countNonZeros(data.length);
    });
  return count;
}
