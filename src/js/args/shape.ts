// Shapes, and the limits on their sizes.

import type { Layout } from '../api/types.js';
import { type Fields, isInteger, MAX_INT, notAnInteger, show, wrongKind, wrongValue } from './errors.js';
import { imageShape } from './image.js';
import {
  endOfSpatial,
  type Frame,
  firstSpatial,
  hasBatch,
  hasChannelsFirst,
  hasChannelsLast,
  isFull,
  readLayout,
} from './layout.js';
import { isNested, nestedShape } from './nested.js';

export type { Frame };

/** Two axes that nothing names: a full layout says nothing of them. */
export const isBareMatrix = ({ shape, layout }: Frame): boolean => shape.length === 2 && isFull(layout);

/** Which ranks may go without a layout, where no axis needs to be known as spatial. */
export interface Leniency {
  readonly mayBeMatrix?: boolean;
  /** Three axes. */
  readonly mayLackLayout?: boolean;
}

export const UNNAMED: Leniency = { mayBeMatrix: true, mayLackLayout: true };

/** Three axes may be a batch of signals, one image or a volume. */
export const needsLayout = (shape: readonly number[]): boolean =>
  shape.length === 3 && (shape[0] !== 1 || shape[1] !== 1);

export function product(sizes: readonly number[], start = 0, end = sizes.length): number {
  let result = 1;
  for (let i = start; i < end; i++) result *= sizes[i];
  return result;
}

/** Kernels see every tensor as `[outer, ...spatial, inner]`. */
export const outerOf = ({ shape, layout }: Frame): number => product(shape, 0, firstSpatial(layout));
export const innerOf = ({ shape, layout }: Frame): number => (hasChannelsLast(layout) ? shape[shape.length - 1] : 1);

export const spatialOf = ({ shape, layout }: Frame): number[] =>
  shape.slice(firstSpatial(layout), endOfSpatial(layout, shape.length));

/** An axis that the layout leaves out counts as 1. */
export const batchOf = ({ shape, layout }: Frame): number => (hasBatch(layout) ? shape[0] : 1);
export const channelsOf = (frame: Frame): number =>
  hasChannelsFirst(frame.layout) ? frame.shape[+hasBatch(frame.layout)] : innerOf(frame);

/** The cells of one channel of one item. */
export const planeCells = ({ shape, layout }: Frame): number =>
  product(shape, firstSpatial(layout), endOfSpatial(layout, shape.length));

export function sameShape(a: readonly number[], b: readonly number[]): boolean {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return a.length === b.length;
}

/** What a shape of this rank lacks to suit the layout, if anything. */
function rankFault(rank: number, layout: Layout, mayBeMatrix: boolean): string | false {
  if (!isFull(layout)) return rank !== layout.length && `a size for each axis of the layout '${layout}'`;
  if (rank === 2)
    return !mayBeMatrix && "given a layout: 'HW' for a matrix, 'CW' for channels or 'NW' for a batch of signals";
  return (rank < 2 || rank > 5) && 'batch, channels and one to three spatial axes';
}

/** `owner` names the tensor that the shape belongs to. */
export function readShape(owner: string, given: unknown, layout: Layout, mayBeMatrix: boolean): number[] {
  if (!Array.isArray(given)) throw wrongKind(`${owner}.shape`, given, 'an array of sizes');
  const rank = given.length;
  const fault = rankFault(rank, layout, mayBeMatrix);
  if (fault) throw wrongValue(`${owner}.shape`, given, fault);
  const first = firstSpatial(layout);
  const end = endOfSpatial(layout, rank);
  const shape = [] as number[];
  let bound = 1;
  for (let i = 0; i < rank; i++) {
    const size = given[i];
    const least = i >= first && i < end ? 1 : 0;
    if (!isInteger(size, least)) throw notAnInteger(`${owner}.shape[${i}]`, size, least);
    shape.push(size | 0);
    bound *= size || 1;
  }
  if (bound > MAX_INT) checkLimits(owner, { shape, layout });
  return shape;
}

/** The limits of any tensor, sparse ones included. Of two axes, each has only its own limit. */
export function checkLimits(name: string, frame: Frame): void {
  const { shape } = frame;
  if (
    shape.length > 2
      ? product(shape, 1) > MAX_INT || planeCells(frame) > MAX_INT || outerOf(frame) > MAX_INT
      : shape[0] > MAX_INT || shape[1] > MAX_INT
  )
    throw new RangeError(
      `${name} is too large: its shape is ${show(shape)}, and the limit is ${MAX_INT} for the cells of one item and for the number of planes`,
    );
}

/** Only a CSR matrix can have a plane that is too large for indices. */
export function checkIndexable(name: string, frame: Frame): void {
  if (planeCells(frame) > MAX_INT)
    throw new RangeError(
      `${name} is too large for indices: its shape is ${show(frame.shape)}, and the limit is ${MAX_INT} cells`,
    );
}

/** CSR has a row for each item of the first axis, and a column for each cell of the rest. */
export function checkHasRows(name: string, { shape }: Frame): void {
  if (shape.length < 2) throw wrongValue(`${name}.shape`, shape, "of two axes or more for CSR, as in the layout 'NW'");
}

/** The cells of a tensor that is to be dense. */
export function denseCells(name: string, shape: readonly number[]): number {
  const cells = product(shape);
  if (cells <= MAX_INT) return cells;
  throw new RangeError(
    `${name} is too large: its shape is ${show(shape)}, and the limit of a dense tensor is ${MAX_INT} cells`,
  );
}

/** `layout` is for a tensor that states none. */
export function readFrame(name: string, tensor: Fields, layout?: Layout, leniency?: Leniency): Frame {
  const stated = tensor.layout === undefined ? undefined : readLayout(`${name}.layout`, tensor.layout);
  let shape = tensor.shape ?? tensor.dims;
  if (shape === undefined && tensor.width === undefined && isNested(tensor.data)) shape = nestedShape(tensor.data);
  const rank = (shape as unknown[] | undefined)?.length;
  if (shape === undefined && tensor.width !== undefined) {
    layout = 'NHWC';
    if (stated && stated !== layout) throw wrongValue(`${name}.layout`, stated, "'NHWC' for an image");
    shape = imageShape(name, tensor);
  } else if (stated && !(layout && rank === 2 && isFull(stated))) layout = stated;
  const isNamed = layout !== undefined;
  layout ??= rank === 1 ? 'W' : 'NCHW';
  const sizes = readShape(name, shape, layout, leniency?.mayBeMatrix ?? false);
  if (!isNamed && needsLayout(sizes) && !leniency?.mayLackLayout)
    throw wrongValue(
      `${name}.shape`,
      sizes,
      "given a layout: 'NCW' or 'NWC' for a batch of signals or tokens, 'HWC' or 'CHW' for an image, or 'DHW' for a volume",
    );
  return { shape: sizes, layout };
}

export function checkFrame(name: string, given: Frame, expected: Frame): void {
  if (given.layout !== expected.layout && !isBareMatrix(expected))
    throw wrongValue(`${name}.layout`, given.layout, show(expected.layout));
  if (!sameShape(given.shape, expected.shape)) throw wrongValue(`${name}.shape`, given.shape, show(expected.shape));
}

/** The option `layout`, which is for an `x` that states none. */
export const readLayoutOption = ({ layout }: Fields): Layout | undefined =>
  layout === undefined ? undefined : readLayout('layout', layout);

export function checkLayoutOption<F extends Frame>(name: string, frame: F, layout: Layout | undefined): F {
  if (layout && layout !== frame.layout)
    throw wrongValue('layout', layout, `left out, since ${name} has the layout '${frame.layout}'`);
  return frame;
}
