// A naive implementation of the documented contract, one window at a time in float64. It shares no code with src/.
//
// Each function takes the valid arguments of the method of its name, and ignores `out` and `sparse`. A result is dense,
// and also has `type`, the name of its array class, and unless it is exact `magnitude`, which scales each cell's error.
import { axesOf, windowAt } from './reference-windows.mjs';

export const product = (sizes) => sizes.reduce((a, b) => a * b, 1);

export function frameOf(tensor, defaultLayout = 'NCHW') {
  const shape = tensor.shape ?? tensor.dims;
  if (!shape) return frameOf({ shape: [1, tensor.height, tensor.width, 4] }, 'NHWC');
  const isLast = /^n.*c$|last$/i.test(tensor.layout ?? defaultLayout);
  const [channels, sizes] = isLast ? [shape.at(-1), shape.slice(1, -1)] : [shape[1], shape.slice(2)];
  return frame(shape[0], channels, sizes, isLast ? 'NHWC' : 'NCHW');
}

/** `at` gives the flat offset of a spatial position in a plane, which is one channel of one item. */
export function frame(batch, channels, sizes, layout) {
  const cells = product(sizes);
  const isLast = layout === 'NHWC';
  const shape = isLast ? [batch, ...sizes, channels] : [batch, channels, ...sizes];
  const at = (plane, position) =>
    isLast
      ? (Math.floor(plane / channels) * cells + position) * channels + (plane % channels)
      : plane * cells + position;
  return { batch, channels, sizes, layout, shape, cells, planes: batch * channels, at };
}

const typeOf = (...tensors) =>
  tensors.map(({ data }) => data?.[Symbol.toStringTag]).find((name) => name !== undefined) ?? 'Float64Array';

/** The cells of a dense or CSR tensor, rounded to `type`. */
export function cellsOf(tensor, type = typeOf(tensor)) {
  const { data, indices, indptr } = tensor;
  if (!indptr) return new Float64Array(new globalThis[type](data));
  const [rows, ...rest] = tensor.shape ?? tensor.dims;
  const [width, values] = [product(rest), new globalThis[type](data)];
  const cells = new globalThis[type](rows * width);
  for (let row = 0; row < rows; row++)
    for (let i = Number(indptr[row]); i < indptr[row + 1]; i++) cells[row * width + Number(indices[i])] += values[i];
  return new Float64Array(cells);
}

function zeros({ shape, layout }, type, isExact = true) {
  const blank = () => new Float64Array(product(shape));
  return { data: blank(), shape, layout, type, magnitude: isExact ? undefined : blank() };
}

export function geometry(x, options) {
  const input = frameOf(x);
  const axes = axesOf(input.sizes, options);
  const sizes = axes.map((axis) => axis.outputs);
  return { input, axes, output: frame(input.batch, input.channels, sizes, input.layout) };
}

/** Calls `visit` with each window of each plane: its cells' values and offsets, and its own offset in the output. */
function forEachWindow({ input, axes, output }, cells, visit) {
  const step = input.at(0, 1);
  for (let o = 0; o < output.cells && input.planes > 0; o++) {
    const { positions, paddedCount } = windowAt(axes, o);
    const [offsets, values] = [positions.slice(), positions.map(() => NaN)];
    for (let plane = 0; plane < input.planes; plane++) {
      const first = input.at(plane, 0);
      for (let i = 0; i < positions.length; i++) {
        offsets[i] = first + positions[i] * step;
        if (cells) values[i] = cells[offsets[i]];
      }
      visit({ positions, paddedCount, offsets, values }, output.at(plane, o));
    }
  }
}

/** Which of `values` is the first greatest, or -1. */
function winnerOf(values, { relu }) {
  let winner = values.length > 0 ? 0 : -1;
  for (let i = 0; i < values.length; i++) {
    if (Number.isNaN(values[i])) return i;
    if (values[i] > values[winner]) winner = i;
  }
  return relu && !(values[winner] > 0) ? -1 : winner;
}

/** What to divide by so that no sum overflows or underflows. It is NaN or Infinity if a value is. */
const greatestMagnitude = (values) => values.reduce((greatest, value) => Math.max(greatest, Math.abs(value)), 0);

/** Kahan's sum, so that the reference's own error does not grow with the window. */
function sum(values, term) {
  let [total, lost] = [0, 0];
  for (let i = 0; i < values.length; i++) {
    const corrected = term(values[i]) - lost;
    const next = total + corrected;
    lost = next - total - corrected;
    total = next;
  }
  return total;
}

const divisorOf = ({ positions, paddedCount }, { divisor, countIncludePad }) =>
  divisor ?? (countIncludePad ? paddedCount : positions.length);

const LEAST = { Uint8Array: 0, Uint8ClampedArray: 0, Int8Array: -128 };

/** What one window gives, as its value and the magnitude that scales its error. */
export const reduce = {
  max({ values }, options, type) {
    const winner = winnerOf(values, options);
    return [winner >= 0 ? values[winner] : options.relu ? 0 : (LEAST[type] ?? -Infinity), 0];
  },
  avg(window, options) {
    const [{ values }, divisor] = [window, divisorOf(window, options)];
    const scale = greatestMagnitude(values);
    if (scale === 0) return [0, 0];
    if (!Number.isFinite(scale))
      return [values.filter((value) => !Number.isFinite(value)).reduce((a, b) => a + b) / divisor, 0];
    const mean = (term) => (sum(values, term) / divisor) * scale;
    return [mean((value) => value / scale), Math.abs(mean((value) => Math.abs(value) / scale))];
  },
  lp({ values }, { p = 2 }) {
    const scale = greatestMagnitude(values);
    if (scale === 0 || !Number.isFinite(scale)) return [scale, 0];
    const norm = sum(values, (value) => (Math.abs(value) / scale) ** p) ** (1 / p) * scale;
    return [norm, norm];
  },
};

/** The derivative of one window's result by each of its cells. A cell that has none gets no gradient, not even a NaN. */
export const slopes = {
  max: ({ values }, options) => Object.assign([], { [winnerOf(values, options)]: 1 }),
  avg: (window, options) => window.positions.map(() => 1 / divisorOf(window, options)),
  lp(window, { p = 2 }) {
    const [norm] = reduce.lp(window, { p });
    return window.values.map((value) =>
      value === 0 ? undefined : Math.sign(value) * Math.abs(value / norm) ** (p - 1),
    );
  },
};

function forward(kind, x, options) {
  const [windows, type] = [geometry(x, options), typeOf(x)];
  const y = zeros(windows.output, kind === 'max' || type === 'Float64Array' ? type : 'Float32Array', kind === 'max');
  forEachWindow(windows, cellsOf(x), (window, offset) => {
    const [value, magnitude] = reduce[kind](window, options, type);
    y.data[offset] = value;
    if (y.magnitude) y.magnitude[offset] = magnitude;
  });
  return y;
}

function addTo(tensor, offset, term) {
  tensor.data[offset] += term;
  tensor.magnitude[offset] += Math.abs(term);
}

function backward(kind, x, dy, options) {
  const [windows, type] = [geometry(x, options), typeOf(x, dy)];
  const [gradients, dx] = [cellsOf(dy, type), zeros(windows.input, type, false)];
  if (options.indices)
    forEachIndex(windows.output, options.indices, windows.input, (from, to) => addTo(dx, to, gradients[from]));
  else
    forEachWindow(windows, kind === 'avg' ? undefined : cellsOf(x, type), (window, offset) => {
      const slope = slopes[kind](window, options);
      for (let i = 0; i < slope.length; i++)
        if (slope[i] !== undefined) addTo(dx, window.offsets[i], slope[i] * gradients[offset]);
    });
  return dx;
}

function forEachIndex(pooled, { data }, whole, visit) {
  for (let plane = 0; plane < pooled.planes; plane++)
    for (let o = 0; o < pooled.cells; o++) {
      const from = pooled.at(plane, o);
      if (data[from] !== -1) visit(from, whole.at(plane, data[from]));
    }
}

/** Moves each cell of `x` to the offset that `destination` gives for its plane and position. */
function rearrange(x, outline, destination) {
  const [input, cells, y] = [frameOf(x), cellsOf(x), zeros(outline, typeOf(x))];
  for (let plane = 0; plane < input.planes; plane++)
    for (let position = 0; position < input.cells; position++)
      y.data[destination(plane, position)] = cells[input.at(plane, position)];
  return y;
}

export const maxPool = (x, options) => forward('max', x, options);
export const avgPool = (x, options) => forward('avg', x, options);
export const lpPool = (x, options) => forward('lp', x, options);
export const globalMaxPool = (x, options) => maxPool(x, { ...options, outputSize: 1 });
export const globalAvgPool = (x, options) => avgPool(x, { ...options, outputSize: 1 });
export const maxPoolBackward = (x, dy, options) => backward('max', x, dy, options);
export const avgPoolBackward = (x, dy, options) => backward('avg', x, dy, options);
export const lpPoolBackward = (x, dy, options) => backward('lp', x, dy, options);
export const outputShape = (x, options) => geometry(x, options).output.shape;
export const countNonZeros = (x) => cellsOf(x).filter((value) => value !== 0).length;

export function maxPoolWithIndices(x, options) {
  const windows = geometry(x, options);
  const indices = zeros(windows.output, 'Int32Array');
  forEachWindow(windows, cellsOf(x), ({ positions, values }, offset) => {
    indices.data[offset] = positions[winnerOf(values, options)] ?? -1;
  });
  return { values: maxPool(x, options), indices };
}

export function maxUnpool(values, indices, { shape }) {
  const [pooled, cells] = [frameOf(values), cellsOf(values)];
  const whole = frameOf({ shape }, pooled.layout);
  const y = zeros(whole, typeOf(values));
  forEachIndex(pooled, indices, whole, (from, to) => {
    y.data[to] = cells[from];
  });
  return y;
}

export function toLayout(x, layout) {
  const { batch, channels, sizes, shape } = frameOf(x);
  const output = frame(batch, channels, sizes, frameOf({ shape, layout }).layout);
  return rearrange(x, output, output.at);
}

export function rotate180(x, { transpose } = {}) {
  const { batch, channels, cells } = frameOf(x);
  const pixels = batch * cells;
  return rearrange(x, { shape: transpose ? [channels, pixels] : [pixels, channels] }, (plane, position) => {
    const [pixel, channel] = [Math.floor(plane / channels) * cells + position, plane % channels];
    return transpose ? channel * pixels + pixel : pixel * channels + channel;
  });
}

const METHODS = {
  maxPool,
  avgPool,
  lpPool,
  globalMaxPool,
  globalAvgPool,
  maxPoolWithIndices,
  maxPoolBackward,
  avgPoolBackward,
  lpPoolBackward,
  maxUnpool,
  rotate180,
  toLayout,
  countNonZeros,
};

export const call = (method, args) => METHODS[method](...args);
