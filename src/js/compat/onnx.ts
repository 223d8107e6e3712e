// The attributes of ONNX's MaxPool, AveragePool and LpPool.
import { wrongKind, wrongValue } from '../args/errors.js';
import { flag, type Integer, integer, list } from './integers.js';
import type { TranslatedOptions } from './translated.js';

/** The attributes of a pooling node, under ONNX's names. */
export interface OnnxAttributes {
  kernel_shape: ArrayLike<Integer>;
  /** Defaults to 1, not to the kernel. */
  strides?: ArrayLike<Integer> | undefined;
  dilations?: ArrayLike<Integer> | undefined;
  /** The beginning of every axis, then the end of every axis. */
  pads?: ArrayLike<Integer> | undefined;
  auto_pad?: 'NOTSET' | 'VALID' | 'SAME_UPPER' | 'SAME_LOWER' | (string & {}) | undefined;
  ceil_mode?: Integer | undefined;
  count_include_pad?: Integer | undefined;
  p?: Integer | undefined;
  /** Concerns only ONNX's indices, so it is checked and passed over. */
  storage_order?: Integer | undefined;
}

const ATTRIBUTES = [
  'kernel_shape',
  'strides',
  'dilations',
  'pads',
  'auto_pad',
  'ceil_mode',
  'count_include_pad',
  'p',
  'storage_order',
];

const PADDING_MODES = new Map([
  ['VALID', 'valid'],
  ['SAME_UPPER', 'same-upper'],
  ['SAME_LOWER', 'same-lower'],
]);

function checkNames(attributes: unknown) {
  if (typeof attributes !== 'object' || attributes === null || Symbol.iterator in attributes)
    throw wrongKind('attributes', attributes, 'a plain object such as { kernel_shape: [2, 2] }');
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined && !ATTRIBUTES.includes(name))
      throw new TypeError(`'${name}' is not an attribute of ONNX pooling, which has ${ATTRIBUTES.join(', ')}`);
}

/**
 * An absent list is all `least`, which is ONNX's default for strides, dilations and pads alike.
 * Protobuf readers give an absent list as an empty one, and absent text as ''.
 */
function integers(name: string, value: unknown, length: number, least: number): number[] {
  const isEmpty = (Array.isArray(value) || ArrayBuffer.isView(value)) && (value as unknown[]).length === 0;
  if (value === undefined || isEmpty) return new Array(length).fill(least);
  return list(name, value, length).map((entry, index) => integer(`${name}[${index}]`, entry, least));
}

function paddingOf({ pads, auto_pad = 'NOTSET' }: OnnxAttributes, rank: number) {
  const cells = integers('pads', pads, 2 * rank, 0);
  if (auto_pad === 'NOTSET' || auto_pad === '')
    return cells.slice(0, rank).map((begin, axis) => [begin, cells[rank + axis]]);
  const mode = PADDING_MODES.get(auto_pad);
  if (!mode) {
    const wrong = typeof auto_pad === 'string' ? wrongValue : wrongKind;
    throw wrong('auto_pad', auto_pad, "'NOTSET', 'VALID', 'SAME_UPPER' or 'SAME_LOWER'");
  }
  // Exporters often write pads of zeros beside a mode, and those ask for nothing.
  if (cells.some((count) => count > 0))
    throw wrongValue('pads', cells, `absent or zeros when auto_pad is '${auto_pad}'`);
  return mode;
}

/**
 * The options that give the results of an ONNX pooling node, with ONNX's defaults.
 * An attribute that cannot be honoured is an error.
 *
 * @example pool.maxPool(tensor, fromOnnx({ kernel_shape: [3, 3], strides: [2, 2], pads: [1, 1, 1, 1] }))
 */
export function fromOnnx(attributes: OnnxAttributes): TranslatedOptions {
  checkNames(attributes);
  const { kernel_shape, strides, dilations, p, ceil_mode = 0, count_include_pad = 0, storage_order = 0 } = attributes;
  const rank = list('kernel_shape', kernel_shape, 1, 3).length;
  flag('storage_order', storage_order);
  return {
    kernel: integers('kernel_shape', kernel_shape, rank, 1),
    stride: integers('strides', strides, rank, 1),
    dilation: integers('dilations', dilations, rank, 1),
    padding: paddingOf(attributes, rank),
    ...(flag('ceil_mode', ceil_mode) && { ceilMode: true }),
    ...(flag('count_include_pad', count_include_pad) && { countIncludePad: true }),
    ...(p !== undefined && { p: integer('p', p, 1) }),
  };
}
