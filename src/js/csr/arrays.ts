// Checks CSR arrays, and brings them into the one form that the rest of the package reads.

import type { TypedArray } from '../api/types.js';
import { type CellType, newArray, newIndexArray } from '../args/dtype.js';
import { typedArrayName, wrongKind, wrongValue } from '../args/errors.js';

/** Columns ascend within each row. Zeros may be stored. */
export interface Csr {
  readonly data: TypedArray;
  readonly indices: Int32Array;
  readonly indptr: Int32Array;
  /** The columns of a row. */
  readonly width: number;
}

const INDEX_ARRAYS = ['Int32Array', 'Uint32Array', 'BigInt64Array'];

/** Positions as an Int32Array, shared if possible. One that 32 bits cannot hold is made negative, for the caller to refuse. */
export function readPositions(name: string, given: unknown): Int32Array {
  const kind = typedArrayName(given);
  if (!INDEX_ARRAYS.includes(kind ?? '') && !Array.isArray(given))
    throw wrongKind(name, given, `one of ${INDEX_ARRAYS.join(', ')} or an array of integers`);
  const { buffer, byteOffset, length } = given as Int32Array;
  if (kind && kind !== 'BigInt64Array' && length > 0) return new Int32Array(buffer, byteOffset, length);

  const positions = newIndexArray(length);
  if (kind && length > 0) {
    const halves = new Int32Array(buffer, byteOffset, 2 * length);
    for (let i = 0; i < length; i++) positions[i] = halves[2 * i + 1] === 0 ? halves[2 * i] : -1;
    return positions;
  }
  for (let i = 0; i < length; i++) {
    const position = (given as unknown[])[i];
    if (typeof position !== 'number') throw wrongKind(`${name}[${i}]`, position, 'an integer');
    positions[i] = (position | 0) === position ? position : -1;
  }
  return positions;
}

export const badPosition = (name: string, given: unknown, i: number, expected: string): RangeError =>
  wrongValue(`${name}[${i}]`, (given as unknown[])[i], expected);

export function checkLength(name: string, length: number, expected: number, why: string): void {
  if (length !== expected) throw wrongValue(`${name}.length`, length, `${expected}, ${why}`);
}

/** The first of `start..end` at which the positions do not ascend, or `end`. */
function ascendsUntil(positions: Int32Array, start: number, end: number): number {
  for (let i = start, previous = -1; i < end; i++) {
    const position = positions[i];
    if (position <= previous) return i;
    previous = position;
  }
  return end;
}

export function checkPositions(name: string, given: unknown, positions: Int32Array, limit: number, noun: string): void {
  for (let i = 0; i < positions.length; i++)
    if (positions[i] >>> 0 >= limit)
      throw badPosition(name, given, i, `a ${noun}: an integer from 0 and below ${limit}`);
}

export function readCsr(
  name: string,
  given: { indices?: unknown; indptr?: unknown },
  data: TypedArray,
  type: CellType,
  rows: number,
  width: number,
): Csr {
  const indices = readPositions(`${name}.indices`, given.indices);
  const indptr = readPositions(`${name}.indptr`, given.indptr);
  checkLength(`${name}.indptr`, indptr.length, rows + 1, 'one more than the rows');
  checkLength(`${name}.indices`, indices.length, data.length, `the length of ${name}.data`);
  if (indptr[0] !== 0) throw badPosition(`${name}.indptr`, given.indptr, 0, '0');
  if (indptr[rows] !== data.length)
    throw badPosition(`${name}.indptr`, given.indptr, rows, `${data.length}, the length of ${name}.data`);

  let isCanonical = true;
  for (let row = 0; row < rows; row++) {
    const [start, end] = [indptr[row], indptr[row + 1]];
    if (end < start || end > data.length)
      throw badPosition(`${name}.indptr`, given.indptr, row + 1, `an integer from ${start} to ${data.length}`);
    isCanonical &&= start === end || (ascendsUntil(indices, start, end) === end && indices[end - 1] < width);
  }
  if (isCanonical) return { data, indices, indptr, width };
  checkPositions(`${name}.indices`, given.indices, indices, width, 'column');
  return sortedCopy({ data, indices, indptr, width }, type);
}

/** A fresh, canonical tensor from checked arrays in any order. */
export function sortedCopy({ data, indices, indptr, width }: Csr, type: CellType): Csr {
  const [rowOf, rows] = [newIndexArray(data.length), indptr.length - 1];
  for (let row = 0; row < rows; row++) rowOf.fill(row, indptr[row], indptr[row + 1]);
  return fromEntries(rowOf, indices, data, type, rows, width);
}

const DIGIT_BITS = 11;

/** A stable counting sort of `order` by some bits of each item's key. `starts` has room for every digit, and one more. */
function sortByDigit(order: Int32Array, keys: Int32Array, shift: number, mask: number, starts: Int32Array): Int32Array {
  const sorted = newIndexArray(order.length);
  for (let i = 0; i < keys.length; i++) starts[((keys[i] >> shift) & mask) + 1]++;
  for (let i = 1; i < starts.length; i++) starts[i] += starts[i - 1];
  for (let i = 0; i < order.length; i++) sorted[starts[(keys[order[i]] >> shift) & mask]++] = order[i];
  return sorted;
}

/** Sorts checked entries, adds up duplicates in the arithmetic of their type, and drops zeros. */
export function fromEntries(
  rowOf: Int32Array,
  columnOf: Int32Array,
  values: TypedArray,
  type: CellType,
  rows: number,
  width: number,
): Csr {
  let order: Int32Array = newIndexArray(values.length).map((_, i) => i);
  for (let shift = 0; 2 ** shift < width; shift += DIGIT_BITS)
    order = sortByDigit(order, columnOf, shift, 2 ** DIGIT_BITS - 1, newIndexArray(2 ** DIGIT_BITS + 1));
  const indptr = newIndexArray(rows + 1);
  order = sortByDigit(order, rowOf, 0, -1, indptr);

  const [data, indices] = [newArray(type, values.length), newIndexArray(values.length)];
  let count = 0;
  for (let row = 0, i = 0; row <= rows; row++) {
    // Sorting has moved each row's start to its end.
    const end = indptr[row];
    indptr[row] = count;
    while (i < end) {
      indices[count] = columnOf[order[i]];
      do data[count] += values[order[i++]];
      while (i < end && columnOf[order[i]] === indices[count]);
      if (data[count] !== 0) count++;
    }
  }
  return { data: data.slice(0, count), indices: indices.slice(0, count), indptr, width };
}
