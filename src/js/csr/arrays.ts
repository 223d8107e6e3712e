// Checks CSR arrays, and brings them into the one form that the rest of the package reads.

import type { TypedArray } from '../api/types.js';
import { type CellType, newIndexArray } from '../args/dtype.js';
import { typedArrayName, wrongKind, wrongValue } from '../args/errors.js';
import { type Csr, fromEntries, rowsOfEntries } from './entries.js';

/** A CSR argument. Reading all of its arrays is left to `canonical`, or to wasm, which does it faster. */
export interface GivenCsr {
  readonly name: string;
  /** As the caller passed them. */
  readonly fields: { readonly indices?: unknown; readonly indptr?: unknown };
  readonly type: CellType;
  readonly rows: number;
  /** It may be malformed, or out of order. */
  readonly unchecked: Csr;
}

/** Positions as an Int32Array, shared if possible. One that 32 bits cannot hold is made negative, for the caller to refuse. */
export function readPositions(name: string, given: unknown): Int32Array {
  const kind = typedArrayName(given) ?? '';
  if (!/int/i.test(kind) && !Array.isArray(given))
    throw wrongKind(name, given, 'an Int32Array, another integer typed array or an array of integers');
  const { buffer, byteOffset, length } = given as Int32Array;
  if (kind.includes('32') && length > 0) return new Int32Array(buffer, byteOffset, length);

  const positions = newIndexArray(length);
  if (length === 0) return positions;
  if (kind.includes('64')) {
    const halves = new Int32Array(buffer, byteOffset, 2 * length);
    for (let i = 0; i < length; i++) positions[i] = halves[2 * i + 1] === 0 ? halves[2 * i] : -1;
  } else if (kind) positions.set(given as TypedArray);
  else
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
  { indices, indptr }: GivenCsr['fields'],
  data: TypedArray,
  type: CellType,
  rows: number,
  width: number,
): GivenCsr {
  const unchecked = {
    data,
    indices: readPositions(`${name}.indices`, indices),
    indptr: readPositions(`${name}.indptr`, indptr),
    width,
  };
  const given = { name, fields: { indices, indptr }, type, rows, unchecked };
  // No kernel runs for a tensor without cells.
  if (rows * width === 0) canonical(given);
  else checkEnds(given);
  return given;
}

/** Checks what needs no loop. */
export function checkEnds({ name, fields, rows, unchecked: { data, indices, indptr } }: GivenCsr): void {
  checkLength(`${name}.indptr`, indptr.length, rows + 1, 'one more than the rows');
  checkLength(`${name}.indices`, indices.length, data.length, `the length of ${name}.data`);
  if (indptr[0] !== 0) throw badPosition(`${name}.indptr`, fields.indptr, 0, '0');
  if (indptr[rows] !== data.length)
    throw badPosition(`${name}.indptr`, fields.indptr, rows, `${data.length}, the length of ${name}.data`);
}

/** Checks the arrays, and returns them, or a sorted copy if they need one. */
export function canonical(given: GivenCsr): Csr {
  checkEnds(given);
  const { name, fields, type, rows, unchecked } = given;
  const { indices, indptr, width } = unchecked;
  let isCanonical = true;
  for (let row = 0; row < rows; row++) {
    const start = indptr[row];
    const end = indptr[row + 1];
    if (end < start || end > indices.length)
      throw badPosition(`${name}.indptr`, fields.indptr, row + 1, `an integer from ${start} to ${indices.length}`);
    isCanonical &&= start === end || (ascendsUntil(indices, start, end) === end && indices[end - 1] < width);
  }
  if (isCanonical) return unchecked;
  checkPositions(`${name}.indices`, fields.indices, indices, width, 'column');
  return sortedCopy(unchecked, type);
}

/** A fresh, canonical tensor from checked arrays in any order. */
export const sortedCopy = (csr: Csr, type: CellType): Csr =>
  fromEntries(rowsOfEntries(csr, csr.data.length), csr.indices, csr.data, type, csr.indptr.length - 1, csr.width);
