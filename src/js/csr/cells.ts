// Between CSR and runs of dense cells. A run starts at a flat offset in the whole tensor, and may span rows.

import type { TypedArray } from '../api/types.js';
import { type CellType, newArray, newIndexArray } from '../args/dtype.js';
import type { Csr } from './entries.js';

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

/** The cells that are not zero. Counting them first spares arrays that grow. */
export function compress(cells: TypedArray, type: CellType, rows: number, width: number): Csr {
  let count = 0;
  for (let i = 0; i < cells.length; i++) count += +(cells[i] !== 0);
  const [data, indices, indptr] = [newArray(type, count), newIndexArray(count), newIndexArray(rows + 1)];
  for (let row = 0, first = 0, next = 0; row < rows; first += width) {
    for (let column = 0; column < width && next < count; column++) {
      // Writing every cell and keeping some has no branch to mispredict.
      const value = cells[first + column];
      data[next] = value;
      indices[next] = column;
      next += +(value !== 0);
    }
    indptr[++row] = next;
  }
  return { data, indices, indptr, width };
}
