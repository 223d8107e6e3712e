// Brings entries in any order into CSR.

import type { TypedArray } from '../api/types.js';
import { type CellType, FLOAT32, isFloat, newArray, newIndexArray } from '../args/dtype.js';

/** Columns ascend within each row. Zeros may be stored. */
export interface Csr {
  readonly data: TypedArray;
  readonly indices: Int32Array;
  readonly indptr: Int32Array;
  /** The columns of a row. */
  readonly width: number;
}

/** A bucket has about this many entries, if they are spread evenly. */
const BUCKET_ENTRIES = 4;
/** More than this many are left to the engine's sort. */
const MOST_INSERTED = 40;

/** A stable sort of the entries `start..end` by column. */
function sortBucket(indices: Int32Array, data: TypedArray, start: number, end: number): void {
  if (end - start > MOST_INSERTED) {
    // A column above an entry's number is one 64-bit key.
    const [halves, values] = [newIndexArray(2 * (end - start)), data.slice(start, end)];
    for (let i = 0; i < values.length; i++) {
      halves[2 * i] = i;
      halves[2 * i + 1] = indices[start + i];
    }
    new BigUint64Array(halves.buffer).sort();
    for (let i = 0; i < values.length; i++) {
      data[start + i] = values[halves[2 * i]];
      indices[start + i] = halves[2 * i + 1];
    }
    return;
  }
  for (let i = start + 1; i < end; i++) {
    const column = indices[i];
    const value = data[i];
    let place = i;
    for (; place > start && indices[place - 1] > column; place--) {
      indices[place] = indices[place - 1];
      data[place] = data[place - 1];
    }
    indices[place] = column;
    data[place] = value;
  }
}

/**
 * Sorts checked entries, adds up duplicates, which must fit their type, and drops zeros.
 * Each entry moves once, into a bucket for its row and the leading bits of its column, and buckets are sorted in place.
 */
export function fromEntries(
  rowOf: Int32Array,
  columnOf: Int32Array,
  values: TypedArray,
  type: CellType,
  rows: number,
  width: number,
): Csr {
  const { length } = values;
  let shift = 31;
  while (shift > 0 && rows * BUCKET_ENTRIES * (((width - 1) >> (shift - 1)) + 1) <= length && width > 0) shift--;
  const perRow = (Math.max(0, width - 1) >> shift) + 1;
  const [data, indices, indptr] = [newArray(type, length), newIndexArray(length), newIndexArray(rows + 1)];
  // Placing the entries moves each bucket's start to its end.
  const starts = (perRow > 1 ? newIndexArray(rows * perRow + 1) : indptr).subarray(1);
  for (let i = 0; i < length; i++) starts[Math.imul(rowOf[i], perRow) + (columnOf[i] >> shift)]++;
  for (let bucket = starts.length - 1, end = length; end > 0; bucket--) starts[bucket] = end -= starts[bucket];
  for (let i = 0; i < length; i++) {
    const place = starts[Math.imul(rowOf[i], perRow) + (columnOf[i] >> shift)]++;
    indices[place] = columnOf[i];
    data[place] = values[i];
  }

  const [isInteger, rounded] = [!isFloat(type), type === FLOAT32 ? Math.fround : Number];
  let count = 0;
  for (let row = 0, bucket = 0, next = 0; row < rows; indptr[++row] = count)
    for (const last = bucket + perRow; bucket < last; bucket++) {
      const end = starts[bucket];
      if (end - next > 1) sortBucket(indices, data, next, end);
      while (next < end) {
        indices[count] = indices[next];
        let sum = data[next++];
        while (next < end && indices[next] === indices[count]) sum = rounded(sum + data[next++]);
        data[count] = sum;
        if (isInteger && data[count] !== sum)
          throw new RangeError(
            `the entries at row ${row}, column ${indices[count]} add up to ${sum}, which ${type.dtype} cannot hold. Give the values a wider type`,
          );
        if (data[count] !== 0) count++;
      }
    }
  if (count === length) return { data, indices, indptr, width };
  return { data: data.slice(0, count), indices: indices.slice(0, count), indptr, width };
}

/** The row of each entry, in an array of `length`. */
export function rowsOfEntries({ indptr }: Csr, length: number): Int32Array {
  const rowOf = newIndexArray(length);
  for (let row = 0, entry = 0; row + 1 < indptr.length; row++) while (entry < indptr[row + 1]) rowOf[entry++] = row;
  return rowOf;
}
