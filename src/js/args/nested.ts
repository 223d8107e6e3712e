// Nested arrays, whose innermost rows are plain or typed.

import { isList, typedArrayName, withArticle, wrongKind, wrongValue } from './errors.js';

/** One more than any tensor has, which also ends an array that holds itself. */
const MOST_AXES = 6;

export const isNested = (data: unknown): data is ArrayLike<unknown>[] => Array.isArray(data) && isList(data[0]);

/** The shape that the first row at each depth implies. */
export function nestedShape(data: unknown): number[] {
  const shape = [];
  for (let row = data; isList(row) && shape.length < MOST_AXES; row = row[0]) shape.push(row.length);
  return shape;
}

/** The indices of the row with this number among those at `depth`, as `[1][0]`. */
export function pathOfRow(shape: readonly number[], depth: number, row: number): string {
  const size = shape[depth - 1];
  return depth === 0 ? '' : `${pathOfRow(shape, depth - 1, Math.floor(row / size))}[${row % size}]`;
}

/** The innermost rows, in order. They have one length, and those that are typed have one type. */
export function readRows(name: string, data: ArrayLike<unknown>, shape: readonly number[]): ArrayLike<unknown>[] {
  let rows = [data];
  for (let depth = 1; depth < shape.length; depth++) {
    const inner: ArrayLike<unknown>[] = [];
    const nameOfNext = () => name + pathOfRow(shape, depth, inner.length);
    let kind: string | undefined;
    for (const outer of rows)
      for (let i = 0; i < outer.length; i++) {
        const row = outer[i];
        if (!isList(row)) throw wrongKind(nameOfNext(), row, 'a row, like the first: an array is ragged');
        if (row.length !== shape[depth])
          throw wrongValue(`${nameOfNext()}.length`, row.length, `${shape[depth]}, like the first: rows are ragged`);
        kind ??= typedArrayName(row);
        if (kind && (typedArrayName(row) ?? kind) !== kind)
          throw wrongKind(nameOfNext(), row, `${withArticle(kind)}, like the rows before it`);
        inner.push(row);
      }
    rows = inner;
  }
  return rows;
}
