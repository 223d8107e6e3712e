// The windows on one axis. The rules for output size and padding live here alone.

import { newIndexArray } from './dtype.js';
import {
  type Fields,
  isInteger,
  isList,
  MAX_INT,
  notAnInteger,
  readFlag,
  readInteger,
  wrongKind,
  wrongValue,
} from './errors.js';

interface Sizes {
  readonly size: number;
  readonly outputs: number;
  /** 0 unless the windows slide. */
  readonly kernel: number;
  readonly stride: number;
  readonly dilation: number;
  readonly padStart: number;
  readonly padEnd: number;
}

/** `edges` has one more entry than there are outputs. */
export type Axis = Sizes &
  ({ readonly kind: 'sliding' | 'adaptive' | 'bins' } | { readonly kind: 'edges'; readonly edges: Uint32Array });

export function readPerAxis(name: string, value: unknown, axis: number, rank: number): number {
  if (!Array.isArray(value)) return readInteger(name, value, 1);
  if (value.length !== rank) throw wrongValue(name, value, `a number, or a list of ${rank}: one for each spatial axis`);
  const entry = value[axis];
  if (isInteger(entry, 1)) return entry;
  throw notAnInteger(`${name}[${axis}]`, entry, 1);
}

const PADDING_FORMS = "a number, a list of numbers or [begin, end] pairs, 'valid', 'same' or 'same-lower'";

/** The padding of one axis, or where `same` padding puts its odd cell. */
function readPadding(padding: unknown, axis: number, rank: number): readonly [number, number] | 'end' | 'start' {
  if (typeof padding === 'string') {
    if (/^same([-_]upper)?$/i.test(padding)) return 'end';
    if (/^same[-_]lower$/i.test(padding)) return 'start';
    if (/^valid$/i.test(padding)) return [0, 0];
    throw wrongValue('padding', padding, PADDING_FORMS);
  }
  if (typeof padding === 'number') return [readInteger('padding', padding, 0), padding];
  if (!Array.isArray(padding)) throw wrongKind('padding', padding, PADDING_FORMS);
  if (padding.length !== rank) {
    const why =
      padding.length === 2 * rank ? '. A flat list is refused, because ONNX and WebNN order it differently' : '';
    throw wrongValue(
      'padding',
      padding,
      `a list of ${rank}: a number or a [begin, end] pair for each spatial axis${why}`,
    );
  }
  const entry: unknown = padding[axis];
  const pair = Array.isArray(entry) ? entry : [entry, entry];
  if (pair.length !== 2) throw wrongValue(`padding[${axis}]`, entry, 'a number or a [begin, end] pair');
  const [start, end] = pair;
  if (isInteger(start, 0) && isInteger(end, 0)) return [start, end];
  throw notAnInteger(`padding[${axis}]`, isInteger(start, 0) ? end : start, 0);
}

export function slidingAxis(options: Fields, size: number, axis: number, rank: number): Axis {
  const { stride: givenStride, dilation: givenDilation = 1, padding: givenPadding = 0 } = options;
  const kernel = readPerAxis('kernel', options.kernel, axis, rank);
  const stride = givenStride === undefined ? kernel : readPerAxis('stride', givenStride, axis, rank);
  const dilation = readPerAxis('dilation', givenDilation, axis, rank);
  const padding = readPadding(givenPadding, axis, rank);
  const ceilMode = readFlag('ceilMode', options.ceilMode);
  const extent = (kernel - 1) * dilation + 1;
  if (extent > MAX_INT)
    throw new RangeError(
      `kernel ${kernel} with dilation ${dilation} spans ${extent} cells, and the limit is ${MAX_INT}`,
    );

  if (typeof padding === 'string') {
    const outputs = Math.ceil(size / stride);
    const total = Math.max(0, (outputs - 1) * stride + extent - size);
    const padStart = padding === 'end' ? Math.floor(total / 2) : Math.ceil(total / 2);
    return { kind: 'sliding', size, outputs, kernel, stride, dilation, padStart, padEnd: total - padStart };
  }
  const [padStart, padEnd] = padding;
  const steps = (size + padStart + padEnd - extent) / stride;
  let outputs = (ceilMode ? Math.ceil(steps) : Math.floor(steps)) + 1;
  if (ceilMode && (outputs - 1) * stride - padStart >= size) outputs--;
  if (outputs < 1)
    throw new RangeError(
      `the kernel spans ${extent} cells, but must fit spatial axis ${axis}, which has ${size + padStart + padEnd} with its padding`,
    );
  return { kind: 'sliding', size, outputs, kernel, stride, dilation, padStart, padEnd };
}

const NO_KERNEL = { kernel: 0, stride: 1, dilation: 1, padStart: 0, padEnd: 0 };

export function adaptiveAxis({ outputSize }: Fields, size: number, axis: number, rank: number): Axis {
  return { kind: 'adaptive', size, outputs: readPerAxis('outputSize', outputSize, axis, rank), ...NO_KERNEL };
}

export function binsAxis({ bins }: Fields, size: number, axis: number, rank: number): Axis {
  const outputs = readPerAxis('bins', bins, axis, rank);
  if (outputs > size)
    throw wrongValue(
      'bins',
      bins,
      `at most ${size}, the cells of spatial axis ${axis}. For more results than cells, use outputSize`,
    );
  return { kind: 'bins', size, outputs, ...NO_KERNEL };
}

export function edgesAxis({ edges: given }: Fields, size: number, axis: number, rank: number): Axis {
  const forms = `a list of edges for each of the ${rank} spatial axes`;
  if (!isList(given)) throw wrongKind('edges', given, rank === 1 ? 'a list of whole numbers' : forms);
  const standsAlone = rank === 1 && !isList(given[0]);
  if (!standsAlone && given.length !== rank) throw wrongValue('edges', given, forms);
  const [name, list] = standsAlone ? ['edges', given] : [`edges[${axis}]`, given[axis]];
  if (!isList(list)) throw wrongKind(name, list, `a list: edges is ${forms}`);
  if (list.length < 2 || list.length > MAX_INT) throw wrongValue(`${name}.length`, list.length, `from 2 to ${MAX_INT}`);

  const edges = new Uint32Array(newIndexArray(list.length).buffer);
  for (let i = 0, least = 0; i < edges.length; i++) {
    const entry = list[i];
    // NumPy's searchsorted gives 64-bit integers.
    const edge = typeof entry === 'bigint' ? Number(entry) : entry;
    if (!isInteger(edge, least) || edge > size)
      throw (typeof edge === 'number' ? wrongValue : wrongKind)(
        `${name}[${i}]`,
        entry,
        `a whole number from ${least} to ${size}: edges count cells, and never fall`,
      );
    edges[i] = least = edge;
  }
  return { kind: 'edges', size, outputs: edges.length - 1, ...NO_KERNEL, edges };
}
