// The windows that have no cell. No entry leads to them, so the kernels that follow entries leave them 0.

import { Kind } from '#glue/enums';
import { type CellType, FLOATS } from '../args/dtype.js';
import { firstSpatial } from '../args/layout.js';
import type { Reduction } from '../args/options.js';
import type { Windows } from '../args/windows.js';
import type { Engine } from '../runtime/instance.js';

/** What such a window gives. */
export function valueOfEmpty({ kind, relu, ignore }: Reduction, type: CellType): number {
  if (ignore !== undefined || relu || kind === Kind.Average || kind === Kind.Norm) return ignore ?? 0;
  const values = FLOATS.includes(type) ? Infinity : 256 ** type.bytes;
  const [below, above] = type.dtype[0] === 'u' ? [0, values] : [values / 2, values / 2];
  return kind === Kind.Max ? 0 - below : above - 1;
}

/** Their rows and their columns in the result as CSR has it. */
export function findEmptyWindows(engine: Engine, { axes, output: { shape, layout } }: Windows): [number[], number[]] {
  const emptyOn: Set<number>[] = [];
  axes.forEach(({ size, outputs, dilation }, i) => {
    const found = new Set<number>();
    const isEmpty = (output: number) => engine.isEmptyWindow(3 - axes.length + i, output) && found.add(output);
    // They lie at the ends, unless taps can step over the whole input.
    for (let output = 0; output < outputs && (isEmpty(output) || dilation > size); ) output++;
    for (let output = outputs - 1; output > 0 && isEmpty(output); ) output--;
    if (found.size > 0) emptyOn[firstSpatial(layout) + i] = found;
  });
  const [rows, columns]: number[][] = [[], []];
  const visit = (axis: number, row: number, column: number, isEmpty: boolean | undefined): void => {
    const next = (at: number) =>
      visit(axis + 1, axis ? row : at, axis && column * shape[axis] + at, isEmpty || emptyOn[axis]?.has(at));
    if (!isEmpty && axis + 1 >= emptyOn.length) emptyOn[axis]?.forEach(next);
    else if (axis < shape.length) for (let at = 0; at < shape[axis]; at++) next(at);
    else columns[rows.push(row) - 1] = column;
  };
  visit(0, 0, 0, false);
  return [rows, columns];
}
