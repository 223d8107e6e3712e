// The `data` of a tensor, in any form, as a typed array. Only plain and nested arrays are copied.

import type { TypedArray } from '../api/types.js';
import { type CellType, FLOAT32, FLOAT64, isFloat, newArray, readCellType } from './dtype.js';
import { type Fields, show, typedArrayName, wrongKind, wrongValue } from './errors.js';
import { statesHalves } from './foreign.js';
import { valueOfHalf } from './half.js';
import { isNested, nestedShape, pathOfRow, readRows } from './nested.js';
import { denseCells } from './shape.js';
import { forEachLine, isContiguous, reachOf, readView, rowMajor, simplified, statesView, type View } from './view.js';

/** The cells of a tensor. `plainCells` gives them as they are meant, in order. */
export interface Cells {
  readonly type: CellType;
  /** Half floats may be a Uint16Array of their bits. Of a view, it is the stretch that the view reaches. */
  readonly data: TypedArray;
  /** Whether they were given as half floats. `type` is then float32. */
  readonly isHalf: boolean;
  /** Where they are in `data`, unless they are all of it, in order. */
  readonly view: View | undefined;
}

export interface ExpectedCells {
  readonly types: readonly CellType[];
  /** The type that a plain array takes. */
  readonly plainType?: CellType | undefined;
  /** Only a contiguous typed array can be, as any other is read through a copy. */
  readonly isWritten?: boolean;
  /** A plain array may then hold booleans and BigInts, and no null. */
  readonly isMask?: boolean;
}

/** An array whose kind has been checked, and none of whose cells has been read. */
export interface Source {
  readonly name: string;
  /** Undefined for plain numbers. */
  readonly type: CellType | undefined;
  readonly isHalf: boolean;
  readonly length: number;
  /** The array itself, or the rows of a nested one. */
  readonly rows: readonly ArrayLike<unknown>[];
  readonly nesting: readonly number[] | undefined;
}

/** `name` is that of the tensor, and `dataName` that of its array. */
export function readSource(
  name: string,
  tensor: Fields,
  data: unknown,
  types: readonly CellType[],
  dataName = `${name}.data`,
): Source {
  const nesting = isNested(data) ? nestedShape(data) : undefined;
  const rows = nesting ? readRows(dataName, data as unknown[], nesting) : [data as ArrayLike<unknown>];
  const sample = nesting ? (rows.find((row) => !Array.isArray(row)) ?? data) : data;
  const kind = typedArrayName(sample);
  const hasBits = kind !== undefined && statesHalves(name, tensor, kind);
  if (hasBits && nesting) throw wrongKind(dataName, data, 'one Uint16Array, to hold the bits of half floats');
  const isHalf = (hasBits || kind === 'Float16Array') && types.includes(FLOAT32);
  const type = isHalf ? FLOAT32 : readCellType(dataName, sample, types);
  return { name: dataName, type, isHalf, length: rows.length * rows[0].length, rows, nesting };
}

/** The number that a plain array's item stands for, if it is not one itself. */
function numberOf(value: unknown, type: CellType, isMask: boolean | undefined): number | undefined {
  if (isMask) return typeof value === 'boolean' || typeof value === 'bigint' ? Number(value) : undefined;
  return value === null && isFloat(type) ? NaN : undefined;
}

function copyLine(from: TypedArray, first: number, step: number, to: TypedArray, start: number, end: number): void {
  if (step === 1 && end - start > 16) to.set(from.subarray(first, first + end - start), start);
  else for (let cell = start, i = first; cell < end; cell++, i += step) to[cell] = from[i];
}

/** Copies items of a plain array while they are numbers that `to` holds, and returns the cell at which it stopped. */
function copyNumbers(
  from: readonly unknown[],
  first: number,
  step: number,
  to: TypedArray,
  start: number,
  end: number,
  mayRound: boolean,
) {
  for (let cell = start, i = first; cell < end; cell++, i += step) {
    const item = from[i];
    if (typeof item !== 'number') return cell;
    to[cell] = item;
    if (!mayRound && to[cell] !== item) return cell;
  }
  return end;
}

/** Copies a view of a plain or nested array. Only floats may round. */
function copyOf({ name, rows, nesting }: Source, view: View, cells: number, type: CellType, isMask?: boolean) {
  const [data, mayRound, width] = [newArray(type, cells), isFloat(type), rows[0].length];
  const copyFromRow = (number: number, column: number, step: number, start: number, end: number) => {
    const row = rows[number];
    if (!Array.isArray(row)) return copyLine(row as TypedArray, column, step, data, start, end);
    for (let cell = start; cell < end; cell++) {
      cell = copyNumbers(row, column + (cell - start) * step, step, data, cell, end, mayRound);
      if (cell === end) return;
      const i = column + (cell - start) * step;
      const value = numberOf(row[i], type, isMask);
      if (value === undefined) {
        const itemName = `${name}${nesting ? pathOfRow(nesting, nesting.length - 1, number) : ''}[${i}]`;
        if (typeof row[i] === 'number') throw wrongValue(itemName, row[i], `a value of ${type.dtype}`);
        throw wrongKind(itemName, row[i], isMask ? 'a number or a boolean' : 'a number');
      }
      data[cell] = value;
    }
  };
  forEachLine(view, cells, (position, step, count, first) => {
    for (let done = 0; done < count; ) {
      const at = position + done * step;
      const column = at % width;
      const inRow = step === 0 ? count : Math.floor((step > 0 ? width - 1 - column : column) / Math.abs(step)) + 1;
      const start = first + done;
      done = Math.min(count, done + inRow);
      copyFromRow((at - column) / width, column, step, start, first + done);
    }
  });
  return data;
}

/** Where the cells of `shape` are in the source, if the tensor says. Otherwise they must be all of it. */
export function locateCells(name: string, tensor: Fields, source: Source, shape: readonly number[]): View | undefined {
  const cells = denseCells(name, shape);
  if (statesView(tensor)) return readView(name, tensor, shape, source.length);
  if (source.length === cells) return undefined;
  throw wrongValue(`${source.name}.length`, source.length, `${cells}, the cells of shape ${show(shape)}`);
}

/** The cells of a view of the source, or else all of them. */
export function readCells(source: Source, located: View | undefined, expected: ExpectedCells): Cells {
  const { name, isHalf, rows } = source;
  const type = source.type ?? expected.plainType ?? FLOAT64;
  const view = located && simplified(located);
  const cells = view ? view.sizes.reduce((a, b) => a * b) : source.length;
  const isStrided = view !== undefined && !isContiguous(view);
  if (expected.isWritten) {
    if (!source.type || source.nesting) throw wrongKind(name, source.nesting ? rows : rows[0], 'a typed array');
    if (isHalf) throw new TypeError(`${name} holds half floats (float16), but must be a Float32Array to be written`);
    if (isStrided)
      throw new RangeError(`${name} is read at strides, but must be contiguous and row-major to be written`);
  }
  if (!source.type || rows.length > 1)
    return {
      type,
      data: copyOf(source, view ?? rowMajor([cells]), cells, type, expected.isMask),
      isHalf,
      view: undefined,
    };

  const array = rows[0] as TypedArray;
  const Class = isHalf ? Uint16Array : type.Class;
  if (!view && array.constructor === Class) return { type, data: array, isHalf, view };
  // A fresh array of the base class has none of a subclass's code, which could otherwise run in the middle of a call.
  const [first, last] = view ? reachOf(view) : [0, cells - 1];
  const start = array.byteOffset + first * array.BYTES_PER_ELEMENT;
  const data = new (Class as CellType['Class'])(array.buffer, start, last + 1 - first);
  return { type, data, isHalf, view: isStrided ? { ...view, offset: view.offset - first } : undefined };
}

/** Whether `data` has the bits of half floats. */
export const hasHalfBits = ({ isHalf, data }: Partial<Cells>): boolean => !!isHalf && data?.BYTES_PER_ELEMENT === 2;

/** Fills `to` with the cells, in order. */
export function copyCells(cells: Cells, to: TypedArray): TypedArray {
  const { data, view = rowMajor([to.length]) } = cells;
  forEachLine(view, to.length, (position, step, count, first) => {
    if (!hasHalfBits(cells)) copyLine(data, position, step, to, first, first + count);
    else for (let i = 0; i < count; i++) to[first + i] = valueOfHalf(data[position + i * step]);
  });
  return to;
}

/** The cells in order and in their type: `data` if it is that, and else a copy. */
export function plainCells(cells: Cells): TypedArray {
  const { type, data, view } = cells;
  if (!view && !hasHalfBits(cells)) return data;
  return copyCells(cells, newArray(type, view?.sizes.reduce((a, b) => a * b) ?? data.length));
}
