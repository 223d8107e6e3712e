// A naive implementation of the documented contract, one window at a time in float64. It shares no code with src/.
//
// Each function takes the valid arguments of the method of its name, and ignores how the result is stored. It is dense,
// and also has `type`, the name of its array class, and unless it is exact `magnitude`, which scales each cell's error.
import { axesOf, windowAt } from './reference-windows.mjs';
import { packed } from './views.mjs';

export const product = (sizes) => sizes.reduce((a, b) => a * b, 1);

const isBare = (tensor) => Array.isArray(tensor) || ArrayBuffer.isView(tensor);
const fieldsOf = (tensor) => (isBare(tensor) ? { data: tensor, shape: [tensor.length] } : tensor);

/** The name that results give a layout. */
export function layoutName(name) {
  if (/first$|^nc/i.test(name)) return 'NCHW';
  return /last$|^n.*c$/i.test(name) ? 'NHWC' : name.toUpperCase();
}

export function frameOf(given, layoutOption) {
  const tensor = fieldsOf(given);
  const shape = tensor.shape ?? tensor.dims;
  if (!shape) {
    const { data, height, width } = tensor;
    return frame(1, data && !tensor.indptr ? data.length / (height * width) : 4, [height, width], 'NHWC');
  }
  const layout = layoutName(layoutOption ?? tensor.layout ?? (shape.length === 1 ? 'W' : 'NCHW'));
  const sizes = shape.slice();
  const batch = layout.startsWith('N') ? sizes.shift() : 1;
  const channels = layout.endsWith('C') ? sizes.pop() : layout.includes('C') ? sizes.shift() : 1;
  return frame(batch, channels, sizes, layout);
}

/** `at` gives the flat offset of a spatial position in a plane, which is one channel of one item. */
export function frame(batch, channels, sizes, layout) {
  const cells = product(sizes);
  const isLast = layout.endsWith('C');
  const item = isLast ? [...sizes, channels] : layout.includes('C') ? [channels, ...sizes] : sizes;
  const shape = layout.startsWith('N') ? [batch, ...item] : item;
  const at = (plane, position) =>
    isLast
      ? (Math.floor(plane / channels) * cells + position) * channels + (plane % channels)
      : plane * cells + position;
  return { batch, channels, sizes, layout, shape, cells, planes: batch * channels, at };
}

const typeOf = (...tensors) =>
  tensors.map((tensor) => fieldsOf(tensor).data?.[Symbol.toStringTag]).find((name) => name !== undefined) ??
  'Float64Array';

/** The cells of a dense, strided or CSR tensor, rounded to `type`. */
export function cellsOf(tensor, type = typeOf(tensor)) {
  const { data, indices, indptr } = tensor.stride ? packed(tensor) : fieldsOf(tensor);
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
  const input = frameOf(x, options.layout);
  const axes = axesOf(input.sizes, options);
  const sizes = axes.map((axis) => axis.outputs);
  return { input, axes, output: frame(input.batch, input.channels, sizes, input.layout) };
}

/** `ignore` as a cell of `type` holds it. */
const ignoredIn = (type, { ignore }) =>
  type === 'Float32Array' && ignore !== undefined ? Math.fround(ignore) : ignore;

/**
 * Calls `visit` with each window of each plane: the values and offsets of its cells that are not missing, and its own
 * offset in the output.
 */
export function forEachWindow({ input, axes, output }, cells, type, options, visit) {
  const [step, ignore, mask] = [input.at(0, 1), ignoredIn(type, options), options.mask && fieldsOf(options.mask).data];
  for (let o = 0; o < output.cells && input.planes > 0; o++) {
    const taps = windowAt(axes, o);
    const [positions, offsets, values] = [[], [], []];
    for (let plane = 0; plane < input.planes; plane++) {
      const [first, firstFlag] = [input.at(plane, 0), Math.floor(plane / input.channels) * input.cells];
      let count = 0;
      for (const position of taps.positions) {
        const offset = first + position * step;
        const value = cells ? cells[offset] : NaN;
        if (mask && Number(mask[firstFlag + position]) === 0) continue;
        if (ignore !== undefined && (value === ignore || Object.is(value, ignore))) continue;
        positions[count] = position;
        offsets[count] = offset;
        values[count++] = value;
      }
      if (values.length !== count) positions.length = offsets.length = values.length = count;
      const paddedCount = taps.paddedCount - (taps.positions.length - count);
      visit({ positions, paddedCount, offsets, values }, output.at(plane, o));
    }
  }
}

/** Which of `values` is the first greatest, or with a `sign` of -1 the first least; or -1. */
function winnerOf(values, { relu }, sign = 1) {
  let winner = values.length > 0 ? 0 : -1;
  for (let i = 0; i < values.length; i++) {
    if (Number.isNaN(values[i])) return i;
    if (sign * values[i] > sign * values[winner]) winner = i;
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

/** The least and the greatest value of each integer type. */
export const RANGES = {
  Uint8Array: [0, 255],
  Uint8ClampedArray: [0, 255],
  Int8Array: [-128, 127],
  Uint16Array: [0, 65535],
  Int16Array: [-32768, 32767],
  Uint32Array: [0, 2 ** 32 - 1],
  Int32Array: [-(2 ** 31), 2 ** 31 - 1],
};

/** The nearest value of an integer type, halves away from zero. */
const nearest = (value, [least, greatest]) =>
  Math.min(greatest, Math.max(least, Math.sign(value) * Math.round(Math.abs(value))));

const realType = (type) => (/64|int32/i.test(type) ? 'Float64Array' : 'Float32Array');

/** The magnitude at which the documented accuracy comes to one unit in the last place. */
const LAST_DIGIT = { Float32Array: 2 ** -23 / 1e-5, Float64Array: 2 ** -52 / 1e-12 };

/** What one window gives, as its value and the magnitude that scales its error. */
export const reduce = {
  max({ values }, options, type) {
    const winner = winnerOf(values, options);
    return [winner >= 0 ? values[winner] : options.relu ? 0 : (RANGES[type]?.[0] ?? -Infinity), 0];
  },
  min: ({ values }, options, type) => [values[winnerOf(values, options, -1)] ?? RANGES[type]?.[1] ?? Infinity, 0],
  avg(window, options, type) {
    const [{ values }, divisor] = [window, divisorOf(window, options)];
    const scale = greatestMagnitude(values);
    if (scale === 0) return [0, 0];
    if (type in RANGES) {
      // The sum is exact, so the only error is that of rounding the quotient.
      const mean = values.reduce((a, b) => a + b) / divisor;
      return options.keepType ? [nearest(mean, RANGES[type]), 0] : [mean, Math.abs(mean) * LAST_DIGIT[realType(type)]];
    }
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
  min: ({ values }, options) => Object.assign([], { [winnerOf(values, options, -1)]: 1 }),
  avg: (window, options) => window.positions.map(() => 1 / divisorOf(window, options)),
  lp(window, { p = 2 }) {
    const [norm] = reduce.lp(window, { p });
    return window.values.map((value) =>
      value === 0 ? undefined : Math.sign(value) * Math.abs(value / norm) ** (p - 1),
    );
  },
};

/** A value that `type` would hold as `ignore` becomes the next one above, or below at the top of the range. */
export function stepOff(value, ignore, type) {
  const cell = new globalThis[type]([value]);
  if (cell[0] !== ignore) return value;
  if (type in RANGES) return ignore === RANGES[type][1] ? ignore - 1 : ignore + 1;
  if (ignore === 0) return type === 'Float32Array' ? 2 ** -149 : Number.MIN_VALUE;
  const bits = new (type === 'Float32Array' ? Int32Array : BigInt64Array)(cell.buffer);
  if (ignore > 0 && ignore < Infinity) bits[0]++;
  else bits[0]--;
  return cell[0];
}

function forward(kind, x, options) {
  const [windows, type] = [geometry(x, options), typeOf(x)];
  const [hasWinner, ignore] = [kind === 'max' || kind === 'min', ignoredIn(type, options)];
  const y = zeros(windows.output, hasWinner || options.keepType ? type : realType(type), hasWinner);
  forEachWindow(windows, cellsOf(x), type, options, (window, offset) => {
    const isBlank = ignore !== undefined && window.values.length === 0;
    const [value, magnitude] = isBlank ? [ignore, 0] : reduce[kind](window, options, type);
    const mayNotBeIgnored = kind === 'avg' && !isBlank && options.divisor === undefined;
    y.data[offset] = mayNotBeIgnored ? stepOff(value, ignore, y.type) : value;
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
    forEachWindow(windows, fieldsOf(x).data && cellsOf(x, type), type, options, (window, offset) => {
      const slope = slopes[kind](window, options);
      for (let i = 0; i < slope.length; i++)
        if (slope[i] !== undefined) addTo(dx, window.offsets[i], slope[i] * gradients[offset]);
    });
  return dx;
}

function forEachIndex(pooled, indices, whole, visit) {
  const { data } = fieldsOf(indices);
  for (let plane = 0; plane < pooled.planes; plane++)
    for (let o = 0; o < pooled.cells; o++) {
      const from = pooled.at(plane, o);
      if (data[from] !== -1) visit(from, whole.at(plane, data[from]));
    }
}

/** Moves each cell of `x` to the offset that `destination` gives for its plane and position. */
function rearrange(x, input, outline, destination) {
  const [cells, y] = [cellsOf(x), zeros(outline, typeOf(x))];
  for (let plane = 0; plane < input.planes; plane++)
    for (let position = 0; position < input.cells; position++)
      y.data[destination(plane, position)] = cells[input.at(plane, position)];
  return y;
}

export const maxPool = (x, options) => forward('max', x, options);
export const minPool = (x, options) => forward('min', x, options);
export const avgPool = (x, options) => forward('avg', x, options);
export const lpPool = (x, options) => forward('lp', x, options);
export const globalMaxPool = (x, options) => maxPool(x, { ...options, outputSize: 1 });
export const globalMinPool = (x, options) => minPool(x, { ...options, outputSize: 1 });
export const globalAvgPool = (x, options) => avgPool(x, { ...options, outputSize: 1 });
export const maxPoolBackward = (x, dy, options) => backward('max', x, dy, options);
export const minPoolBackward = (x, dy, options) => backward('min', x, dy, options);
export const avgPoolBackward = (x, dy, options) => backward('avg', x, dy, options);
export const lpPoolBackward = (x, dy, options) => backward('lp', x, dy, options);
export const outputShape = (x, options) => geometry(x, options).output.shape;
export const countNonZeros = (x) => cellsOf(x).filter((value) => value !== 0).length;

function withIndices(kind, x, options) {
  const windows = geometry(x, options);
  const indices = zeros(windows.output, 'Int32Array');
  forEachWindow(windows, cellsOf(x), typeOf(x), options, ({ positions, values }, offset) => {
    indices.data[offset] = positions[winnerOf(values, options, kind === 'min' ? -1 : 1)] ?? -1;
  });
  return { values: forward(kind, x, options), indices };
}

export const maxPoolWithIndices = (x, options) => withIndices('max', x, options);
export const minPoolWithIndices = (x, options) => withIndices('min', x, options);

export function maxUnpool(values, indices, { shape, layout }) {
  const [pooled, cells] = [frameOf(values, layout), cellsOf(values)];
  const whole = frameOf({ shape }, pooled.layout);
  const y = zeros(whole, typeOf(values));
  forEachIndex(pooled, indices, whole, (from, to) => {
    y.data[to] = cells[from];
  });
  return y;
}

export function toLayout(x, layout, options) {
  const input = frameOf(x, options?.layout);
  const output = frame(input.batch, input.channels, input.sizes, layoutName(layout));
  return rearrange(x, input, output, output.at);
}

export function rotate180(x, { transpose, layout } = {}) {
  const input = frameOf(x, layout);
  const { batch, channels, cells } = input;
  const pixels = batch * cells;
  return rearrange(x, input, { shape: transpose ? [channels, pixels] : [pixels, channels] }, (plane, position) => {
    const [pixel, channel] = [Math.floor(plane / channels) * cells + position, plane % channels];
    return transpose ? channel * pixels + pixel : pixel * channels + channel;
  });
}

const METHODS = {
  maxPool,
  minPool,
  avgPool,
  lpPool,
  globalMaxPool,
  globalMinPool,
  globalAvgPool,
  maxPoolWithIndices,
  minPoolWithIndices,
  maxPoolBackward,
  minPoolBackward,
  avgPoolBackward,
  lpPoolBackward,
  maxUnpool,
  rotate180,
  toLayout,
  countNonZeros,
};

export const call = (method, args) => METHODS[method](...args);
