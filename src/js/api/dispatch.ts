// Runs checked calls on the dense or the sparse kernels.

import { Slot } from '#glue/enums';
import type { Operand } from '../args/operand.js';
import type { Reduction } from '../args/options.js';
import { innerOf, outerOf, planeCells, product } from '../args/shape.js';
import type { Windows } from '../args/windows.js';
import { canonical } from '../csr/arrays.js';
import { runCompressing, setDenseInputs } from '../csr/expanded.js';
import { followBackward, followForward, followSwap } from '../csr/follow.js';
import type { Kernels, Operation } from '../runtime/instance.js';
import type { Target } from './target.js';

/** `[batch, rows, columns, inner]`, of which the middle two change places. */
export type Swap = readonly [number, number, number, number];

/** Inputs take the slots from `Slot.X` on, and targets those from `firstTarget` on. */
export function runDense(
  kernels: Kernels,
  inputs: readonly (Operand | undefined)[],
  targets: readonly Target[],
  operation: Operation,
  firstTarget: Slot = Slot.Result,
): void {
  try {
    setDenseInputs(kernels, inputs);
    for (let i = 0; i < targets.length; i++) kernels.setTensor(firstTarget + i, targets[i].open());
    runCompressing(kernels, targets[0], operation);
  } catch (error) {
    for (const target of targets) target.discard();
    throw error;
  } finally {
    kernels.endCall();
  }
}

export function forward(kernels: Kernels, windows: Windows, reduction: Reduction, x: Operand, y: Target): void {
  if (y.cells === 0) return;
  kernels.setWindows(windows, reduction);
  if (!followForward(kernels, windows, reduction, x, y)) runDense(kernels, [x], [y], (engine) => engine.poolForward());
}

export function averageByAlpha(kernels: Kernels, windows: Windows, reduction: Reduction, x: Operand, y: Target): void {
  if (y.cells === 0) return;
  kernels.setWindows(windows, reduction);
  runDense(kernels, [x], [y], (engine) => engine.averageByAlpha());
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
  if (followBackward(kernels, windows, reduction, { x, indices, dy }, dx)) return;
  if (indices) scatter(kernels, dy, indices, dx, true);
  else runDense(kernels, [x, dy], [dx], (engine) => engine.poolBackward());
}

/** Values that meet add up if `adds`. Otherwise the later stays. */
export function scatter(kernels: Kernels, values: Operand, indices: Operand, target: Target, adds: boolean): void {
  if (target.cells === 0) return;
  kernels.enter();
  runDense(kernels, [indices, values], [target], (engine) =>
    engine.scatter(outerOf(values), planeCells(values), planeCells(target.frame), innerOf(values), adds),
  );
}

export function swapAxes(kernels: Kernels, swap: Swap, x: Operand, y: Target): void {
  if (y.cells === 0) return;
  kernels.enter();
  if (!followSwap(kernels, swap, x, y)) runDense(kernels, [x], [y], (engine) => engine.swapAxes(...swap));
}

export function countNonZeros(kernels: Kernels, x: Operand): number {
  // Duplicates have been added up, so the entries of a CSR tensor count as cells do.
  const entries = x.csr && canonical(x.csr).data;
  const cells = entries?.length ?? product(x.shape);
  kernels.enter();
  if (cells === 0) return 0;
  const counted = entries ? { ...x, data: entries, csr: undefined, block: undefined } : x;
  runDense(kernels, [counted], [], (engine) => engine.countCells(cells));
  return kernels.engine.lastCount();
}
