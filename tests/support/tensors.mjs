// Seeded inputs, and a call of every method on them.
import { after } from 'node:test';
import { Pooling } from 'wasm-pooling';
import * as reference from './reference.mjs';

export const LAYOUTS = ['NCHW', 'NHWC'];
export const FLOAT_TYPES = [Float32Array, Float64Array];
export const BYTE_TYPES = [Uint8Array, Uint8ClampedArray, Int8Array];
export const INTEGER_TYPES = [...BYTE_TYPES, Uint16Array, Int16Array, Uint32Array, Int32Array];
export const MIB = 2 ** 20;

/** A pool with all the threads that it asks for, which ends with the current test or file. */
export async function testPool(options = { threads: 2 }) {
  const pool = await Pooling.create(options);
  after(() => pool.dispose());
  if (pool.fallbackReason) throw new Error(pool.fallbackReason);
  return pool;
}

/** Xorshift: numbers from 0 and below 1. */
export function seededRandom(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

const SPECIAL_VALUES = [NaN, Infinity, -Infinity, -Infinity, -0];

/**
 * `density` is the share of cells that are not 0, `special` that of NaN and the like or of an integer type's ends, and
 * `ties` keeps values few.
 */
export function randomTensor(shape, { Type = Float32Array, layout = 'NCHW', seed = 1, ...values } = {}) {
  const { density = 1, special = 0, ties = false } = values;
  const [random, data] = [seededRandom(seed), new Type(reference.product(shape))];
  const range = reference.RANGES[Type.name];
  const specials = range ?? SPECIAL_VALUES;
  for (let i = 0; i < data.length; i++) {
    if (random() >= density) continue;
    if (random() < special) data[i] = specials[Math.floor(random() * specials.length)];
    else
      data[i] = ties ? Math.floor(random() * 5) - 2 : range ? random() * (range[1] - range[0] + 1) : random() * 8 - 4;
  }
  return { data, shape, layout };
}

/** `share` of the cells are not 0, and those are set in their high bits alone. */
export function randomMask(shape, { Type = Uint8Array, share = 0.5, seed = 3 } = {}) {
  const random = seededRandom(seed);
  const isBig = Type.name.startsWith('Big');
  const high = isBig ? 2n ** 40n : Type === Array ? true : 2 ** (8 * Type.BYTES_PER_ELEMENT - 2);
  const flags = Array.from({ length: reference.product(shape) }, () => (random() < share ? high : isBig ? 0n : -0));
  return { data: Type.from(flags), shape };
}

/** A channels-first shape, in the order of `layout`. */
export const shapeIn = (layout, [batch, channels, ...sizes]) => reference.frame(batch, channels, sizes, layout).shape;

/** The CSR form of a dense tensor. A messy one has unsorted columns, duplicates and stored zeros. */
export function csrOf({ data, shape, layout }, { Index = Int32Array, isMessy = false } = {}) {
  const [width, random] = [reference.product(shape.slice(1)), seededRandom(data.length)];
  const [values, columns, starts] = [[], [], [0]];
  for (let row = 0; row < shape[0]; row++) {
    const entries = [];
    for (let column = 0; column < width; column++) {
      const value = data[row * width + column];
      // These two parts add up exactly in every type.
      const part = Number.isInteger(value) ? Math.trunc(value / 2) : value / 2;
      if (isMessy && Number.isFinite(value) && random() < (value === 0 ? 0.02 : 0.3))
        entries.push([column, part, random()], [column, value - part, random()]);
      else if (value !== 0) entries.push([column, value, isMessy ? random() : column]);
    }
    for (const [column, value] of entries.sort((a, b) => a[2] - b[2])) {
      columns.push(column);
      values.push(value);
    }
    starts.push(values.length);
  }
  const positions = (numbers) => Index.from(Index === BigInt64Array ? numbers.map(BigInt) : numbers);
  return { data: data.constructor.from(values), indices: positions(columns), indptr: positions(starts), shape, layout };
}

/**
 * `[method, ...arguments]` for every method and each of its own options, on an `x` of `shape` (given channels first).
 * The last argument is the options, except for `countNonZeros`.
 */
export function everyCall(shape, window, { layout = 'NCHW', ...values } = {}) {
  const x = randomTensor(shapeIn(layout, shape), { ...values, layout });
  const pooledShape = reference.outputShape(x, window);
  const dy = randomTensor(pooledShape, { ...values, layout, seed: 2 });
  const winners = reference.maxPoolWithIndices(x, window).indices;
  const indices = { data: new Int32Array(winners.data), shape: pooledShape, layout };
  const forward = [
    ['maxPool', x, window],
    ['maxPool', x, { ...window, relu: true }],
    ['minPool', x, window],
    ['avgPool', x, window],
    ['avgPool', x, { ...window, countIncludePad: true }],
    ['lpPool', x, window],
    ['lpPool', x, { ...window, p: 3 }],
    ['globalMaxPool', x, {}],
    ['globalMinPool', x, {}],
    ['globalAvgPool', x, { divisor: 1 }],
    ['maxPoolWithIndices', x, window],
    ['minPoolWithIndices', x, window],
    ['maxUnpool', dy, indices, { shape: x.shape }],
    ['rotate180', x, {}],
    ['rotate180', x, { transpose: true }],
    ['toLayout', x, layout === 'NCHW' ? 'NHWC' : 'NCHW', {}],
    ['countNonZeros', x],
  ];
  if (INTEGER_TYPES.includes(values.Type)) return [...forward, ['avgPool', x, { ...window, keepType: true }]];
  // A norm has no derivative at NaN or Infinity.
  const finite = (tensor) => ({ ...tensor, data: tensor.data.map((value) => (Number.isFinite(value) ? value : 1)) });
  return [
    ...forward,
    ['maxPoolBackward', x, dy, window],
    ['maxPoolBackward', x, dy, { ...window, relu: true }],
    ['maxPoolBackward', { shape: x.shape, layout }, dy, { ...window, indices }],
    ['minPoolBackward', x, dy, window],
    ['avgPoolBackward', { shape: x.shape, layout }, dy, window],
    ['lpPoolBackward', finite(x), finite(dy), window],
  ];
}

/** The arguments, with `convert` applied to each tensor that may be CSR or resident. */
export const convertTensors = (args, convert) =>
  args.map((value, i) => (value.data && !(i === 1 && value.data instanceof Int32Array) ? convert(value, i) : value));

/** The arguments of `everyCall`, with more options. */
export const withOptions = (args, more) =>
  args.length > 1 ? [...args.slice(0, -1), { ...args.at(-1), ...more }] : args;
