// Asks the library for every number that the small grid shows.
import { type Pooling, toCsr } from 'wasm-pooling';
import { misfit } from '../settings/fit';
import { backward, callOf, forward } from '../settings/operation';
import { GRID_SIDE, type Settings } from '../settings/values';

/** Counted from the corner of the padding. */
type Tap = { row: number; column: number };

/** What an input cell gets of one output's gradient. */
export type Share = { output: number; amount: number };

/** In float64, so that the last digit of a result is the one that its formula gives. */
export const gridTensor = ({ grid }: Settings) => ({
  data: Float64Array.from(grid),
  shape: [1, 1, GRID_SIDE, GRID_SIDE],
});

export const maskOf = ({ grid, missing }: Settings) => grid.map((_, at) => Number(!missing.includes(at)));

const tapsOf = ({ kernel, stride, dilation }: Settings, output: number, outputSide: number): Tap[] =>
  Array.from({ length: kernel * kernel }, (_, tap) => ({
    row: Math.floor(output / outputSide) * stride + Math.floor(tap / kernel) * dilation,
    column: (output % outputSide) * stride + (tap % kernel) * dilation,
  }));

export const gridMisfit = (settings: Settings) => misfit(callOf(settings).window, 'grid', GRID_SIDE, GRID_SIDE);

/** The window must fit. */
export function solve(pool: Pooling, settings: Settings) {
  const call = callOf(settings);
  const x = settings.csr ? toCsr(gridTensor(settings)) : gridTensor(settings);
  const masking = settings.missing.length ? { mask: { data: maskOf(settings), shape: [GRID_SIDE, GRID_SIDE] } } : {};
  const y = forward(pool, call, x, masking);
  const outputSide = y.shape[3];
  // Numbering the gradients lets the eye follow each one.
  const dy = y.data.map((_, at) => at + 1);
  const sendBack = (data: typeof dy) =>
    settings.backward ? [...backward(pool, call, x, { ...y, data }, masking).data] : [];
  const sharesFrom = (output: number) => sendBack(dy.map((gradient, at) => (at === output ? gradient : 0)));
  const winners =
    call.operation === 'max' || call.operation === 'min'
      ? pool[`${call.operation}PoolWithIndices`](x, { ...call.window, ...masking, ...(call.extra as object) })
      : undefined;

  return {
    y: [...y.data],
    dy: [...dy],
    dx: sendBack(dy),
    outputSide,
    /** How many rows and columns the windows reach over. */
    reach: (outputSide - 1) * settings.stride + (settings.kernel - 1) * settings.dilation + 1,
    windowOf(output: number) {
      const taps = tapsOf(settings, output, outputSide);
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
        gradient: dy[output],
        /** What each input cell gets of this output's gradient. */
        shares: sharesFrom(output),
      };
    },
    sharesOf: (input: number): Share[] =>
      Array.from(dy, (_, output) => ({ output, amount: sharesFrom(output)[input] })).filter(({ amount }) => amount),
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
