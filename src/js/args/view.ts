// Views: dense tensors whose cells lie at strides from an offset.

import { type Fields, isList, readFlag, show, wrongKind, wrongValue } from './errors.js';

/** Cell `[i, j, …]` of `sizes` is at `offset + i * strides[0] + j * strides[1] + …`. */
export interface View {
  readonly sizes: readonly number[];
  readonly strides: readonly number[];
  readonly offset: number;
}

export function rowMajor(sizes: readonly number[]): View {
  const strides = sizes.map(() => 1);
  for (let axis = sizes.length - 1; axis > 0; axis--) strides[axis - 1] = strides[axis] * sizes[axis];
  return { sizes, strides, offset: 0 };
}

function readWhole(name: string, value: unknown): number {
  if (Number.isSafeInteger(value)) return value as number;
  throw (typeof value === 'number' ? wrongValue : wrongKind)(name, value, 'a whole number of cells');
}

function readStrides(name: string, tensor: Fields, field: string, rank: number): number[] | undefined {
  const value = tensor[field] ?? undefined;
  // In Transformers.js it is a method.
  const given: unknown = typeof value === 'function' ? value.call(tensor) : value;
  if (given === undefined) return undefined;
  if (!isList(given) || given.length !== rank)
    throw (isList(given) ? wrongValue : wrongKind)(`${name}.${field}`, given, `a list of ${rank}: one for each axis`);
  return Array.from(given, (stride, axis) => readWhole(`${name}.${field}[${axis}]`, stride));
}

/** Whether any field may say that the cells are not simply all of `data`, in order. */
export const statesView = ({ stride, strides, offset, fortranOrder, order }: Fields): boolean =>
  (stride ?? strides ?? offset ?? undefined) !== undefined || !!fortranOrder || order === 'F';

/** The first and the last position that a view with cells reaches. */
export function reachOf({ sizes, strides, offset }: View): [number, number] {
  const reach: [number, number] = [offset, offset];
  for (let axis = 0; axis < sizes.length; axis++) reach[+(strides[axis] > 0)] += (sizes[axis] - 1) * strides[axis];
  return reach;
}

/** The view that a tensor states, of data with `length` cells. */
export function readView(name: string, tensor: Fields, sizes: readonly number[], length: number): View {
  const [stride, plural] = ['stride', 'strides'].map((field) => readStrides(name, tensor, field, sizes.length));
  if (stride?.some((step, axis) => plural && step !== plural[axis]))
    throw wrongValue(`${name}.strides`, plural, `left out, or equal to ${name}.stride`);
  const isColumnMajor = readFlag(`${name}.fortranOrder`, tensor.fortranOrder ?? false) || tensor.order === 'F';
  const implied = isColumnMajor ? [...rowMajor([...sizes].reverse()).strides].reverse() : rowMajor(sizes).strides;
  const view = { sizes, strides: stride ?? plural ?? implied, offset: readWhole(`${name}.offset`, tensor.offset ?? 0) };
  const [first, last] = reachOf(view);
  if ((first < 0 || last >= length) && !sizes.includes(0))
    throw new RangeError(
      `${name} has the shape ${show(sizes)}, the strides ${show(view.strides)} and the offset ${view.offset}, which reach cell ${first < 0 ? first : last}, but must stay inside its data of ${length} cells. Strides and offset count cells, not bytes`,
    );
  return view;
}

/** The same cells in the same order, on as few axes as can be, and at least one. */
export function simplified(view: View): View {
  if (view.sizes.includes(0)) return rowMajor([0]);
  const [sizes, strides]: number[][] = [[], []];
  view.sizes.forEach((size, axis) => {
    const stride = view.strides[axis];
    if (size === 1) return;
    const continues = strides.at(-1) === size * stride;
    sizes.push(continues ? size * (sizes.pop() as number) : size);
    strides[sizes.length - 1] = stride;
  });
  return sizes.length > 0 ? { sizes, strides, offset: view.offset } : { ...rowMajor([1]), offset: view.offset };
}

/** Of a simplified view. */
export const isContiguous = ({ strides }: View): boolean => strides.length === 1 && strides[0] === 1;

/** Where the cell is that has this number in row-major order. */
export function positionOf({ sizes, strides, offset }: View, cell: number): number {
  let position = offset;
  for (let axis = sizes.length - 1, rest = cell; rest > 0; rest = Math.floor(rest / sizes[axis--]))
    position += (rest % sizes[axis]) * strides[axis];
  return position;
}

/** Visits each line along the last axis, in order. `cell` is the number of its first cell. */
export function forEachLine(
  view: View,
  cells: number,
  visit: (position: number, step: number, count: number, cell: number) => void,
): void {
  const last = view.sizes.length - 1;
  const [count, step] = [view.sizes[last], view.strides[last]];
  for (let cell = 0; cell < cells; cell += count) visit(positionOf(view, cell), step, count, cell);
}
