// Generates calls of the public API: any method, shape, type, storage and options, with integers at every boundary.
import fc from 'fast-check';
import * as reference from './reference.mjs';
import { BYTE_TYPES, csrOf, FLOAT_TYPES, LAYOUTS, randomTensor, shapeIn } from './tensors.mjs';

export const MAX_INT = 2 ** 31 - 1;

const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const optional = (arbitrary) => fc.oneof(fc.constant(undefined), arbitrary);
const between = (min, max) => fc.integer({ min, max });
const three = (arbitrary) => fc.tuple(arbitrary, arbitrary, arbitrary);

const boundary = fc.constantFrom(
  ...[7, 8, 15, 16, 24, 30, 31].flatMap((bits) => [2 ** bits - 2, 2 ** bits - 1, 2 ** bits, 2 ** bits + 1]),
  46340,
  46341,
);

/** Lists have three entries, and are cut to the rank. */
function windowOptions(large) {
  const integer = (min, max) => (large ? weighted([2, between(min, max)], [1, large]) : between(min, max));
  const perAxis = (arbitrary) => fc.oneof(arbitrary, three(arbitrary));
  const pad = integer(0, 3);
  const modes = fc.constantFrom('valid', 'same', 'SAME_UPPER', 'same-lower', 'Same_Lower');
  const sliding = fc.record({
    kernel: perAxis(weighted([6, integer(1, 3)], [1, integer(4, 20)])),
    stride: optional(perAxis(integer(1, 4))),
    dilation: optional(perAxis(integer(1, 3))),
    padding: fc.oneof(optional(pad), modes, three(fc.oneof(pad, fc.tuple(pad, pad)))),
    ceilMode: optional(fc.boolean()),
  });
  return weighted([6, sliding], [1, fc.record({ outputSize: perAxis(integer(1, 7)) })]);
}

/** Padding and strides as large as the kernel, so that a few windows of 2^31 taps really are pooled. */
const vastWindows = fc
  .tuple(boundary, boundary, between(-2, 2), between(-2, 2), fc.boolean(), fc.boolean())
  .map(([extent, stride, before, after, isDilated, ceilMode]) => ({
    ...(isDilated ? { kernel: 2, dilation: extent - 1 } : { kernel: extent }),
    stride,
    padding: Array(3).fill([extent + before, extent + after]),
    ceilMode,
  }));

const storage = fc.record({
  kind: fc.constantFrom('dense', 'dense', 'resident', 'csr', 'csr', 'array', 'subarray', 'dims'),
  Index: fc.constantFrom(Int32Array, Uint32Array, BigInt64Array, Array),
  isMessy: fc.boolean(),
  density: fc.constantFrom(1, 1, 0.5, 0.05, 0.005, 0),
});

const OWN_OPTIONS = { max: ['relu'], avg: ['countIncludePad', 'divisor'], lp: ['p'], rotate: ['transpose'] };
const POOLING_METHODS = ['maxPool', 'avgPool', 'lpPool'].flatMap((name) => [name, `${name}Backward`]);
const OTHER_METHODS = ['globalMaxPool', 'globalAvgPool', 'maxUnpool', 'rotate180', 'toLayout', 'countNonZeros'];

const planeCount = weighted([12, between(1, 3)], [2, between(4, 18)], [1, fc.constant(0)]);

/** The description of a call, which `buildCall` turns into arguments. */
export const callPlans = fc.record({
  method: weighted(
    [3, fc.constantFrom(...POOLING_METHODS, 'maxPoolWithIndices')],
    [1, fc.constantFrom(...OTHER_METHODS)],
  ),
  batch: weighted([12, between(1, 2)], [1, between(0, 5)]),
  channels: planeCount,
  sizes: fc.oneof(
    fc.tuple(between(1, 150)),
    fc.tuple(between(1, 12), between(1, 40)),
    fc.tuple(between(1, 5), between(1, 6), between(1, 11)),
  ),
  layout: fc.constantFrom(...LAYOUTS),
  Type: fc.constantFrom(...FLOAT_TYPES, ...FLOAT_TYPES, ...BYTE_TYPES),
  window: weighted([6, windowOptions()], [2, windowOptions(boundary)], [1, vastWindows]),
  own: fc.record({
    relu: optional(fc.boolean()),
    countIncludePad: optional(fc.boolean()),
    divisor: optional(fc.constantFrom(undefined, 1, 3, -0.5, MAX_INT, 2 ** 53)),
    p: optional(fc.constantFrom(1, 2, 0.5, 3, 7.5)),
    transpose: optional(fc.boolean()),
  }),
  values: fc.record({ seed: fc.nat(), special: fc.constantFrom(0, 0, 0.02, 0.5), ties: fc.boolean() }),
  storages: fc.tuple(storage, storage),
  result: fc.constantFrom('fresh', 'sparse', 'out', 'resident'),
  isIndirect: fc.boolean(),
});

export const hasWindows = ({ method }) => /^(max|avg|lp)Pool/.test(method);

export function windowOf({ window, sizes }) {
  const cut = (value) => (Array.isArray(value) ? value.slice(0, sizes.length) : value);
  return Object.fromEntries(Object.entries(window).map(([name, value]) => [name, cut(value)]));
}

export const outlineOf = ({ batch, channels, sizes, layout }) => ({
  shape: shapeIn(layout, [batch, channels, ...sizes]),
  layout,
});

/** The shape that the documented rules and limits give these windows, or undefined if they refuse them. */
export function allowedShape(x, window) {
  if (
    Object.values(window)
      .flat(2)
      .some((value) => value > MAX_INT)
  )
    return undefined;
  const { axes, output } = reference.geometry(x, window);
  if (axes.some(({ extent, outputs }) => extent > MAX_INT || outputs < 1)) return undefined;
  return Math.max(output.cells, output.cells * output.channels) > MAX_INT ? undefined : output.shape;
}

function store(tensor, { kind, ...csrForm }, makeResident) {
  const { data, shape, layout } = tensor;
  if (kind === 'resident') return makeResident(tensor);
  if (kind === 'csr') return csrOf(tensor, csrForm);
  if (kind === 'array') return { ...tensor, data: Array.from(data) };
  if (kind === 'dims') return { data, dims: shape, layout: layout === 'NCHW' ? 'channels_first' : 'ndhwc' };
  if (kind === 'dense') return tensor;
  const inside = new data.constructor(data.length + 2).fill(99).subarray(1, -1);
  inside.set(data);
  return { ...tensor, data: inside };
}

/** The arguments of a plan, without `out` and `sparse`. `pooledShape` is the shape of dy and the indices. */
export function buildCall(plan, pooledShape, makeResident) {
  const { method, layout, storages, isIndirect } = plan;
  const isBackward = method.endsWith('Backward');
  const Type = isBackward && plan.Type.BYTES_PER_ELEMENT === 1 ? Float32Array : plan.Type;
  // A norm has no derivative at NaN or Infinity.
  const values = { ...plan.values, Type, layout, ...(method === 'lpPoolBackward' && { special: 0 }) };
  const tensor = (shape, i) => {
    const dense = randomTensor(shape, { ...values, seed: values.seed + i, density: storages[i].density });
    return store(dense, storages[i], makeResident);
  };
  const outline = outlineOf(plan);
  const anyIndices = (shape) => {
    const { data } = randomTensor(shape, { seed: values.seed });
    const positions = reference.product(plan.sizes);
    return { data: Int32Array.from(data, (value) => (Math.floor((value + 4) * 1e4) % (positions + 1)) - 1), shape };
  };
  const own = OWN_OPTIONS[/max|avg|lp|rotate/i.exec(method)?.[0].toLowerCase()] ?? [];
  const options = {
    ...(hasWindows(plan) && windowOf(plan)),
    ...Object.fromEntries(own.map((name) => [name, plan.own[name]])),
  };

  if (method === 'maxUnpool') return [tensor(pooledShape, 0), anyIndices(pooledShape), { shape: outline.shape }];
  if (method === 'countNonZeros') return [tensor(outline.shape, 0)];
  if (method === 'toLayout') return [tensor(outline.shape, 0), isIndirect ? 'channelsLast' : 'NCHW', {}];
  if (!isBackward) return [tensor(outline.shape, 0), options];
  if (!isIndirect || method === 'lpPoolBackward') return [tensor(outline.shape, 0), tensor(pooledShape, 1), options];
  if (method === 'maxPoolBackward') options.indices = anyIndices(pooledShape);
  return [outline, tensor(pooledShape, 1), options];
}
