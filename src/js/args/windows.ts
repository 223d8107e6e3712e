// Turns the window options into an `Axis` for each spatial axis.

import type { AnyValues, AvgOptions, Input, LpOptions, MaxBackwardOptions, Outline } from '../api/types.js';
import { type Axis, adaptiveAxis, binsAxis, edgesAxis, slidingAxis } from './axes.js';
import type { Fields } from './errors.js';
import { endOfSpatial, firstSpatial } from './layout.js';
import { anyPoolingOption, readOptions, WINDOW_OPTIONS } from './options.js';
import { checkLayoutOption, checkLimits, type Frame, readFrame, readLayoutOption, sameShape } from './shape.js';
import { readTensorObject } from './tensor.js';

export type { Axis };

export interface Windows {
  readonly input: Frame;
  readonly output: Frame;
  readonly axes: readonly Axis[];
}

/** The options that each choose a kind of window. */
const AXIS_READERS = { outputSize: adaptiveAxis, bins: binsAxis, edges: edgesAxis, kernel: slidingAxis };

function chooseReader(options: Fields): typeof slidingAxis {
  const given = WINDOW_OPTIONS.filter((name) => options[name] !== undefined);
  const chosen = Object.entries(AXIS_READERS).find(([name]) => given.includes(name));
  if (!chosen) throw new TypeError('kernel is missing: give kernel, or else outputSize, bins or edges');
  const [name, reader] = chosen;
  const clash = name !== 'kernel' && given.find((other) => other !== name);
  if (clash) throw new TypeError(`${name} chooses its own windows, so ${clash} must not be given with it`);
  return reader;
}

function workOutWindows(input: Frame, options: Fields): Windows {
  const readAxis = chooseReader(options);
  const first = firstSpatial(input.layout);
  const rank = endOfSpatial(input.layout, input.shape.length) - first;
  const output = { shape: input.shape.slice(), layout: input.layout };
  const axes = new Array<Axis>(rank);
  for (let i = 0; i < rank; i++) {
    axes[i] = readAxis(options, input.shape[first + i], i, rank);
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

function recallWindows({ shape, layout }: Frame, given: Fields): Windows {
  const { kernel, stride, dilation, padding, ceilMode, outputSize, bins } = given;
  // To compare edges would cost as much as to check them.
  if (given.edges !== undefined) return workOutWindows({ shape, layout }, given);
  if (latest) {
    const { options, windows } = latest;
    if (
      isSame(kernel, options.kernel) &&
      isSame(stride, options.stride) &&
      isSame(dilation, options.dilation) &&
      isSame(padding, options.padding) &&
      isSame(outputSize, options.outputSize) &&
      isSame(bins, options.bins) &&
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
    bins: copyOf(bins),
    ceilMode,
  };
  latest = { options, windows: workOutWindows({ shape, layout }, options) };
  return latest.windows;
}

export function readWindows(x: Frame, options: Fields): Windows {
  const windows = recallWindows(x, options);
  if (options.divisor !== undefined)
    for (const { kind, size, outputs } of windows.axes)
      if (kind === 'adaptive' && size % outputs !== 0)
        throw new RangeError(
          `outputSize makes ${outputs} windows of ${size} cells, which overlap, so divisor must not be given: it would sum some cells twice. Use bins, whose windows share no cell`,
        );
  return windows;
}

/** The shape that pooling `x` with these options gives. `x` needs only its shape and layout. */
export function outputShape(
  x: Outline | Input<AnyValues>,
  options: MaxBackwardOptions | AvgOptions | LpOptions,
): number[] {
  const fields = readOptions('outputShape', options, anyPoolingOption());
  return readWindows(readOutline(readTensorObject('x', x), fields), fields).output.shape.slice();
}

/** The frame of an `x` whose values are not read. */
export function readOutline(x: Fields, options: Fields): Frame {
  const layout = readLayoutOption(options);
  return checkLayoutOption('x', readFrame('x', x, layout), layout);
}
