// Checks a tensor argument, whatever its kind.

import type { Layout, TypedArray } from '../api/types.js';
import { type Csr, checkLength, readCsr } from '../csr/arrays.js';
import { type CellType, FLOAT64, INT32, newArray, readCellType } from './dtype.js';
import { type Fields, show, withArticle, wrongKind, wrongValue } from './errors.js';
import { denseCells, type Frame, product, readFrame, readTensorObject } from './shape.js';

/** A checked tensor. It has `csr`, or else its cells are `data`. */
export interface Operand extends Frame {
  readonly type: CellType;
  readonly data: TypedArray;
  readonly csr: Csr | undefined;
  /** As the caller passed it. */
  readonly given: Fields;
}

export interface Expectation {
  readonly types: readonly CellType[];
  /** For a tensor that states none. */
  readonly layout?: Layout;
  /** The type that a plain array takes. */
  readonly plainType?: CellType | undefined;
  readonly mayBeMatrix?: boolean;
  /** A plain array cannot be, as it is read through a copy. */
  readonly isWritten?: boolean;
}

/** What reading an argument needs of a resident tensor. */
export abstract class Resident {
  /** @internal */
  abstract view(name: string): TypedArray;
  /** @internal */
  abstract operand(name: string, layout: Layout): Operand;
}

export const dataOf = (name: string, tensor: Fields): unknown =>
  tensor instanceof Resident ? tensor.view(name) : tensor.data;

/** A copy of a plain array. Only floats may round. */
export function fromPlainArray(name: string, values: readonly unknown[], type: CellType): TypedArray {
  const data = newArray(type, values.length);
  const mayRound = type.dtype.startsWith('float');
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (typeof value !== 'number') throw wrongKind(`${name}[${i}]`, value, 'a number');
    data[i] = value;
    if (!mayRound && data[i] !== value) throw wrongValue(`${name}[${i}]`, value, `a value of ${type.dtype}`);
  }
  return data;
}

export function readOperand(name: string, value: unknown, expected: Expectation): Operand {
  if (value instanceof Resident) {
    const operand = value.operand(name, expected.layout ?? 'NCHW');
    // What does not fit goes on to get its error.
    if (expected.types.includes(operand.type) && (operand.shape.length > 2 || expected.mayBeMatrix)) return operand;
  }
  const tensor = readTensorObject(name, value);
  const given = dataOf(name, tensor);
  const { shape, layout } = readFrame(name, tensor, expected.layout, expected.mayBeMatrix);
  const stated = readCellType(`${name}.data`, given, expected.types);
  if (!stated && expected.isWritten) throw wrongKind(`${name}.data`, given, 'a typed array');
  const type = stated ?? expected.plainType ?? (expected.types[0] === INT32 ? INT32 : FLOAT64);

  const isCsr = tensor.indices !== undefined || tensor.indptr !== undefined;
  const { length } = given as TypedArray;
  if (!isCsr && length !== denseCells(name, shape)) {
    const isDetached = stated && (given as TypedArray).buffer.byteLength === 0;
    const hint = isDetached
      ? '. Its buffer is empty or detached: a view of a resident tensor must be read again after memory grows'
      : '';
    checkLength(`${name}.data`, length, product(shape), `the cells of shape ${show(shape)}${hint}`);
  }
  const data = stated ? (given as TypedArray) : fromPlainArray(`${name}.data`, given as unknown[], type);
  return {
    given: tensor,
    shape,
    layout,
    type,
    data,
    csr: isCsr ? readCsr(name, tensor, data, type, shape[0], product(shape, 1)) : undefined,
  };
}

export function readDenseOperand(name: string, value: unknown, expected: Expectation): Operand {
  const operand = readOperand(name, value, expected);
  if (operand.csr) throw new TypeError(`${name} is a CSR tensor, but must be dense`);
  return operand;
}

export function checkSameType(name: string, given: CellType, expected: CellType, whose: string): void {
  if (given.dtype !== expected.dtype)
    throw new TypeError(
      `${name}.data is ${withArticle(given.Class.name)}, but must be ${expected.dtype}, like ${whose}`,
    );
}
