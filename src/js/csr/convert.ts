// The public conversions between dense and CSR tensors. They need no wasm.

import type { CsrTensor, DenseTensor, Same, TensorInput, Triplets, TypedArray, Values } from '../api/types.js';
import { ALL_TYPES, FLOAT64, newArray, readCellType } from '../args/dtype.js';
import { readObject } from '../args/errors.js';
import { fromPlainArray, type Operand, readOperand } from '../args/operand.js';
import { checkHasRows, denseCells, type Frame, product, readFrame } from '../args/shape.js';
import { canonical, checkLength, checkPositions, readPositions, sortedCopy } from './arrays.js';
import { compress, expand } from './cells.js';
import { type Csr, fromEntries } from './entries.js';

const ANY_TENSOR = { types: ALL_TYPES, mayBeMatrix: true };

export const csrTensor = ({ data, indices, indptr }: Csr, { shape, layout }: Frame) =>
  ({ data, indices, indptr, shape: shape.slice(), layout }) as CsrTensor;

/** A fresh, dense copy of a tensor's cells. */
export function denseCopy({ data, csr, type, shape }: Operand): TypedArray {
  const cells = newArray(type, denseCells('the result', shape));
  if (csr) expand(canonical(csr), 0, cells);
  else if (cells.length > 0) cells.set(data);
  return cells;
}

/** The CSR form of a tensor: sorted, with no stored zeros. NaN is stored. */
export function toCsr<D extends Values>(dense: TensorInput<D>): CsrTensor<Same<D>> {
  const tensor = readOperand('dense', dense, ANY_TENSOR);
  checkHasRows('dense', tensor);
  const { csr, type, shape } = tensor;
  if (!csr) return csrTensor(compress(tensor.data, type, shape[0], product(shape, 1)), tensor) as CsrTensor<Same<D>>;
  return csrTensor(sortedCopy(canonical(csr), type), tensor) as CsrTensor<Same<D>>;
}

/** The dense form of a tensor. Duplicate entries add up. */
export function toDense<D extends Values>(csr: TensorInput<D>): DenseTensor<Same<D>> {
  const tensor = readOperand('csr', csr, ANY_TENSOR);
  return { data: denseCopy(tensor) as Same<D>, shape: tensor.shape.slice(), layout: tensor.layout };
}

/** A CSR tensor from entries in any order. Duplicates add up. */
export function csrFromTriplets<D extends Values>(triplets: Triplets<D>): CsrTensor<Same<D>> {
  const given = readObject('triplets', triplets, '{ rows, columns, values, shape }');
  const frame = readFrame('triplets', given, undefined, true);
  checkHasRows('triplets', frame);
  const type = readCellType('values', given.values, ALL_TYPES);
  const values = type ? (given.values as TypedArray) : fromPlainArray('values', given.values as unknown[], FLOAT64);
  const limits = [frame.shape[0], product(frame.shape, 1)];
  const [rows, columns] = ['row', 'column'].map((noun, i) => {
    const name = `${noun}s`;
    const positions = readPositions(name, given[name]);
    checkLength(name, positions.length, values.length, 'the length of values');
    checkPositions(name, given[name], positions, limits[i], noun);
    return positions;
  });
  return csrTensor(fromEntries(rows, columns, values, type ?? FLOAT64, limits[0], limits[1]), frame) as CsrTensor<
    Same<D>
  >;
}
