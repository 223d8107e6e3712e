// Checks a tensor argument, whatever its kind.

import type { Layout } from '../api/types.js';
import { type GivenCsr, readCsr } from '../csr/arrays.js';
import { type Cells, type ExpectedCells, locateCells, plainCells, readCells, readSource } from './cells.js';
import type { CellType } from './dtype.js';
import { type Fields, withArticle, wrongKind } from './errors.js';
import { type Image, readImage } from './image.js';
import {
  checkHasRows,
  checkLayoutOption,
  type Frame,
  isBareMatrix,
  type Leniency,
  needsLayout,
  product,
  readFrame,
  readLayoutOption,
} from './shape.js';
import { Block, blockOf, blockOfView, dataOf, readTensorObject } from './tensor.js';
import { statesView } from './view.js';

/** A checked tensor. If it has `csr`, its cells are the values of the entries. */
export interface Operand extends Frame, Cells {
  readonly csr: GivenCsr | undefined;
  readonly image: Image | undefined;
  /** The resident tensor whose cells `data` is. A getter of a later argument may dispose of it. */
  readonly block: Block | undefined;
  /** The fields that the caller passed. */
  readonly given: Fields;
}

export interface Expectation extends ExpectedCells, Leniency {}

export const isCsr = (tensor: Fields): boolean => tensor.indices !== undefined || tensor.indptr !== undefined;

export const imageOf = (name: string, tensor: Fields, frame: Frame): Image | undefined =>
  tensor instanceof Block ? tensor.image : readImage(name, tensor, frame);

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
    (expected.mayBeMatrix || !isBareMatrix(kept)) &&
    (inherited || block.layout || !needsLayout(kept.shape))
  )
    return kept;
  const operand = checkOperand(name, readTensorObject(name, value), expected, inherited);
  if (block) block.views.checked = operand;
  return operand;
}

function checkOperand(name: string, tensor: Fields, expected: Expectation, inherited: Layout | undefined): Operand {
  const array = dataOf(name, tensor);
  return readInFrame(name, tensor, array, readFrame(name, tensor, inherited, expected), expected);
}

/** The operand of a tensor whose frame is known, and whose `data` is `array`. */
export function readInFrame(name: string, given: Fields, array: unknown, frame: Frame, expected: Expectation): Operand {
  const { shape, layout } = frame;
  const source = readSource(name, given, array, expected.types);
  const image = imageOf(name, given, frame);
  // It throws if the array shows a resident tensor that has been disposed.
  const owner = blockOfView.get(array as object);
  const whole = owner?.view(name);
  if (!isCsr(given)) {
    const { type, data, isHalf, view } = readCells(source, locateCells(name, given, source, shape), expected);
    const block = data === whole && !isHalf ? owner : undefined;
    return { given, shape, layout, type, data, isHalf, view, image, csr: undefined, block };
  }
  checkHasRows(name, frame);
  if (statesView(given)) throw new TypeError(`${name} is a CSR tensor, so it must have no stride, offset or order`);
  if (source.nesting) throw wrongKind(source.name, array, 'a flat array of the values of the entries');
  const values = readCells(source, undefined, expected);
  const [{ type, isHalf }, data] = [values, plainCells(values)];
  const csr = readCsr(name, given, data, type, shape[0], product(shape, 1));
  return {
    given,
    shape,
    layout,
    type,
    data,
    isHalf,
    view: undefined,
    image,
    csr,
    block: data === whole ? owner : undefined,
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
