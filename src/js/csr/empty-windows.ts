// The windows that have no cell. No entry leads to them, so the kernels that follow entries leave them 0.

import { Kind } from '#glue/enums';
import { type CellType, FLOATS, newIndexArray } from '../args/dtype.js';
import { firstSpatial } from '../args/layout.js';
import type { Reduction } from '../args/options.js';
import type { Axis, Windows } from '../args/windows.js';
import type { Engine } from '../runtime/instance.js';

function rangeOf(type: CellType): [least: number, greatest: number] {
  const values = FLOATS.includes(type) ? Infinity : 256 ** type.bytes;
  return type.dtype.startsWith('uint') ? [0, values - 1] : [-values / 2, values / 2 - 1];
}

/** What such a window gives. */
export function valueOfEmpty({ kind, relu, ignore }: Reduction, type: CellType): number {
  if (ignore !== undefined) return ignore;
  switch (kind) {
    case Kind.Max:
      return relu ? 0 : rangeOf(type)[0];
    case Kind.Min:
      return rangeOf(type)[1];
    case Kind.Average:
    case Kind.Norm:
      return 0;
  }
}

/** Otherwise they lie only at the ends of the axis, in the padding. */
function mayLieAnywhere({ kind, dilation, size }: Axis): boolean {
  switch (kind) {
    case 'sliding':
      // Taps may step over the whole input.
      return dilation > size;
    case 'edges':
      return true;
    case 'adaptive':
    case 'bins':
      return false;
  }
}

/** How many outputs `findEmptyOutputs` looks at, beside those that it finds at the ends. */
export const outputsToSearch = ({ axes }: Windows): number =>
  axes.reduce((sum, axis) => sum + (mayLieAnywhere(axis) ? axis.outputs : 0), 0);

/** For each axis of the result, its outputs whose windows have no cell on it, in order. */
export function findEmptyOutputs(engine: Engine, { axes, output: { shape, layout } }: Windows): number[][] {
  const emptyOn = shape.map((): number[] => []);
  axes.forEach((axis, i) => {
    const found = emptyOn[firstSpatial(layout) + i];
    const isEmpty = (output: number) => engine.isEmptyWindow(3 - axes.length + i, output);
    let [start, end] = [0, axis.outputs];
    for (; start < end; start++)
      if (isEmpty(start)) found.push(start);
      else if (!mayLieAnywhere(axis)) break;
    while (end > start && isEmpty(end - 1)) end--;
    while (end < axis.outputs) found.push(end++);
  });
  return emptyOn;
}

/** The windows that are empty on any axis. They are added up, since a float may not hold the number of all exactly. */
export function countEmptyWindows(emptyOn: readonly number[][], shape: readonly number[]): number {
  let [empty, others] = [0, 1];
  shape.forEach((size, axis) => {
    const { length } = emptyOn[axis];
    [empty, others] = [empty * size + others * length, others * (size - length)];
  });
  return empty;
}

/** Their rows and their columns in the result as CSR has it, in order. */
export function listEmptyWindows(emptyOn: readonly number[][], shape: readonly number[]): Int32Array[] {
  const [rows, columns] = [0, 1].map(() => newIndexArray(countEmptyWindows(emptyOn, shape)));
  let [count, lastAxis] = [0, emptyOn.length - 1];
  while (lastAxis > 0 && emptyOn[lastAxis].length === 0) lastAxis--;
  const visit = (axis: number, row: number, column: number, isEmpty: boolean): void => {
    if (axis === shape.length) {
      rows[count] = row;
      columns[count++] = column;
      return;
    }
    const [found, size] = [emptyOn[axis], shape[axis]];
    // No later axis has empty outputs, so a window that is not empty yet must become so on this one.
    const skipsOthers = !isEmpty && axis >= lastAxis;
    for (let i = 0, next = 0; i < (skipsOthers ? found.length : size); i++) {
      const at = skipsOthers ? found[i] : i;
      const isFound = found[next] === at;
      if (isFound) next++;
      visit(axis + 1, axis ? row : at, axis && column * size + at, isEmpty || isFound);
    }
  };
  visit(0, 0, 0, false);
  return [rows, columns];
}
