// Brings entries in any order into CSR.

import type { TypedArray } from '../api/types.js';
import { type CellType, newArray, newIndexArray } from '../args/dtype.js';

/** Columns ascend within each row. Zeros may be stored. */
export interface Csr {
  readonly data: TypedArray;
  readonly indices: Int32Array;
  readonly indptr: Int32Array;
  /** The columns of a row. */
  readonly width: number;
}

const MOST_DIGIT_BITS = 11;

/** The rows of some entries, their columns, and their places among the values. */
type Triple = readonly [Int32Array, Int32Array, Int32Array];

/** A stable counting sort by some bits of `keys`. It moves all three arrays, so that it reads each in order. */
function sortByDigit(keys: Int32Array, shift: number, bits: number, from: Triple, to: Triple): void {
  const [starts, mask] = [newIndexArray(1 << bits), (1 << bits) - 1];
  const [[rows, columns, places], [toRows, toColumns, toPlaces]] = [from, to];
  for (let i = 0; i < keys.length; i++) starts[(keys[i] >> shift) & mask]++;
  for (let digit = mask, end = keys.length; digit >= 0; digit--) starts[digit] = end -= starts[digit];
  for (let i = 0; i < keys.length; i++) {
    const next = starts[(keys[i] >> shift) & mask]++;
    toRows[next] = rows[i];
    toColumns[next] = columns[i];
    toPlaces[next] = places[i];
  }
}

/** Sorts by row, then by column, from the lowest digit up. */
function sortEntries(rowOf: Int32Array, columnOf: Int32Array, sizes: readonly [number, number]): Triple {
  const fresh = () => newIndexArray(rowOf.length);
  let from: Triple = [fresh(), fresh(), fresh()];
  let to: Triple = [fresh(), fresh(), fresh()];
  from[0].set(rowOf);
  from[1].set(columnOf);
  for (let i = 0, places = from[2]; i < places.length; i++) places[i] = i;
  for (const key of [1, 0]) {
    const keyBits = 32 - Math.clz32(Math.max(0, sizes[key] - 1));
    const bits = Math.ceil(keyBits / Math.ceil(keyBits / MOST_DIGIT_BITS));
    for (let shift = 0; shift < keyBits; shift += bits) {
      sortByDigit(from[key], shift, bits, from, to);
      [from, to] = [to, from];
    }
  }
  return from;
}

/** Gives each row without an end in `indptr` that of the row before. */
export function closeEmptyRows(indptr: Int32Array): Int32Array {
  for (let row = 1, end = 0; row < indptr.length; row++) {
    if (indptr[row] > 0) end = indptr[row];
    else if (end > 0) indptr[row] = end;
  }
  return indptr;
}

/** Sorts checked entries, adds up duplicates in the arithmetic of their type, and drops zeros. */
export function fromEntries(
  givenRows: Int32Array,
  givenColumns: Int32Array,
  values: TypedArray,
  type: CellType,
  rows: number,
  width: number,
): Csr {
  const [rowOf, indices, places] = sortEntries(givenRows, givenColumns, [rows, width]);
  const [data, indptr] = [newArray(type, values.length), newIndexArray(rows + 1)];
  let count = 0;
  for (let i = 0; i < places.length; ) {
    const row = rowOf[i];
    const column = indices[i];
    data[count] = values[places[i++]];
    while (i < places.length && indices[i] === column && rowOf[i] === row) data[count] += values[places[i++]];
    indices[count] = column;
    if (data[count] !== 0) indptr[row + 1] = ++count;
  }
  const trimmed = <T extends TypedArray>(array: T) => (count < array.length ? (array.slice(0, count) as T) : array);
  return { data: trimmed(data), indices: trimmed(indices), indptr: closeEmptyRows(indptr), width };
}
