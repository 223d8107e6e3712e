// Moves CSR tensors into wasm memory and out of it. src/bindings/sparse.rs is the other side.
//
// There, a tensor lists *stretches* in place of `indptr`: a row and the end of its entries, for each row that has any.

import type { TypedArray } from '../api/types.js';
import { type CellType, INT32, newArray, newIndexArray } from '../args/dtype.js';
import { MAX_INT } from '../args/errors.js';
import { copyBytes } from '../runtime/copy.js';
import type { Heap } from '../runtime/heap.js';
import { type Csr, fromEntries, rowsOfEntries } from './entries.js';

interface Arrays {
  readonly stretches: Int32Array;
  readonly indices: Int32Array;
  readonly data: TypedArray;
}

/** The start of a `Builder` of src/sparse/csr: three addresses, then the numbers of stretches and of entries. */
const headerAt = ({ buffer }: Heap, address: number) => new Uint32Array(buffer, address, 5);

export function arraysAt(heap: Heap, address: number, type: CellType, hasValues = true): Arrays {
  const header = headerAt(heap, address);
  return {
    stretches: heap.view(INT32, header[0], 2 * header[3]) as Int32Array,
    indices: heap.view(INT32, header[1], header[4]) as Int32Array,
    data: heap.view(type, header[2], hasValues ? header[4] : 0),
  };
}

const bytesOf = ({ buffer, byteOffset, BYTES_PER_ELEMENT: size }: TypedArray, start: number, count: number) =>
  new Uint8Array(buffer, byteOffset + start * size, count * size);

/** `to.set(from.subarray(start, end), at)` for arrays of one type, which is slow if either is shared. */
const copyItems = (to: TypedArray, at: number, from: TypedArray, start: number, end: number): void =>
  copyBytes(bytesOf(to, at, end - start), bytesOf(from, start, end - start));

/** No more rows than this have entries, unless `indptr` is malformed. */
export const mostStretches = ({ indptr, data }: Csr): number => Math.min(indptr.length - 1, data.length);

/** The columns that are checked at once, while they are still in the cache. */
const CHECKED_COLUMNS = 1 << 15;

/**
 * Copies a tensor that may be malformed into the room that was made for it, and says whether it is canonical.
 * `isCanonical` checks the columns of some entries.
 */
export function writeArrays(
  heap: Heap,
  address: number,
  type: CellType,
  csr: Csr,
  withValues: boolean,
  isCanonical: (start: number, end: number) => boolean,
): boolean {
  const [header, { indptr }, { length }] = [headerAt(heap, address), csr, csr.data];
  header.set([mostStretches(csr), length], 3);
  const { stretches, indices, data } = arraysAt(heap, address, type, withValues);
  let [next, start] = [0, 0];
  for (let row = 1; row < indptr.length; row++) {
    const end = indptr[row];
    if (end === start) continue;
    if (end < start || end > length) return false;
    stretches[next++] = row - 1;
    stretches[next++] = start = end;
  }
  header[3] = next / 2;
  for (let first = 0; first < length; first += CHECKED_COLUMNS) {
    const end = Math.min(length, first + CHECKED_COLUMNS);
    copyItems(indices, first, csr.indices, first, end);
    if (!isCanonical(first, end)) return false;
  }
  if (data.length > 0) copyItems(data, 0, csr.data, 0, length);
  return start === length;
}

/** Writes the entries into `cells`, which are zero. */
export function scatterArrays({ stretches, indices, data }: Arrays, width: number, cells: TypedArray): void {
  for (let i = 0, start = 0; i < stretches.length; start = stretches[i + 1], i += 2) {
    const first = (stretches[i] * width) | 0;
    const end = stretches[i + 1];
    const isLongRun = end - start > 32 && indices[end - 1] - indices[start] < end - start;
    if (isLongRun) copyItems(cells, first + indices[start], data, start, end);
    else for (let entry = start; entry < end; entry++) cells[first + indices[entry]] = data[entry];
  }
}

/** The entries `start..end` of a piece, which lie in one row. */
interface Stretch {
  readonly piece: Arrays;
  readonly row: number;
  readonly start: number;
  readonly end: number;
}

/** Puts a CSR result together from the pieces that the kernels hand over, whose stretches may come in any order. */
export class Collector {
  readonly #pieces: Arrays[] = [];
  #entries = 0;
  #csr: Csr | undefined;

  constructor(
    readonly type: CellType,
    readonly rows: number,
    readonly width: number,
  ) {}

  /** Keeps a copy of the piece at `address`, which the kernels will overwrite. */
  take(heap: Heap, address: number): void {
    const { stretches, indices, data } = this.#add(heap, address);
    this.#pieces.push({ stretches: stretches.slice(), indices: indices.slice(), data: data.slice() });
  }

  #add(heap: Heap, address: number): Arrays {
    const piece = arraysAt(heap, address, this.type);
    this.#entries += piece.data.length;
    if (this.#entries > MAX_INT) throw new RangeError(`the result is too large: the limit is ${MAX_INT} entries`);
    return piece;
  }

  /** Takes the last piece, and puts the result together. */
  takeLast(heap: Heap, address: number): void {
    const pieces = [...this.#pieces.splice(0), this.#add(heap, address)];
    const { data, indices, indptr } = this.result;
    let count = 0;
    const copy = (piece: Arrays, start: number, end: number) => {
      copyItems(data, count, piece.data, start, end);
      copyItems(indices, count, piece.indices, start, end);
      count += end - start;
    };
    if (isInOrder(pieces))
      for (const piece of pieces) {
        const { stretches } = piece;
        for (let i = 0; i < stretches.length; i += 2) indptr[stretches[i] + 1] = count + stretches[i + 1];
        copy(piece, 0, piece.data.length);
      }
    else
      for (const { piece, row, start, end } of sortedStretches(pieces)) {
        copy(piece, start, end);
        indptr[row + 1] = count;
      }
    closeEmptyRows(indptr);
  }

  /** Adds entries of one value to the finished result. */
  insert(rows: Int32Array, columns: Int32Array, value: number): void {
    const { result, type } = this;
    const [{ length }, all] = [result.data, result.data.length + rows.length];
    const [rowOf, columnOf, values] = [rowsOfEntries(result, all), newIndexArray(all), newArray(type, all)];
    rowOf.set(rows, length);
    columnOf.set(result.indices);
    columnOf.set(columns, length);
    values.fill(value).set(result.data);
    this.#csr = fromEntries(rowOf, columnOf, values, type, this.rows, this.width);
  }

  /** A call that ran no kernel gets a tensor with no entries. */
  get result(): Csr {
    const { type, rows, width } = this;
    const entries = this.#entries;
    this.#csr ??= {
      data: newArray(type, entries),
      indices: newIndexArray(entries),
      indptr: newIndexArray(rows + 1),
      width,
    };
    return this.#csr;
  }
}

/** Gives each row without an end in `indptr` that of the row before. */
function closeEmptyRows(indptr: Int32Array): void {
  for (let row = 1, end = 0; row < indptr.length; row++) {
    if (indptr[row] > 0) end = indptr[row];
    else if (end > 0) indptr[row] = end;
  }
}

function isInOrder(pieces: readonly Arrays[]): boolean {
  let [row, column] = [0, 0];
  for (const { stretches, indices } of pieces)
    for (let i = 0, start = 0; i < stretches.length; start = stretches[i + 1], i += 2) {
      if ((stretches[i] - row || indices[start] - column) < 0) return false;
      row = stretches[i];
      column = indices[start];
    }
  return true;
}

function sortedStretches(pieces: readonly Arrays[]): Stretch[] {
  const all: Stretch[] = [];
  for (const piece of pieces)
    for (let i = 0, { stretches } = piece; i < stretches.length; i += 2)
      all.push({ piece, row: stretches[i], start: i && stretches[i - 1], end: stretches[i + 1] });
  return all.sort((a, b) => a.row - b.row || a.piece.indices[a.start] - b.piece.indices[b.start]);
}
