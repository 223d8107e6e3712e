// Chooses between the kernels that follow a CSR tensor's entries and those that expand it a tile at a time.
//
// Costs are rough nanoseconds on one thread. They ignore the thread count, because the two kinds of kernel round
// differently, and results must have the same bits for any number of threads.
import { Figure, Kind } from '#glue/enums';
import type { Target } from '../api/target.js';
import { MAX_INT, show } from '../args/errors.js';
import { firstSpatial } from '../args/layout.js';
import type { Operand } from '../args/operand.js';
import type { Reduction } from '../args/options.js';
import { type Frame, planeCells, product } from '../args/shape.js';
import type { Windows } from '../args/windows.js';
import type { Engine } from '../runtime/instance.js';

const COST = {
  /** Working out where an entry goes, by the pooled axes that its column has; and what a dilation adds on each. */
  entry: [2.5, 2.5, 7, 9],
  dilated: 35,
  /** Folding one entry into one result, and writing a result. */
  item: 2.4,
  result: 4.6,
  /** How many times as much a norm takes, and looking for missing cells. */
  norm: 1.5,
  ignoring: 1.4,
  /** Moving an entry to a place that may be anywhere in the result. */
  move: 35,
  /** Sorting an entry, or the result of a window with no cell, in among the others. */
  filled: 100,
  /** Looking for entries in one line of a window. */
  search: 46,
  /** Finding a window in a dense tensor, and looking at one of its taps. */
  window: 190,
  tap: { resident: 8, plain: 20 },
  /**
   * Expanding one float32 cell, and pooling it, pooling it among missing ones, looking for a winner or moving it; and
   * what each window that holds it adds, up to where scans take over.
   */
  cell: { pooled: 0.25, missing: 0.7, searched: 0.6, moved: 1.3, window: 0.015 },
  /** Searching one float32 cell for a CSR result, and writing one of a dense result. */
  resultCell: { csr: 0.45, dense: 0.4 },
};

/** Following is never chosen past this cost, and expanding more cells than this would take as long. */
const MOST_COST = 3e10;
const MOST_EXPANDED_CELLS = 2 ** 34;
/** The most windows wholly in the padding that are visited for a CSR result. */
const MOST_EMPTY_WINDOWS = 2 ** 28;
/** The most windows with no cell that are listed one by one. */
const MOST_FILLED_WINDOWS = 2 ** 24;

export const isExpandable = (frame: Frame): boolean =>
  product(frame.shape) <= MOST_EXPANDED_CELLS && (frame.layout !== 'HW' || planeCells(frame) <= MAX_INT);

export function checkExpandable(name: string, frame: Frame): void {
  if (!isExpandable(frame))
    throw new RangeError(
      `${name} is too large: this call visits each cell of its shape ${show(frame.shape)}, and the limit for that is ${MOST_EXPANDED_CELLS} cells, or ${MAX_INT} in a plane. docs/sparse.md lists the calls that follow the entries instead`,
    );
}

/** Whether following, at `cost`, beats expanding, at `cellCost` for each cell of the input. */
function isCheaper(cost: number, { input, output }: Omit<Windows, 'axes'>, cellCost: number, result: Target): boolean {
  const resultCost = result.cells * COST.resultCell[result.isSparse ? 'csr' : 'dense'];
  const expanding = ((product(input.shape) * cellCost + resultCost) * (2 + result.type.bytes)) / 6;
  return cost < (isExpandable(input) && isExpandable(output) ? expanding : MOST_COST);
}

/** What the band kernels cost for `entries` that each have at most `fan` of `cells` destinations, and `meanFan`. */
function bandCost(
  engine: Engine,
  { axes, input }: Windows,
  entries: number,
  fan: number,
  meanFan: number,
  cells: number,
): number {
  const inColumn = axes.length - +(firstSpatial(input.layout) === 0);
  const perEntry =
    COST.entry[inColumn] + engine.windowFigure(Figure.Dilated) * COST.dilated + ((fan + meanFan) / 2) * COST.item;
  return entries * perEntry + Math.min(entries * meanFan, cells) * COST.result;
}

/** About how many windows hold a cell. */
const overlapOf = (engine: Engine, { input }: Windows): number =>
  (engine.windowFigure(Figure.Taps) * engine.windowFigure(Figure.Reached)) / planeCells(input);

/** `filled` windows are visited for those with no cell that would not give 0. Any wholly in the padding are among them. */
export function forwardFollowsEntries(
  engine: Engine,
  windows: Windows,
  { kind, ignore, mask }: Reduction,
  x: Operand,
  y: Target,
  filled: number,
): boolean {
  const empty = y.cells * (1 - engine.windowFigure(Figure.Reached) / planeCells(y.frame));
  const [fan, overlap] = [engine.windowFigure(Figure.Cover), overlapOf(engine, windows)];
  let cost =
    bandCost(engine, windows, x.data.length, fan, overlap, y.cells) *
    (kind === Kind.Norm ? COST.norm : ignore === undefined ? 1 : COST.ignoring);
  if (filled > 0) {
    const visited = Math.max(filled, empty);
    cost += visited > MOST_FILLED_WINDOWS ? Infinity : (visited + x.data.length * overlap) * COST.filled;
  }
  const cellCost = COST.cell[ignore === undefined ? 'pooled' : 'missing'] + Math.min(overlap, 40) * COST.cell.window;
  if (!mask && isCheaper(cost, windows, cellCost, y)) return true;
  if (y.isSparse && empty > MOST_EMPTY_WINDOWS)
    throw new RangeError(
      `padding is too large for a sparse result: this call visits each window that lies wholly in it, and the limit for that is ${MOST_EMPTY_WINDOWS} windows`,
    );
  return false;
}

/** `search` has the x that the gradient depends on, if it does. */
export function backwardFollowsEntries(
  engine: Engine,
  windows: Windows,
  { kind, ignore, mask }: Reduction,
  search: { x: Operand; isResident: boolean } | undefined,
  dy: Operand,
  dx: Target,
): boolean {
  const [entries, taps] = [dy.data.length, engine.windowFigure(Figure.Taps)];
  const hasWinner = kind !== Kind.Average && kind !== Kind.Norm;
  if (mask && (search || !hasWinner)) return false;
  if (!search) {
    const cost = hasWinner ? entries * COST.move : bandCost(engine, windows, entries, taps, taps, dx.cells);
    return isCheaper(cost, windows, COST.cell.pooled, dx);
  }
  const { x, isResident } = search;
  if (!hasWinner && !x.csr) return false;
  let cost = entries * (COST.window + taps * COST.tap[isResident ? 'resident' : 'plain']);
  if (x.csr) {
    const [stored, lines] = [x.data.length, taps / engine.windowFigure(Figure.TapsInLine)];
    const searches = Math.min(
      entries * (4 + Math.min(lines, stored)),
      stored * (4 + engine.windowFigure(Figure.Cover)),
    );
    const pairs = (entries * taps * stored) / dx.cells;
    cost = (searches + pairs) * COST.search;
    // An absent cell has a share of an average, unless it is missing.
    if (kind === Kind.Average && ignore !== 0) cost += bandCost(engine, windows, entries, taps, taps, dx.cells);
  }
  return isCheaper(cost + entries * COST.move, windows, COST.cell.searched * (kind === Kind.Norm ? COST.norm : 1), dx);
}

export const transposeFollowsEntries = (x: Operand, y: Target): boolean =>
  isCheaper(x.data.length * COST.move, { input: y.frame, output: y.frame }, COST.cell.moved, y);
