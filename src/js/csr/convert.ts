// The public conversions between dense and CSR tensors. They need no wasm.

import type { AnyValues, CsrTensor, DenseTensor, Input, Same, Triplets, TypedArray } from '../api/types.js';
import { copyCells, plainCells, readCells, readSource } from '../args/cells.js';
import { ALL_TYPES, newArray } from '../args/dtype.js';
import { readObject } from '../args/errors.js';
import { type Operand, readOperand } from '../args/operand.js';
import { checkHasRows, denseCells, type Frame, product, readFrame } from '../args/shape.js';
import { canonical, checkLength, checkPositions, readPositions, sortedCopy } from './arrays.js';
import { compress, expand } from './cells.js';
import { type Csr, fromEntries } from './entries.js';

const ANY_TENSOR = { types: ALL_TYPES, mayBeMatrix: true };

export const csrTensor = ({ data, indices, indptr }: Csr, { shape, layout }: Frame) =>
  ({ data, indices, indptr, shape: shape.slice(), layout }) as CsrTensor;

/** A fresh, dense copy of a tensor's cells. */
export function denseCopy(tensor: Operand): TypedArray {
  const cells = newArray(tensor.type, denseCells('the result', tensor.shape));
  if (tensor.csr) expand(canonical(tensor.csr), 0, cells);
  else copyCells(tensor, cells);
  return cells;
}

/** The CSR form of a tensor: sorted, with no stored zeros. NaN is stored. */
export function toCsr<D extends AnyValues>(dense: Input<D>): CsrTensor<Same<D>> {
  const tensor = readOperand('dense', dense, ANY_TENSOR);
  checkHasRows('dense', tensor);
  const { csr, type, shape } = tensor;
  if (!csr)
    return csrTensor(compress(plainCells(tensor), type, shape[0], product(shape, 1)), tensor) as CsrTensor<Same<D>>;
  return csrTensor(sortedCopy(canonical(csr), type), tensor) as CsrTensor<Same<D>>;
}

/** The dense form of a tensor. Duplicate entries add up. */
export function toDense<D extends AnyValues>(csr: Input<D>): DenseTensor<Same<D>> {
  const tensor = readOperand('csr', csr, ANY_TENSOR);
  return { data: denseCopy(tensor) as Same<D>, shape: tensor.shape.slice(), layout: tensor.layout };
}

/** A CSR tensor from entries in any order. Duplicates add up. */
export function csrFromTriplets<D extends AnyValues>(triplets: Triplets<D>): CsrTensor<Same<D>> {
  const given = readObject('triplets', triplets, '{ rows, columns, values, shape }');
  const frame = readFrame('triplets', given, undefined, ANY_TENSOR);
  checkHasRows('triplets', frame);
  const cells = readCells(readSource('triplets', given, given.values, ALL_TYPES, 'values'), undefined, ANY_TENSOR);
  const values = plainCells(cells);
  const limits = [frame.shape[0], product(frame.shape, 1)];
  const [rows, columns] = ['row', 'column'].map((noun, i) => {
    const name = `${noun}s`;
    const positions = readPositions(name, given[name]);
    checkLength(name, positions.length, values.length, 'the length of values');
    checkPositions(name, given[name], positions, limits[i], noun);
    return positions;
  });
  return csrTensor(fromEntries(rows, columns, values, cells.type, limits[0], limits[1]), frame) as CsrTensor<Same<D>>;
}
