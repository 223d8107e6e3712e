// Asks the library for everything that the small grid shows, the place of each window included.
import { outputShape, type Pooling, toCsr } from 'wasm-pooling';
import { misfit } from '../settings/fit';
import { backward, callOf, forward } from '../settings/operation';
import { GRID_SIDE, type Settings } from '../settings/values';

export interface Tap {
  /** Counted from the corner of the padding. */
  row: number;
  column: number;
}

/** What an input cell gets of one output's gradient. */
export interface Share {
  output: number;
  amount: number;
}

const zeros = (shape: number[]) => ({ data: new Float32Array(shape[2] * shape[3]), shape });

function oneHot(shape: number[], row: number, column: number, value: number) {
  const tensor = zeros(shape);
  tensor.data[row * shape[3] + column] = value;
  return tensor;
}

export const gridTensor = ({ grid }: Settings) => ({
  data: Float32Array.from(grid),
  shape: [1, 1, GRID_SIDE, GRID_SIDE],
});

const maskOf = ({ grid, missing }: Settings) => ({
  data: Uint8Array.from(grid, (_, at) => Number(!missing.includes(at))),
  shape: [GRID_SIDE, GRID_SIDE],
});

/**
 * The gradient of one output of a sum is 1 on just the cells of its window. Here padding, and what ceil mode may
 * overhang, are real cells, so that taps show there too.
 */
function tapsOf(pool: Pooling, settings: Settings, row: number, column: number): Tap[] {
  const { kernel, stride, dilation, padding, ceilMode } = settings;
  const side = GRID_SIDE + 2 * padding + (ceilMode ? stride - 1 : 0);
  const padded = { shape: [1, 1, side, side] };
  const window = { kernel, stride, dilation };
  const dy = oneHot(outputShape(padded, window), row, column, 1);
  const { data } = pool.avgPoolBackward(padded, dy, { ...window, divisor: 1 });
  return [...data].flatMap((value, at) => (value ? [{ row: Math.floor(at / side), column: at % side }] : []));
}

export const gridMisfit = (settings: Settings) => misfit(callOf(settings).window, 'grid', GRID_SIDE, GRID_SIDE);

/** The window must fit. */
export function solve(pool: Pooling, settings: Settings) {
  const call = callOf(settings);
  const x = settings.csr ? toCsr(gridTensor(settings)) : gridTensor(settings);
  const masking = settings.missing.length ? { mask: maskOf(settings) } : {};
  const y = forward(pool, call, x, masking);
  const outputSide = y.shape[3];
  // Numbering the gradients lets the eye follow each one.
  const dy = { data: Float32Array.from(y.data, (_, at) => at + 1), shape: y.shape };
  const winners =
    call.method === 'maxPool' || call.method === 'minPool'
      ? pool[`${call.method}WithIndices`](x, { ...call.window, ...masking, ...(call.extra as object) })
      : undefined;
  const lastTaps = tapsOf(pool, settings, outputSide - 1, outputSide - 1);
  const placeOfOutput = (output: number) => [Math.floor(output / outputSide), output % outputSide] as const;
  const sharesFrom = (output: number) =>
    backward(pool, call, x, oneHot(y.shape, ...placeOfOutput(output), dy.data[output]), masking).data;

  return {
    y,
    dy,
    dx: backward(pool, call, x, dy, masking),
    outputSide,
    /** How many rows and columns the windows reach over. */
    reach: lastTaps[lastTaps.length - 1].row + 1,
    windowOf(output: number) {
      const taps = tapsOf(pool, settings, ...placeOfOutput(output));
      const places = taps.map((tap) => placeOf(tap, settings));
      const covered = places.filter((place) => typeof place === 'number');
      return {
        taps,
        /** The positions in the grid that the window covers, missing or not. */
        covered,
        /** Those that count. */
        cells: covered.filter((at) => !settings.missing.includes(at)),
        paddingTaps: places.filter((place) => place === 'padding').length,
        winner: winners?.indices.data[output] ?? -1,
        value: y.data[output],
        gradient: dy.data[output],
        /** What each input cell gets of this output's gradient. */
        shares: sharesFrom(output),
      };
    },
    sharesOf: (input: number): Share[] =>
      Array.from(y.data, (_, output) => ({ output, amount: sharesFrom(output)[input] })).filter(({ amount }) => amount),
  };
}

export type Solution = ReturnType<typeof solve>;
export type PoolWindow = ReturnType<Solution['windowOf']>;

/** A tap's position in the grid's values, or else what it falls on. */
export function placeOf({ row, column }: Tap, { padding }: Settings): number | 'padding' | 'overhang' {
  if (Math.max(row, column) >= GRID_SIDE + 2 * padding) return 'overhang';
  if (Math.min(row, column) < padding || Math.max(row, column) >= GRID_SIDE + padding) return 'padding';
  return (row - padding) * GRID_SIDE + column - padding;
}
