// Runs a call on the kernels that follow a CSR tensor's entries, where that is the better way.
// Each function says whether it did. The engine already has the call's windows and reduction.

import { Measure, Slot } from '#glue/enums';
import type { Target } from '../api/target.js';
import type { TypedArray } from '../api/types.js';
import { plainCells } from '../args/cells.js';
import type { Operand } from '../args/operand.js';
import type { Reduction } from '../args/options.js';
import { product } from '../args/shape.js';
import type { Windows } from '../args/windows.js';
import type { Heap } from '../runtime/heap.js';
import type { Engine, Kernels, Operation } from '../runtime/instance.js';
import { compress } from './cells.js';
import {
  countEmptyWindows,
  findEmptyOutputs,
  listEmptyWindows,
  outputsToSearch,
  valueOfEmpty,
} from './empty-windows.js';
import { setInputs } from './inputs.js';
import { backwardFollowsEntries, forwardFollowsEntries, isExpandable, transposeFollowsEntries } from './strategy.js';
import { arraysAt, scatterArrays } from './transfer.js';

/** Runs an operation whose result comes as entries. If the target is dense, returns its cells. */
function run(
  kernels: Kernels,
  inputs: readonly (Operand | undefined)[],
  target: Target,
  operation: Operation,
  withValues = true,
): TypedArray | undefined {
  const { heap } = kernels;
  const { collector, type, frame } = target;
  let cells: TypedArray | undefined;
  // `out` is cleared only when the first entries come, since nothing can fail after that.
  const take = (_: Heap, address: number) => {
    cells ??= target.zeros();
    scatterArrays(arraysAt(heap, address, type), product(frame.shape, 1), cells);
  };
  try {
    setInputs(kernels, inputs, Infinity, withValues);
    target.open();
    kernels.setTensor(Slot.Result, { type, collector: { take } });
    kernels.run(operation);
    const address = kernels.engine.sparseArrays(Slot.Result);
    if (collector) collector.takeLast(heap, address);
    else take(heap, address);
    return cells;
  } catch (error) {
    target.discard();
    throw error;
  } finally {
    kernels.endCall();
  }
}

/** The kernels take only CSR. Compressing pays if a tensor is tiny beside the others, as dy is after global pooling. */
function asCsr(tensor: Operand): Operand {
  if (tensor.csr) return tensor;
  const { type, shape, block } = tensor;
  const cells = block?.view('a tensor of this call') ?? plainCells(tensor);
  if (cells.length === 0) throw new TypeError('a buffer was detached while the arguments were read');
  const unchecked = compress(cells, type, shape[0], product(shape, 1));
  return { ...tensor, data: unchecked.data, csr: { name: '', fields: unchecked, type, rows: shape[0], unchecked } };
}

const pool =
  ({ input, output }: Windows, { type, isSparse }: Target, hasIndices = false) =>
  (engine: Engine) =>
    engine.sparsePool(type.code, Math.max(input.shape[0], output.shape[0]), hasIndices, !isSparse);

export function followForward(
  kernels: Kernels,
  windows: Windows,
  reduction: Reduction,
  x: Operand,
  y: Target,
): boolean {
  if (!x.csr && !y.isSparse) return false;
  const [{ engine }, value] = [kernels, valueOfEmpty(reduction, y.type)];
  const follows = (filled: number) => forwardFollowsEntries(engine, windows, reduction, x, y, filled);
  const [{ shape }, fillsEmpty] = [y.frame, value !== 0 && engine.measureWindows(Measure.AxesWithEmptyWindows) > 0];
  // Even the search for windows with no cell may cost more than expanding, so it is weighed before they are counted.
  if (!follows(fillsEmpty ? outputsToSearch(windows) || 1 : 0)) return false;
  const emptyOn = fillsEmpty ? findEmptyOutputs(engine, windows) : undefined;
  if (emptyOn && !follows(countEmptyWindows(emptyOn, shape))) return false;
  const [rows, columns] = emptyOn ? listEmptyWindows(emptyOn, shape) : [];
  const cells = run(kernels, [asCsr(x)], y, pool(windows, y), false);
  if (!rows?.length) return true;
  const width = product(shape, 1);
  if (cells) for (let i = 0; i < rows.length; i++) cells[rows[i] * width + columns[i]] = value;
  else y.collector?.insert(rows, columns, value);
  return true;
}

export function followBackward(
  kernels: Kernels,
  windows: Windows,
  reduction: Reduction,
  { x, indices, dy }: { readonly x: Operand | undefined; readonly indices: Operand | undefined; readonly dy: Operand },
  dx: Target,
): boolean {
  if (!dy.csr && !dx.isSparse) return false;
  const search = x && { x, isResident: kernels.heap.holds(x.data) };
  // If dx is too large for the dense kernels, only the zeros of a dense dy can make the call affordable.
  const entries = isExpandable(dx.frame) ? dy : asCsr(dy);
  if (!backwardFollowsEntries(kernels.engine, windows, reduction, search, entries, dx)) return false;
  run(kernels, [indices ?? x, asCsr(entries)], dx, pool(windows, dx, indices !== undefined));
  return true;
}

export function followSwap(
  kernels: Kernels,
  swap: readonly [number, number, number, number],
  x: Operand,
  y: Target,
): boolean {
  if (!x.csr || !transposeFollowsEntries(x, y)) return false;
  run(kernels, [x], y, (engine) => engine.sparseSwapAxes(...swap, y.frame.shape[0]));
  return true;
}
