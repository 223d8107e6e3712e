// Pools an RGBA picture without the library, as a careful programmer would: a loop for each operation, a pixel
// read and written as one word, and the windows clipped beforehand, so that no tap is tested.
import type { Call } from '../settings/operation';
import { RANGES, sorts } from '../settings/values';
import type { Rgba } from './pixels';

/** A word a pixel, or for a norm four floats. */
type Result = Int32Array | Float32Array;

/** The windows along one axis. Places are counted in pixels from the picture's start. */
interface Axis {
  first: Int32Array;
  end: Int32Array;
  step: number;
  /** How many taps an average counts. */
  taps: Int32Array;
}

function axisOf({ window, extra }: Call, size: number, pitch: number): Axis {
  const { kernel, stride, padding, dilation, ceilMode } = window;
  const steps = (size + 2 * padding - (kernel - 1) * dilation - 1) / stride;
  let outputs = (ceilMode ? Math.ceil(steps) : Math.floor(steps)) + 1;
  if (ceilMode && (outputs - 1) * stride - padding >= size) outputs--;

  const [first, end, taps] = [0, 0, 0].map(() => new Int32Array(outputs));
  for (let output = 0; output < outputs; output++) {
    const start = output * stride - padding;
    const tapsBefore = (place: number) => Math.min(kernel, Math.max(0, Math.ceil((place - start) / dilation)));
    first[output] = (start + tapsBefore(0) * dilation) * pitch;
    end[output] = (start + tapsBefore(size) * dilation) * pitch;
    taps[output] = extra.countIncludePad ? tapsBefore(size + padding) : tapsBefore(size) - tapsBefore(0);
  }
  return { first, end, step: dilation * pitch, taps };
}

/** With all bits of `flip` set, it finds the least: that is the greatest of the complements. */
function maxRow(x: Int32Array, y: Result, rows: Axis, row: number, { first, end, step }: Axis, flip: number) {
  const [top, bottom, down] = [rows.first[row], rows.end[row], rows.step];
  for (let column = 0, to = row * first.length; column < first.length; column++, to++) {
    let r = 0;
    let g = 0;
    let b = 0;
    let a = 0;
    for (let line = top; line < bottom; line += down)
      for (let at = line + first[column], stop = line + end[column]; at < stop; at += step) {
        const pixel = x[at] ^ flip;
        r = Math.max(r, pixel & 255);
        g = Math.max(g, (pixel >> 8) & 255);
        b = Math.max(b, (pixel >> 16) & 255);
        a = Math.max(a, pixel >>> 24);
      }
    y[to] = (r | (g << 8) | (b << 16) | (a << 24)) ^ flip;
  }
}

/** The excess rounds an exact half up although `share` is inexact, and is too small to move any other mean. */
const HALF = 0.500001;

/** Colours are weighted by alpha. */
function averageRow(x: Int32Array, y: Result, rows: Axis, row: number, { first, end, step, taps }: Axis) {
  const [top, bottom, down, height] = [rows.first[row], rows.end[row], rows.step, rows.taps[row]];
  for (let column = 0, to = row * first.length; column < first.length; column++, to++) {
    let r = 0;
    let g = 0;
    let b = 0;
    let a = 0;
    for (let line = top; line < bottom; line += down)
      for (let at = line + first[column], stop = line + end[column]; at < stop; at += step) {
        const pixel = x[at];
        r += (pixel & 255) * (pixel >>> 24);
        g += ((pixel >> 8) & 255) * (pixel >>> 24);
        b += ((pixel >> 16) & 255) * (pixel >>> 24);
        a += pixel >>> 24;
      }
    const share = 1 / (a || 1);
    const alpha = a / (height * taps[column] || 1) + HALF;
    y[to] = (r * share + HALF) | ((g * share + HALF) << 8) | ((b * share + HALF) << 16) | (alpha << 24);
  }
}

/** The first of the longest runs. */
function modeOf(sorted: Uint8Array, count: number) {
  let mode = 0;
  for (let at = 0, most = 0; at + most < count; at++)
    for (; at + most < count && sorted[at + most] === sorted[at]; most++) mode = sorted[at];
  return mode;
}

const medianOf = (sorted: Uint8Array, count: number) =>
  count && (sorted[(count - 1) >> 1] + sorted[count >> 1] + 1) >> 1;

/** Sorts each channel of a window by insertion, as it reads it. */
function sortingRow(x: Int32Array, y: Result, rows: Axis, row: number, columns: Axis, pick: typeof modeOf) {
  const [{ first, end, step }, sorted] = [columns, new Uint8Array(RANGES.kernel[1] ** 2)];
  const [top, bottom, down] = [rows.first[row], rows.end[row], rows.step];
  for (let column = 0, to = row * first.length; column < first.length; column++, to++)
    for (let shift = 0, count = 0; shift < 32; shift += 8, count = 0) {
      for (let line = top; line < bottom; line += down)
        for (let at = line + first[column], stop = line + end[column]; at < stop; at += step) {
          const level = (x[at] >> shift) & 255;
          let place = count++;
          for (; place > 0 && sorted[place - 1] > level; place--) sorted[place] = sorted[place - 1];
          sorted[place] = level;
        }
      y[to] |= pick(sorted, count) << shift;
    }
}

const root = (sum: number, p: number) => (p === 1 ? sum : p === 2 ? Math.sqrt(sum) : sum ** (1 / p));

function normRow(x: Int32Array, y: Result, rows: Axis, row: number, columns: Axis, p: number, powers: Float64Array) {
  const { first, end, step } = columns;
  const [top, bottom, down] = [rows.first[row], rows.end[row], rows.step];
  for (let column = 0, to = 4 * row * first.length; column < first.length; column++, to += 4) {
    let r = 0;
    let g = 0;
    let b = 0;
    let a = 0;
    for (let line = top; line < bottom; line += down)
      for (let at = line + first[column], stop = line + end[column]; at < stop; at += step) {
        const pixel = x[at];
        r += powers[pixel & 255];
        g += powers[(pixel >> 8) & 255];
        b += powers[(pixel >> 16) & 255];
        a += powers[pixel >>> 24];
      }
    y[to] = root(r, p);
    y[to + 1] = root(g, p);
    y[to + 2] = root(b, p);
    y[to + 3] = root(a, p);
  }
}

/** Pools the picture, or only the first `share` of the result's rows. Gives those rows, and the share that they are. */
export function poolByLoop({ data, width, height }: Rgba, call: Call, share = 1) {
  const [rows, columns] = [axisOf(call, height, width), axisOf(call, width, 1)];
  const count = Math.ceil(share * rows.first.length);
  const { p } = call.extra;
  const x = new Int32Array(data.buffer, data.byteOffset, width * height);
  const y = p ? new Float32Array(4 * count * columns.first.length) : new Int32Array(count * columns.first.length);
  const powers = Float64Array.from({ length: p ? 256 : 0 }, (_, level) => level ** (p ?? 1));
  for (let row = 0; row < count; row++)
    if (p) normRow(x, y, rows, row, columns, p, powers);
    else if (call.operation === 'avg') averageRow(x, y, rows, row, columns);
    else if (sorts(call.operation)) sortingRow(x, y, rows, row, columns, call.operation === 'mode' ? modeOf : medianOf);
    else maxRow(x, y, rows, row, columns, call.operation === 'min' ? -1 : 0);
  return { data: y instanceof Int32Array ? new Uint8ClampedArray(y.buffer) : y, share: count / rows.first.length };
}
