// Between CSR and runs of dense cells. A run starts at a flat offset in the whole tensor, and may span rows.

import type { TypedArray } from '../api/types.js';
import { type CellType, newArray, newIndexArray } from '../args/dtype.js';
import { MAX_INT } from '../args/errors.js';
import { type Csr, fromEntries } from './arrays.js';

/** The first entry of a row that is at or past `column`. */
function seek({ indices, indptr }: Csr, row: number, column: number): number {
  let [low, high] = [indptr[row], indptr[row + 1]];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (indices[middle] < column) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Writes the entries of a run into `cells`, which are zero. */
export function expand(csr: Csr, offset: number, cells: TypedArray): void {
  const { data, indices, width } = csr;
  for (let row = Math.floor(offset / width); row * width < offset + cells.length; row++) {
    const first = offset - row * width;
    const end = seek(csr, row, first + cells.length);
    for (let entry = seek(csr, row, first), shift = first | 0; entry < end; entry++)
      cells[indices[entry] - shift] = data[entry];
  }
}

/** Collects the non-zero cells of runs, which may come in any order. */
export class CsrBuilder {
  #data: TypedArray;
  #indices = newIndexArray(0);
  #count = 0;
  /** For each stretch of entries, its row and its end. */
  readonly #stretches: number[] = [];
  #reached = 0;
  #isInOrder = true;

  constructor(
    readonly type: CellType,
    readonly rows: number,
    readonly width: number,
  ) {
    this.#data = newArray(type, 0);
  }

  append(offset: number, cells: TypedArray): void {
    this.#isInOrder &&= offset >= this.#reached;
    this.#reached = offset + cells.length;
    for (let start = 0; start < cells.length; ) {
      const row = Math.floor((offset + start) / this.width);
      const shift = (offset - row * this.width) | 0;
      // Short stretches keep the room that each needs in proportion to the entries.
      const end = Math.min(cells.length, this.width - shift, start + 65536);
      this.#makeRoom(end - start);
      const [data, indices] = [this.#data, this.#indices];
      let count = this.#count;
      for (let i = start; i < end; i++) {
        // Writing every cell and keeping some has no branch to mispredict.
        const value = cells[i];
        data[count] = value;
        indices[count] = i + shift;
        count += +(value !== 0);
      }
      if (count > this.#count) this.#stretches.push(row, count);
      this.#count = count;
      start = end;
    }
  }

  #makeRoom(more: number): void {
    const needed = this.#count + more;
    if (needed <= this.#data.length) return;
    if (needed > MAX_INT) throw new RangeError(`the result is too large: the limit is ${MAX_INT} entries`);
    const [data, indices] = [newArray(this.type, 2 * needed), newIndexArray(2 * needed)];
    data.set(this.#data.subarray(0, this.#count));
    indices.set(this.#indices.subarray(0, this.#count));
    [this.#data, this.#indices] = [data, indices];
  }

  finish(): Csr {
    const [data, indices] = [this.#data.slice(0, this.#count), this.#indices.slice(0, this.#count)];
    const [stretches, { rows, width }] = [this.#stretches, this];
    if (!this.#isInOrder) {
      const rowOf = newIndexArray(data.length);
      for (let i = 0; i < stretches.length; i += 2) rowOf.fill(stretches[i], stretches[i - 1] ?? 0, stretches[i + 1]);
      return fromEntries(rowOf, indices, data, this.type, rows, width);
    }
    const indptr = newIndexArray(rows + 1);
    for (let i = 0; i < stretches.length; i += 2) indptr[stretches[i] + 1] = stretches[i + 1];
    for (let row = 0; row < rows; row++) indptr[row + 1] ||= indptr[row];
    return { data, indices, indptr, width };
  }
}

export function compress(cells: TypedArray, type: CellType, rows: number, width: number): Csr {
  const builder = new CsrBuilder(type, rows, width);
  builder.append(0, cells);
  return builder.finish();
}
