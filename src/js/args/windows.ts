// Turns the window options into numbers for each axis. The rules for output size and padding live here alone.

import type { AvgOptions, LpOptions, MaxBackwardOptions, Outline, Values } from '../api/types.js';
import {
  type Fields,
  isInteger,
  MAX_INT,
  notAnInteger,
  readFlag,
  readInteger,
  wrongKind,
  wrongValue,
} from './errors.js';
import { endOfSpatial, firstSpatial } from './layout.js';
import { anyPoolingOption, readOptions, WINDOW_OPTIONS } from './options.js';
import { checkLayoutOption, checkLimits, type Frame, readFrame, readLayoutOption, sameShape } from './shape.js';
import { readTensorObject } from './tensor.js';

export interface Axis {
  readonly size: number;
  readonly outputs: number;
  /** 0 for adaptive windows. */
  readonly kernel: number;
  readonly stride: number;
  readonly dilation: number;
  readonly padStart: number;
  readonly padEnd: number;
}

export interface Windows {
  readonly input: Frame;
  readonly output: Frame;
  readonly axes: readonly Axis[];
}

function readPerAxis(name: string, value: unknown, axis: number, rank: number): number {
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

function slidingAxis(options: Fields, size: number, axis: number, rank: number): Axis {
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
    return { size, outputs, kernel, stride, dilation, padStart, padEnd: total - padStart };
  }
  const [padStart, padEnd] = padding;
  const steps = (size + padStart + padEnd - extent) / stride;
  let outputs = (ceilMode ? Math.ceil(steps) : Math.floor(steps)) + 1;
  if (ceilMode && (outputs - 1) * stride - padStart >= size) outputs--;
  if (outputs < 1)
    throw new RangeError(
      `the kernel spans ${extent} cells, but must fit spatial axis ${axis}, which has ${size + padStart + padEnd} with its padding`,
    );
  return { size, outputs, kernel, stride, dilation, padStart, padEnd };
}

function adaptiveAxis(outputSize: unknown, size: number, axis: number, rank: number): Axis {
  const outputs = readPerAxis('outputSize', outputSize, axis, rank);
  return { size, outputs, kernel: 0, stride: 1, dilation: 1, padStart: 0, padEnd: 0 };
}

function workOutWindows(input: Frame, options: Fields): Windows {
  const { outputSize } = options;
  if (outputSize !== undefined) {
    const clash = WINDOW_OPTIONS.find((name) => name !== 'outputSize' && options[name] !== undefined);
    if (clash) throw new TypeError(`outputSize chooses its own windows, so ${clash} must not be given with it`);
  } else if (options.kernel === undefined) throw new TypeError('kernel is missing: give kernel, or else outputSize');

  const first = firstSpatial(input.layout);
  const rank = endOfSpatial(input.layout, input.shape.length) - first;
  const output = { shape: input.shape.slice(), layout: input.layout };
  const axes = new Array<Axis>(rank);
  for (let i = 0; i < rank; i++) {
    const size = input.shape[first + i];
    axes[i] = outputSize === undefined ? slidingAxis(options, size, i, rank) : adaptiveAxis(outputSize, size, i, rank);
    output.shape[first + i] = axes[i].outputs;
  }
  checkLimits('the output', output);
  return { input, output, axes };
}

/** A list can change and still be the same list, so a copy is kept. Padding has lists in a list. */
export const copyOf = (option: unknown, depth = 2): unknown =>
  Array.isArray(option) && depth > 0 && option.length < 4 ? option.map((item) => copyOf(item, depth - 1)) : option;

export function isSame(option: unknown, copy: unknown): boolean {
  if (!Array.isArray(copy)) return Object.is(option, copy);
  if (!Array.isArray(option) || option.length !== copy.length) return false;
  for (let i = 0; i < copy.length; i++) if (!isSame(option[i], copy[i])) return false;
  return true;
}

/** Checking a call's windows again would take a fifth of a tiny call, and programs repeat their calls. */
let latest: { readonly options: Fields; readonly windows: Windows } | undefined;

export function readWindows({ shape, layout }: Frame, given: Fields): Windows {
  const { kernel, stride, dilation, padding, ceilMode, outputSize } = given;
  if (latest) {
    const { options, windows } = latest;
    if (
      isSame(kernel, options.kernel) &&
      isSame(stride, options.stride) &&
      isSame(dilation, options.dilation) &&
      isSame(padding, options.padding) &&
      isSame(outputSize, options.outputSize) &&
      ceilMode === options.ceilMode &&
      layout === windows.input.layout &&
      sameShape(shape, windows.input.shape)
    )
      return windows;
  }
  const options = {
    kernel: copyOf(kernel),
    stride: copyOf(stride),
    dilation: copyOf(dilation),
    padding: copyOf(padding),
    outputSize: copyOf(outputSize),
    ceilMode,
  };
  latest = { options, windows: workOutWindows({ shape, layout }, options) };
  return latest.windows;
}

/** The shape that pooling `x` with these options gives. `x` needs only its shape and layout. */
export function outputShape(x: Outline | Values, options: MaxBackwardOptions | AvgOptions | LpOptions): number[] {
  const fields = readOptions('outputShape', options, anyPoolingOption());
  return readWindows(readOutline(readTensorObject('x', x), fields), fields).output.shape.slice();
}

/** The frame of an `x` whose values are not read. */
export function readOutline(x: Fields, options: Fields): Frame {
  const layout = readLayoutOption(options);
  return checkLayoutOption('x', readFrame('x', x, layout), layout);
}
