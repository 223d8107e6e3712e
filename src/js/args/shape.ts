// Shapes and layouts, and the limits on their sizes.

import type { Layout } from '../api/types.js';
import {
  type Fields,
  isInteger,
  MAX_INT,
  notAnInteger,
  readInteger,
  readObject,
  show,
  wrongKind,
  wrongValue,
} from './errors.js';

/** A checked shape and layout. The shape is a copy. */
export interface Frame {
  readonly shape: readonly number[];
  readonly layout: Layout;
}

export function readLayout(name: string, layout: unknown): Layout {
  if (layout === 'NCHW' || layout === 'NHWC') return layout;
  if (typeof layout === 'string') {
    if (/^(nc(w|hw|dhw)|channels_?first)$/i.test(layout)) return 'NCHW';
    if (/^(n(w|hw|dhw)c|channels_?last)$/i.test(layout)) return 'NHWC';
  }
  throw (typeof layout === 'string' ? wrongValue : wrongKind)(name, layout, "'NCHW' or 'NHWC'");
}

/** Where the spatial axes begin in a shape. */
export const firstSpatial = (layout: Layout): number => (layout === 'NCHW' ? 2 : 1);

export const channelsOf = ({ shape, layout }: Frame): number => shape[layout === 'NCHW' ? 1 : shape.length - 1];

export function product(sizes: readonly number[], start = 0, end = sizes.length): number {
  let result = 1;
  for (let i = start; i < end; i++) result *= sizes[i];
  return result;
}

/** The cells of one channel of one item. */
export const planeCells = ({ shape, layout }: Frame): number =>
  product(shape, firstSpatial(layout), firstSpatial(layout) + shape.length - 2);

/** Kernels see every tensor as `[outer, ...spatial, inner]`. */
export const outerOf = ({ shape, layout }: Frame): number => (layout === 'NCHW' ? shape[0] * shape[1] : shape[0]);
export const innerOf = (frame: Frame): number => (frame.layout === 'NCHW' ? 1 : channelsOf(frame));

export function sameShape(a: readonly number[], b: readonly number[]): boolean {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return a.length === b.length;
}

/** `owner` names the tensor that the shape belongs to. */
export function readShape(owner: string, given: unknown, layout: Layout, mayBeMatrix: boolean): number[] {
  if (!Array.isArray(given)) throw wrongKind(`${owner}.shape`, given, 'an array of sizes');
  const rank = given.length;
  if (rank > 5 || rank < (mayBeMatrix ? 2 : 3))
    throw wrongValue(`${owner}.shape`, given, 'batch, channels and one to three spatial axes');
  const [first, shape] = [firstSpatial(layout), [] as number[]];
  for (let i = 0; i < rank; i++) {
    const [size, least] = [given[i], i >= first && i < first + rank - 2 ? 1 : 0];
    if (!isInteger(size, least)) throw notAnInteger(`${owner}.shape[${i}]`, size, least);
    shape.push(size | 0);
  }
  checkLimits(owner, { shape, layout });
  return shape;
}

/** The limits of any tensor, sparse ones included. */
export function checkLimits(name: string, frame: Frame): void {
  const { shape } = frame;
  if (product(shape, 1) > MAX_INT || planeCells(frame) > MAX_INT || (shape.length > 2 && outerOf(frame) > MAX_INT))
    throw new RangeError(
      `${name} is too large: its shape is ${show(shape)}, and the limit is ${MAX_INT} for the cells of one item and for the number of planes`,
    );
}

/** The cells of a tensor that is to be dense. */
export function denseCells(name: string, shape: readonly number[]): number {
  const cells = product(shape);
  if (cells <= MAX_INT) return cells;
  throw new RangeError(
    `${name} is too large: its shape is ${show(shape)}, and the limit of a dense tensor is ${MAX_INT} cells`,
  );
}

export const readTensorObject = (name: string, value: unknown): Fields =>
  readObject(name, value, 'a tensor: { data, shape }');

/** `layout` is for a tensor that states none. */
export function readFrame(name: string, tensor: Fields, layout: Layout = 'NCHW', mayBeMatrix = false): Frame {
  const stated = tensor.layout === undefined ? undefined : readLayout(`${name}.layout`, tensor.layout);
  const shape = tensor.shape ?? tensor.dims;
  if (shape !== undefined || tensor.width === undefined)
    return { shape: readShape(name, shape, stated ?? layout, mayBeMatrix), layout: stated ?? layout };
  if (stated === 'NCHW') throw wrongValue(`${name}.layout`, tensor.layout, "'NHWC' for an image");
  const image = [1, readInteger(`${name}.height`, tensor.height, 1), readInteger(`${name}.width`, tensor.width, 1), 4];
  return { shape: readShape(name, image, 'NHWC', false), layout: 'NHWC' };
}

export function checkFrame(name: string, given: Frame, expected: Frame): void {
  // A matrix has no layout to speak of.
  if (given.layout !== expected.layout && expected.shape.length > 2)
    throw wrongValue(`${name}.layout`, given.layout, show(expected.layout));
  if (!sameShape(given.shape, expected.shape)) throw wrongValue(`${name}.shape`, given.shape, show(expected.shape));
}
