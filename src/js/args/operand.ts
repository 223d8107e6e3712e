// Checks a tensor argument, whatever its kind.

import type { Layout, TypedArray } from '../api/types.js';
import { checkLength, type GivenCsr, readCsr } from '../csr/arrays.js';
import { type CellType, FLOAT64, isFloat, newArray, readCellType } from './dtype.js';
import { type Fields, show, withArticle, wrongKind, wrongValue } from './errors.js';
import { type Image, readImage } from './image.js';
import {
  checkHasRows,
  checkLayoutOption,
  denseCells,
  detachedHint,
  type Frame,
  isBareMatrix,
  product,
  readFrame,
  readLayoutOption,
} from './shape.js';
import { Block, blockOf, blockOfView, dataOf, readTensorObject } from './tensor.js';

/** A checked tensor. It has `csr`, or else its cells are `data`. */
export interface Operand extends Frame {
  readonly type: CellType;
  readonly data: TypedArray;
  /** Whether it was given as half floats. `type` is then float32. */
  readonly isHalf: boolean;
  readonly csr: GivenCsr | undefined;
  readonly image: Image | undefined;
  /** Of the resident tensor that `data` shows, which a getter of a later argument may dispose of. */
  readonly block: Block | undefined;
  /** The fields that the caller passed. */
  readonly given: Fields;
}

export interface Expectation {
  readonly types: readonly CellType[];
  /** The type that a plain array takes. */
  readonly plainType?: CellType | undefined;
  readonly mayBeMatrix?: boolean;
  /** A plain array cannot be, as it is read through a copy. */
  readonly isWritten?: boolean;
}

/** A copy of a plain array. Only floats may round. */
export function fromPlainArray(name: string, values: readonly unknown[], type: CellType): TypedArray {
  const data = newArray(type, values.length);
  const mayRound = isFloat(type);
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (typeof value !== 'number') throw wrongKind(`${name}[${i}]`, value, 'a number');
    data[i] = value;
    if (!mayRound && data[i] !== value) throw wrongValue(`${name}[${i}]`, value, `a value of ${type.dtype}`);
  }
  return data;
}

/** `inherited` is the layout of a tensor that states none. */
export function readOperand(name: string, value: unknown, expected: Expectation, inherited?: Layout): Operand {
  const block = value instanceof Block ? value : blockOf(value);
  const kept = block?.views.checked as Operand | undefined;
  // What does not fit goes on to get its error.
  if (
    block &&
    kept?.data === block.view(name) &&
    kept.layout === (inherited ?? block.layout ?? 'NCHW') &&
    expected.types.includes(kept.type) &&
    (expected.mayBeMatrix || !isBareMatrix(kept))
  )
    return kept;
  const operand = checkOperand(name, readTensorObject(name, value), expected, inherited);
  if (block) block.views.checked = operand;
  return operand;
}

function checkOperand(name: string, tensor: Fields, expected: Expectation, inherited: Layout | undefined): Operand {
  const given = dataOf(name, tensor);
  const frame = readFrame(name, tensor, inherited, expected.mayBeMatrix);
  const { shape, layout } = frame;
  const stated = readCellType(`${name}.data`, given, expected.types);
  if (!stated && expected.isWritten) throw wrongKind(`${name}.data`, given, 'a typed array');
  const type = stated ?? expected.plainType ?? FLOAT64;

  const isCsr = tensor.indices !== undefined || tensor.indptr !== undefined;
  const { length } = given as TypedArray;
  if (isCsr) checkHasRows(name, frame);
  else if (length !== denseCells(name, shape))
    checkLength(`${name}.data`, length, product(shape), `the cells of shape ${show(shape)}${detachedHint(given)}`);
  const data = stated ? (given as TypedArray) : fromPlainArray(`${name}.data`, given as unknown[], type);
  return {
    given: tensor,
    shape,
    layout,
    type,
    data,
    isHalf: false,
    image: tensor instanceof Block ? tensor.image : readImage(name, tensor, frame),
    csr: isCsr ? readCsr(name, tensor, data, type, shape[0], product(shape, 1)) : undefined,
    block: tensor instanceof Block ? tensor : blockOfView.get(data),
  };
}

/** A method's first tensor, to which the option `layout` applies. */
export function readInput(name: string, value: unknown, expected: Expectation, options: Fields): Operand {
  const layout = readLayoutOption(options);
  return checkLayoutOption(name, readOperand(name, value, expected, layout), layout);
}

export function readDenseOperand(name: string, value: unknown, expected: Expectation, inherited?: Layout): Operand {
  const operand = readOperand(name, value, expected, inherited);
  if (operand.csr) throw new TypeError(`${name} is a CSR tensor, but must be dense`);
  return operand;
}

export function checkSameType(name: string, given: CellType, expected: CellType, whose: string): void {
  if (given.dtype !== expected.dtype)
    throw new TypeError(
      `${name}.data is ${withArticle(given.Class.name)}, but must be ${expected.dtype}, like ${whose}`,
    );
}
