// Chooses between the kernels that follow a CSR tensor's entries and those that expand it a tile at a time.
//
// Costs are rough nanoseconds on one thread. They ignore the thread count, because the two kinds of kernel round
// differently, and results must have the same bits for any number of threads.
import { Kind, Measure } from '#glue/enums';
import type { Target } from '../api/target.js';
import { MAX_INT, show } from '../args/errors.js';
import { firstSpatial } from '../args/layout.js';
import type { Operand } from '../args/operand.js';
import type { Reduction } from '../args/options.js';
import { type Frame, planeCells, product } from '../args/shape.js';
import type { Windows } from '../args/windows.js';
import type { Engine } from '../runtime/instance.js';
import { canonical } from './arrays.js';

const COST = {
  /** Finding the destinations of an entry, by how many pooled axes its column has. */
  entry: [2.5, 2.5, 7, 9],
  /** What an axis adds to that if it has a dilation or edges, since vectors cannot find those. */
  irregularAxis: 35,
  /** Adding one entry to one result. */
  item: 2.4,
  /** Writing one result. */
  result: 4.6,
  /** Factors for a norm, and for looking out for missing cells. */
  norm: 1.5,
  ignoring: 1.4,
  /** Moving an entry to a position that may be anywhere in the result. */
  move: 35,
  /** Finding a window with no cell, or sorting one entry of a result that has such. */
  filled: 100,
  /** Looking for entries in one line of a window. */
  search: 46,
  /** Finding a window in a dense tensor, and looking at one of its taps. */
  window: 190,
  tap: { resident: 8, plain: 20 },
  /** Expanding one float32 cell, and then pooling it, doing so with `ignore`, finding a winner, or moving it. */
  cell: { pooled: 0.25, missing: 0.7, searched: 0.6, moved: 1.3 },
  /** What each window that holds it adds. Past `mostWindows`, the dense kernels share the work between windows. */
  overlap: { window: 0.015, mostWindows: 40 },
  /** Searching one float32 cell for a CSR result, and writing one of a dense result. */
  resultCell: { csr: 0.45, dense: 0.4 },
};

const TRAITS: Record<Kind, { readonly hasWinner: boolean; readonly factor: number }> = {
  [Kind.Max]: { hasWinner: true, factor: 1 },
  [Kind.Min]: { hasWinner: true, factor: 1 },
  [Kind.Average]: { hasWinner: false, factor: 1 },
  [Kind.Norm]: { hasWinner: false, factor: COST.norm },
};

/** Following is never chosen past this cost, and expanding more cells than this would take as long. */
const MOST_COST = 3e10;
const MOST_EXPANDED_CELLS = 2 ** 34;
/** The most windows with no cell that the dense kernels visit for a CSR result. */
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
  // The costs of cells are for float32, and two thirds of them grow with the bytes.
  const expanding = ((product(input.shape) * cellCost + resultCost) * (2 + result.type.bytes)) / 6;
  return cost < (isExpandable(input) && isExpandable(output) ? expanding : MOST_COST);
}

const hasEdges = ({ axes }: Windows): boolean => axes[0].kind === 'edges';

/** What src/sparse/pool costs. An entry has at most `fan` destinations, `meanFan` on average, in a result of `cells`. */
function poolCost(
  engine: Engine,
  windows: Windows,
  entries: number,
  fan: number,
  meanFan: number,
  cells: number,
): number {
  const inColumn = windows.axes.length - +(firstSpatial(windows.input.layout) === 0);
  // Edges on one axis are looked up in a table.
  const irregular = hasEdges(windows) && inColumn > 1 ? inColumn : engine.measureWindows(Measure.DilatedAxes);
  const perEntry = COST.entry[inColumn] + irregular * COST.irregularAxis + ((fan + meanFan) / 2) * COST.item;
  return entries * perEntry + Math.min(entries * meanFan, cells) * COST.result;
}

/** `filled` counts the windows with no cell that must be found and given a value other than 0, or is 0 if none must. */
export function forwardFollowsEntries(
  engine: Engine,
  windows: Windows,
  { kind, ignore, mask }: Reduction,
  x: Operand,
  y: Target,
  filled: number,
): boolean {
  const [entries, onInput] = [x.data.length, engine.measureWindows(Measure.WindowsOnInput)];
  const empty = y.cells * (1 - onInput / planeCells(y.frame));
  const fan = engine.measureWindows(Measure.MostCover);
  // About how many windows hold a cell.
  const overlap = Math.min(fan, (engine.measureWindows(Measure.MostTaps) * onInput) / planeCells(windows.input));
  let cost =
    poolCost(engine, windows, entries, fan, overlap, y.cells) *
    Math.max(TRAITS[kind].factor, ignore === undefined ? 1 : COST.ignoring);
  if (filled > 0) {
    const [visited, sorted] = [Math.max(filled, empty), y.isSparse ? Math.min(entries * overlap, y.cells) : 0];
    cost += visited > MOST_FILLED_WINDOWS ? Infinity : (visited + sorted) * COST.filled;
  }
  const cellCost =
    COST.cell[ignore === undefined ? 'pooled' : 'missing'] +
    Math.min(overlap, COST.overlap.mostWindows) * COST.overlap.window;
  if (!mask && isCheaper(cost, windows, cellCost, y)) return true;
  if (y.isSparse && empty > MOST_EMPTY_WINDOWS)
    throw new RangeError(
      `${hasEdges(windows) ? 'edges repeat too often' : 'padding is too large'} for a sparse result: this call visits each window that has no cell, and the limit for that is ${MOST_EMPTY_WINDOWS} windows`,
    );
  return false;
}

/** The cells of all windows at which dy has an entry. Windows between edges differ so much that they must be counted. */
function tapsUnder(engine: Engine, windows: Windows, dy: Operand, dx: Target): number {
  const most = dy.data.length * engine.measureWindows(Measure.MostTaps);
  if (!hasEdges(windows)) return most;
  if (!dy.csr) return Math.min(most, dx.cells);
  const [{ indices, indptr }, { shape, layout }] = [canonical(dy.csr), windows.output];
  const tapsOn = (axis: number, output: number) => {
    const spatial = windows.axes[axis - firstSpatial(layout)];
    return spatial?.kind === 'edges' ? spatial.edges[output + 1] - spatial.edges[output] : 1;
  };
  let sum = 0;
  for (let row = 0, entry = 0; row < shape[0]; row++)
    for (; entry < indptr[row + 1]; entry++) {
      let taps = tapsOn(0, row);
      for (let axis = shape.length - 1, rest = indices[entry]; axis > 0; rest = Math.floor(rest / shape[axis--]))
        taps *= tapsOn(axis, rest % shape[axis]);
      sum += taps;
    }
  return sum;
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
  const [entries, { hasWinner, factor }] = [dy.data.length, TRAITS[kind]];
  // Saved indices have already been through the mask.
  if (hasWinner && !search) return isCheaper(entries * COST.move, windows, COST.cell.pooled, dx);
  if (mask || (search && !hasWinner && !search.x.csr)) return false;

  const [taps, most] = [tapsUnder(engine, windows, dy, dx), engine.measureWindows(Measure.MostTaps)];
  const sharing = hasEdges(windows)
    ? (entries + taps) * COST.move
    : poolCost(engine, windows, entries, most, most, dx.cells);
  if (!search) return isCheaper(sharing, windows, COST.cell.pooled, dx);

  const { x, isResident } = search;
  let cost = entries * COST.window + taps * COST.tap[isResident ? 'resident' : 'plain'];
  if (x.csr) {
    // The entries of either tensor search for those of the other, whichever is cheaper.
    const [stored, lines] = [x.data.length, most / engine.measureWindows(Measure.MostTapsInLine)];
    const searches = Math.min(
      entries * (4 + Math.min(lines, stored)),
      stored * (4 + engine.measureWindows(Measure.MostCover)),
    );
    const pairs = (taps * stored) / dx.cells;
    cost = (searches + pairs) * COST.search;
    // An absent cell has a share of an average, unless it is missing.
    if (kind === Kind.Average && ignore !== 0) cost += sharing;
  }
  return isCheaper(cost + entries * COST.move, windows, COST.cell.searched * factor, dx);
}

export const transposeFollowsEntries = (x: Operand, y: Target): boolean =>
  isCheaper(x.data.length * COST.move, { input: y.frame, output: y.frame }, COST.cell.moved, y);
