// Chooses between the kernels that follow a CSR tensor's entries and those that expand it a tile at a time.
//
// Costs are rough nanoseconds on one thread. They ignore the thread count, because the two kinds of kernel round
// differently, and results must have the same bits for any number of threads.
import { Kind } from '#glue/enums';
import { show } from '../args/errors.js';
import type { Operand } from '../args/operand.js';
import type { Reduction } from '../args/options.js';
import { type Frame, product } from '../args/shape.js';
import type { Axis, Windows } from '../args/windows.js';

const COST = {
  /** Copying an entry into wasm and working out where it goes. */
  entry: 7,
  /** Sorting and merging one contribution to one result. */
  contribution: 7,
  /** Moving an entry to a place that may be anywhere in the result. */
  move: 35,
  /** Looking at one tap in search of a winner. */
  tap: { resident: 4, plain: 10, csr: 25 },
  /** Staging and pooling one cell. */
  cell: 0.25,
  /** Looking for the winner among cells, for each one. */
  winnerCell: 0.6,
  /** Writing one cell of a dense result, and searching one for a CSR result. */
  result: { dense: 0.2, csr: 2 },
};

/** The most results that the sparse kernels let one entry have a part in. */
const MAX_FAN_OUT = 2 ** 20;

/** Expanding more cells than this would take minutes. */
const MAX_EXPANDED_CELLS = 2 ** 34;

export function checkExpandable(name: string, { shape }: Frame): void {
  if (product(shape) > MAX_EXPANDED_CELLS)
    throw new RangeError(
      `${name} is too large: this call visits each cell of its shape ${show(shape)}, and the limit for that is ${MAX_EXPANDED_CELLS} cells`,
    );
}

/** About the cells of a window. */
const tapsOn = ({ size, outputs, kernel, dilation }: Axis): number =>
  kernel ? Math.min(kernel, Math.ceil(size / dilation)) : Math.ceil(size / outputs) + 1;

/** At least the windows that hold any one cell. */
const mostCoverOn = ({ size, outputs, kernel, stride, dilation }: Axis): number =>
  Math.min(outputs, kernel ? Math.ceil(kernel / (dilation > 1 ? 1 : stride)) : Math.ceil(outputs / size) + 1);

function mayHaveEmptyWindow({ size, outputs, kernel, stride, dilation, padStart }: Axis): boolean {
  if (kernel === 0) return false;
  const skipsInput = kernel > 1 && dilation > size && padStart > 0;
  return skipsInput || padStart > (kernel - 1) * dilation || (outputs - 1) * stride - padStart >= size;
}

const resultCost = ({ shape }: Frame, isSparse: boolean): number =>
  product(shape) * COST.result[isSparse ? 'csr' : 'dense'];

export function forwardFollowsEntries(
  entries: number,
  { input, output, axes }: Windows,
  reduction: Reduction,
  isSparse: boolean,
): boolean {
  // The maximum of no cell is -Infinity, which no entry would lead to.
  if (reduction.kind === Kind.Max && !reduction.relu && axes.some(mayHaveEmptyWindow)) return false;
  const mostCover = product(axes.map(mostCoverOn));
  if (mostCover > MAX_FAN_OUT) return false;
  const meanCover = product(axes.map((axis) => (tapsOn(axis) * axis.outputs) / axis.size));
  const perEntry = COST.entry + mostCover + meanCover * COST.contribution;
  return entries * perEntry < product(input.shape) * COST.cell + resultCost(output, isSparse);
}

/** `search` is where the winners of max pooling must be looked for, if anywhere. */
export function backwardFollowsEntries(
  entries: number,
  { input, axes }: Windows,
  { kind }: Reduction,
  search: { x: Operand; isResident: boolean } | undefined,
  isSparse: boolean,
): boolean {
  if (kind === Kind.Norm) return false;
  const [taps, cells] = [product(axes.map(tapsOn)), product(input.shape)];
  if (kind === Kind.Average && taps > MAX_FAN_OUT) return false;
  let perEntry = COST.entry + (kind === Kind.Average ? taps * (1 + COST.contribution) : COST.move);
  if (search?.x.csr) perEntry += (3 + (taps * search.x.csr.data.length) / cells) * COST.tap.csr;
  else if (search) perEntry += taps * COST.tap[search.isResident ? 'resident' : 'plain'];
  return entries * perEntry < cells * (search ? COST.winnerCell : COST.cell) + resultCost(input, isSparse);
}

export const transposeFollowsEntries = (entries: number, result: Frame, isSparse: boolean): boolean =>
  isSparse || entries * (COST.entry + COST.move) < product(result.shape) * (COST.cell + COST.result.dense);
