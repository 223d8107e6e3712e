// Generates calls of the public API: any method, shape, type, storage and options, with integers at every boundary.
import fc from 'fast-check';
import * as reference from './reference.mjs';
import {
  csrOf,
  FLOAT_TYPES,
  INTEGER_TYPES,
  LAYOUTS,
  randomMask,
  randomTensor,
  seededRandom,
  shapeIn,
} from './tensors.mjs';
import { scrambled } from './views.mjs';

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
  return weighted(
    [6, sliding],
    [1, fc.record({ outputSize: perAxis(integer(1, 7)) })],
    [1, fc.record({ bins: perAxis(integer(1, 4)) })],
  );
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
  kind: fc.constantFrom('dense', 'dense', 'resident', 'csr', 'csr', 'array', 'subarray', 'dims', 'view'),
  Index: fc.constantFrom(Int32Array, Uint32Array, BigInt64Array, Array),
  isMessy: fc.boolean(),
  density: fc.constantFrom(1, 1, 0.5, 0.05, 0.005, 0),
});

const OWN_OPTIONS = {
  max: ['relu'],
  avg: ['countIncludePad', 'divisor', 'keepType'],
  lp: ['p'],
  rotate: ['transpose'],
};
const POOLING_METHODS = ['maxPool', 'minPool', 'avgPool', 'lpPool'].flatMap((name) => [name, `${name}Backward`]);
const OTHER_METHODS = [
  'globalMaxPool',
  'globalMinPool',
  'globalAvgPool',
  'maxUnpool',
  'rotate180',
  'toLayout',
  'countNonZeros',
];

const planeCount = weighted([12, between(1, 3)], [2, between(4, 18)], [1, fc.constant(0)]);

const drawnPlans = fc.record({
  method: weighted(
    [3, fc.constantFrom(...POOLING_METHODS, 'maxPoolWithIndices', 'minPoolWithIndices')],
    [1, fc.constantFrom(...OTHER_METHODS)],
  ),
  batch: weighted([12, between(1, 2)], [1, between(0, 5)]),
  channels: planeCount,
  sizes: fc.oneof(
    fc.tuple(between(1, 150)),
    fc.tuple(between(1, 12), between(1, 40)),
    fc.tuple(between(1, 5), between(1, 6), between(1, 11)),
  ),
  // In a short layout, _ stands for the spatial axes.
  layout: fc.oneof(fc.constantFrom(...LAYOUTS), fc.constantFrom('_', 'N_', 'C_', '_C')),
  isLayoutAnOption: fc.boolean(),
  Type: fc.oneof(fc.constantFrom(...FLOAT_TYPES), fc.constantFrom(...INTEGER_TYPES)),
  ignore: weighted([2, fc.constant(undefined)], [1, fc.constantFrom(0, -0, 1, -2, 0.1, NaN, -Infinity, Infinity)]),
  mask: weighted(
    [3, fc.constant(undefined)],
    [
      1,
      fc.record({
        Type: fc.constantFrom(...FLOAT_TYPES, ...INTEGER_TYPES, BigInt64Array, BigUint64Array, Array),
        share: fc.constantFrom(0.5, 0.5, 0.97, 0.1, 0, 1),
        isResident: fc.boolean(),
      }),
    ],
  ),
  window: weighted([6, windowOptions()], [2, windowOptions(boundary)], [1, vastWindows]),
  own: fc.record({
    relu: optional(fc.boolean()),
    countIncludePad: optional(fc.boolean()),
    divisor: optional(fc.constantFrom(undefined, 1, 3, -0.5, MAX_INT, 2 ** 53)),
    p: optional(fc.constantFrom(1, 2, 0.5, 3, 7.5)),
    keepType: optional(fc.boolean()),
    transpose: optional(fc.boolean()),
  }),
  values: fc.record({ seed: fc.nat(), special: fc.constantFrom(0, 0, 0.02, 0.5), ties: fc.boolean() }),
  storages: fc.tuple(storage, storage),
  result: fc.constantFrom('fresh', 'sparse', 'out', 'resident out', 'resident'),
  isIndirect: fc.boolean(),
});

/** The description of a call, which `buildCall` turns into arguments. */
export const callPlans = drawnPlans.map((plan) => {
  const layout = plan.layout.replace('_', 'DHW'.slice(-plan.sizes.length));
  const [batch, channels] = [layout.includes('N') ? plan.batch : 1, layout.includes('C') ? plan.channels : 1];
  if (layout !== 'W') return { ...plan, layout, batch, channels };
  // CSR needs two axes.
  const storages = plan.storages.map((each) => (each.kind === 'csr' ? { ...each, kind: 'dense' } : each));
  return { ...plan, layout, batch, channels, storages, result: plan.result.replace('sparse', 'fresh') };
});

export const hasWindows = ({ method }) => /^(max|min|avg|lp)Pool/.test(method);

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
  if (window.bins && axes.some(({ size, outputs }) => outputs > size)) return undefined;
  const { shape, cells } = output;
  const sizes = shape.length > 2 ? [cells, reference.product(shape.slice(1))] : shape;
  return Math.max(...sizes) > MAX_INT ? undefined : shape;
}

const OTHER_SPELLINGS = { NCHW: 'channels_first', NHWC: 'ndhwc' };

function missingOptions({ ignore, mask, batch, sizes, values }, Type, makeResident) {
  const isHeld = FLOAT_TYPES.includes(Type) || Type.of(ignore)[0] === ignore;
  const flags = mask && randomMask([batch, 1, ...sizes], { ...mask, seed: values.seed });
  const mayBeResident = mask?.isResident && /^(Float|Int|Uint)/.test(mask.Type.name);
  return { ignore: isHeld ? ignore : undefined, mask: mayBeResident ? makeResident(flags) : flags };
}

function store(tensor, { kind, ...csrForm }, makeResident) {
  const { data, shape, layout } = tensor;
  if (kind === 'resident') return makeResident(tensor);
  if (kind === 'csr') return csrOf(tensor, csrForm);
  if (kind === 'array') return { ...tensor, data: Array.from(data) };
  if (kind === 'dims') return { data, dims: shape, layout: OTHER_SPELLINGS[layout] ?? layout?.toLowerCase() };
  if (kind === 'view' && data.length > 0) return scrambled(tensor, seededRandom(data.length));
  if (kind === 'dense') return tensor;
  const inside = new data.constructor(data.length + 2).fill(99).subarray(1, -1);
  inside.set(data);
  return { ...tensor, data: inside };
}

/** The arguments of a plan, without `out`, `sparse` and `resident`. `pooledShape` is the shape of dy and the indices. */
export function buildCall(plan, pooledShape, makeResident) {
  const { method, layout, storages, isIndirect } = plan;
  const isBackward = method.endsWith('Backward');
  const Type = isBackward && !FLOAT_TYPES.includes(plan.Type) ? Float32Array : plan.Type;
  // A norm has no derivative at NaN or Infinity.
  const values = { ...plan.values, Type, layout, ...(method === 'lpPoolBackward' && { special: 0 }) };
  const hasOptions = method !== 'countNonZeros';
  // Without its layout, a tensor may seem to have an empty spatial axis, and cannot be made resident.
  const statesLayout = !plan.isLayoutAnOption || !hasOptions || plan.batch * plan.channels === 0;
  const common = plan.isLayoutAnOption ? { layout } : {};
  const tensor = (shape, i) => {
    const dense = randomTensor(shape, { ...values, seed: values.seed + i, density: storages[i].density });
    return store(statesLayout ? dense : { ...dense, layout: undefined }, storages[i], makeResident);
  };
  const outline = outlineOf(plan);
  const anyIndices = (shape) => {
    const { data } = randomTensor(shape, { seed: values.seed });
    const positions = reference.product(plan.sizes);
    return { data: Int32Array.from(data, (value) => (Math.floor((value + 4) * 1e4) % (positions + 1)) - 1), shape };
  };
  const own = OWN_OPTIONS[/max|avg|lp|rotate/i.exec(method)?.[0].toLowerCase()] ?? [];
  const options = {
    ...common,
    ...(/Pool/.test(method) && missingOptions(plan, Type, makeResident)),
    ...(hasWindows(plan) && windowOf(plan)),
    ...Object.fromEntries(own.map((name) => [name, plan.own[name]])),
  };
  const { outputSize } = options;
  // Adaptive windows that overlap take no divisor.
  if (outputSize && plan.sizes.some((size, axis) => size % (outputSize[axis] ?? outputSize)))
    options.divisor = undefined;

  if (method === 'maxUnpool')
    return [tensor(pooledShape, 0), anyIndices(pooledShape), { ...common, shape: outline.shape }];
  if (method === 'countNonZeros') return [tensor(outline.shape, 0)];
  if (method === 'toLayout') return [tensor(outline.shape, 0), isIndirect ? 'channelsLast' : 'NCHW', common];
  if (!isBackward) return [tensor(outline.shape, 0), options];
  const needsX = method === 'lpPoolBackward' || (method === 'avgPoolBackward' && options.ignore !== undefined);
  if (!isIndirect || needsX) return [tensor(outline.shape, 0), tensor(pooledShape, 1), options];
  if (method !== 'avgPoolBackward') options.indices = anyIndices(pooledShape);
  return [outline, tensor(pooledShape, 1), options];
}
