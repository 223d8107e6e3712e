// A part of a CSR tensor, at the cost of the rows that it has.

import type { TypedArray } from '../api/types.js';
import { ALL_TYPES, newArray, newIndexArray } from '../args/dtype.js';
import { type Fields, isList } from '../args/errors.js';
import { readOperand } from '../args/operand.js';
import type { Frame } from '../args/shape.js';
import { canonical, type GivenCsr, readPositions } from './arrays.js';

function readChecked(tensor: Fields, { layout }: Frame) {
  const { type, csr } = readOperand('x', tensor, { types: ALL_TYPES }, layout);
  return { type, ...canonical(csr as GivenCsr) };
}

/** Some rows as a tensor of their own, if the arrays have the lengths for that. */
function sliceRows(tensor: Fields, { shape, layout }: Frame, first: number, rows: number): Fields | undefined {
  const { data, indices, indptr, type, dtype } = tensor as Record<string, TypedArray>;
  if (![data, indices, indptr].every(isList) || indptr.length !== shape[0] + 1) return undefined;
  if (indices.length !== data.length || Number(indptr[shape[0]]) !== data.length) return undefined;
  const starts = readPositions('x.indptr', indptr.slice(first, first + rows + 1));
  const [start, end] = [starts[0], starts[rows]];
  if (start < 0 || Number(indptr[0]) !== 0) return undefined;
  const arrays = { data: data.slice(start, end), indices: indices.slice(start, end) };
  return { ...arrays, indptr: starts.map((at) => at - start), shape: [rows, ...shape.slice(1)], layout, type, dtype };
}

/** `starts` and `shape` say where the part is on each axis. */
export function cropCsr(tensor: Fields, frame: Frame, starts: readonly number[], shape: readonly number[]) {
  let rows: ReturnType<typeof readChecked>;
  try {
    rows = readChecked(sliceRows(tensor, frame, starts[0], shape[0]) as Fields, frame);
  } catch (error) {
    // The error of the whole tensor names the positions that the caller knows.
    readChecked(tensor, frame);
    throw error;
  }
  const { length } = rows.data;
  const [data, indices, indptr] = [newArray(rows.type, length), newIndexArray(length), newIndexArray(shape[0] + 1)];
  let count = 0;
  for (let row = 0; row < shape[0]; indptr[++row] = count)
    for (let entry = rows.indptr[row]; entry < rows.indptr[row + 1]; entry++) {
      let [rest, column, pitch, isInside] = [rows.indices[entry], 0, 1, rows.data[entry] !== 0];
      for (let axis = shape.length - 1; axis > 0 && isInside; pitch *= shape[axis--]) {
        const index = (rest % frame.shape[axis]) - starts[axis];
        isInside = index >= 0 && index < shape[axis];
        column += index * pitch;
        rest = Math.floor(rest / frame.shape[axis]);
      }
      if (!isInside) continue;
      data[count] = rows.data[entry];
      indices[count++] = column;
    }
  return { data: data.slice(0, count), indices: indices.slice(0, count), indptr };
}
