// Asks the library for everything that the small grid shows, the place of each window included.
import { outputShape, type Pooling, toCsr } from 'wasm-pooling';
import { backward, callOf, forward } from './operation';
import { GRID_SIDE, type Settings } from './settings';

export interface Tap {
  /** Counted from the corner of the padding. */
  row: number;
  column: number;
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

/** Throws the library's error if the settings are impossible. */
export function solve(pool: Pooling, settings: Settings) {
  const call = callOf(settings);
  const x = settings.csr ? toCsr(gridTensor(settings)) : gridTensor(settings);
  const y = forward(pool, call, x);
  const outputSide = y.shape[3];
  // Numbering the gradients lets the eye follow each one.
  const dy = { data: Float32Array.from(y.data, (_, at) => at + 1), shape: y.shape };
  const winners =
    settings.operation === 'max' ? pool.maxPoolWithIndices(x, { ...call.window, relu: settings.relu }) : undefined;
  const lastTaps = tapsOf(pool, settings, outputSide - 1, outputSide - 1);

  return {
    y,
    dy,
    dx: backward(pool, call, x, dy),
    outputSide,
    /** How many rows and columns the windows reach over. */
    reach: lastTaps[lastTaps.length - 1].row + 1,
    windowOf(output: number) {
      const [row, column] = [Math.floor(output / outputSide), output % outputSide];
      return {
        taps: tapsOf(pool, settings, row, column),
        winner: winners?.indices.data[output] ?? -1,
        value: y.data[output],
        gradient: dy.data[output],
        /** What each input cell gets of this output's gradient. */
        shares: backward(pool, call, x, oneHot(y.shape, row, column, dy.data[output])).data,
      };
    },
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
