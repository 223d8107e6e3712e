// Ways to spoil a valid call, each of which the contract refuses.
import fc from 'fast-check';
import { packed } from './views.mjs';

const BAD_INTEGERS = [-1, -(2 ** 31), 0.5, NaN, Infinity, -Infinity, 2 ** 31, 2 ** 32, 2 ** 32 + 1, 2 ** 53, 1e300];
const WRONG_KINDS = [null, 'two', 2n, {}, () => 2, Symbol('two'), new Set([2]), Object.create(null)];

const replace = (list, i, item) => Array.from(list, (old, j) => (j === i % list.length ? item : old));

/** Each takes a tensor and the draws, and returns the spoilt tensor, or undefined if it does not apply. */
const TENSOR_FAULTS = {
  notATensor: (_, { junk }) => junk,
  dataOfWrongKind: (tensor, { junk }) => ({ ...tensor, data: junk }),
  dataOfWrongType: (tensor) => ({ ...tensor, data: new BigUint64Array(tensor.data.length) }),
  brainFloats: (tensor) => ({ ...tensor, type: 'bfloat16', data: new Uint16Array(tensor.data.length) }),
  dataTooLong: (tensor) => ({ ...tensor, data: new tensor.data.constructor(tensor.data.length + 1).fill(0) }),
  dataTooShort: (tensor) => tensor.data.length > 0 && { ...tensor, data: tensor.data.slice(1) },
  cellOfWrongKind: (tensor, { junk, place }) =>
    tensor.data.length > 0 && { ...tensor, data: replace(tensor.data, place, junk ?? undefined) },
  viewPastEnd: (tensor) => tensor.data.length > 0 && { ...tensor, offset: 1 },
  shapeOfWrongKind: (tensor, { junk }) => ({ ...tensor, shape: junk }),
  badSize: (tensor, { bad, place }) => ({ ...tensor, shape: replace(tensor.shape, place, bad) }),
  // Modulo 2^32 this has as many cells as before.
  wrappingSizes: (tensor) => ({ ...tensor, shape: [...tensor.shape.slice(0, 2), 65536, 65536, 65536] }),
  rankTooHigh: (tensor) => ({ ...tensor, shape: [...tensor.shape, 1, 1, 1, 1] }),
  badLayout: (tensor, { junk }) => ({ ...tensor, layout: junk }),
  halfCsr: (tensor) => ({ ...tensor, indices: tensor.indices ?? [], indptr: undefined }),
  badColumn: (tensor, { bad, place }) =>
    tensor.indices?.length > 0 && { ...tensor, indices: replace(Array.from(tensor.indices, Number), place, bad) },
  wrappingColumn: (tensor, { place }) =>
    tensor.indices?.length > 0 && {
      ...tensor,
      indices: BigInt64Array.from(replace(tensor.indices, place, 2 ** 32), BigInt),
    },
  columnAtWidth: (tensor, { place }) =>
    tensor.indices?.length > 0 && {
      ...tensor,
      indices: Uint32Array.from(
        replace(
          tensor.indices,
          place,
          tensor.shape.slice(1).reduce((a, b) => a * b),
        ),
        Number,
      ),
    },
  badRowStart: (tensor, { bad, place }) =>
    tensor.indptr && { ...tensor, indptr: replace(Array.from(tensor.indptr, Number), place, bad) },
  rowStartPastEnd: (tensor, { place }) =>
    tensor.indptr && {
      ...tensor,
      indptr: Int32Array.from(replace(tensor.indptr, place, tensor.data.length + 1), Number),
    },
  rowMissing: (tensor) => tensor.indptr && { ...tensor, indptr: tensor.indptr.slice(0, -1) },
};

const INTEGER_OPTIONS = ['kernel', 'stride', 'dilation', 'padding', 'outputSize', 'bins'];
const pick = (list, place) => list[place % list.length];

/** Each gives options that no method takes. */
const OPTION_FAULTS = {
  badInteger: ({ bad, place }) => ({ [pick(INTEGER_OPTIONS, place)]: bad }),
  badEntry: ({ bad, place, rank }) => ({
    [pick(INTEGER_OPTIONS, place)]: replace(Array(rank).fill(1), place >> 3, bad),
  }),
  badPair: ({ bad, place, rank }) => ({ padding: Array(rank).fill(replace([0, 0], place, bad)) }),
  zero: ({ place }) => ({ [pick(['kernel', 'stride', 'dilation', 'outputSize', 'divisor', 'p'], place)]: 0 }),
  listTooLong: ({ place, rank }) => ({ [pick(INTEGER_OPTIONS, place)]: Array(2 * rank).fill(1) }),
  badReal: ({ place }) => ({ [pick(['divisor', 'p'], place)]: pick([NaN, Infinity, -Infinity], place >> 1) }),
  wrongKind: ({ junk, place }) => ({
    [pick(
      [
        'ceilMode',
        'relu',
        'countIncludePad',
        'divisor',
        'p',
        'sparse',
        'out',
        'indices',
        'transpose',
        'keepType',
        'resident',
        'ignore',
        'mask',
        'layout',
      ],
      place,
    )]: junk ?? 'null',
  }),
  unknown: ({ place }) => ({ [pick(['strides', 'kernel_size', 'pads', 'nodata', 'constructor', ''], place)]: 1 }),
  maskOfWrongShape: () => ({ mask: { data: new Uint8Array(151), shape: [151] } }),
  residentAndSparse: () => ({ resident: true, sparse: true }),
  twoMethods: () => ({ relu: true, p: 2 }),
  twoKindsOfWindow: () => ({ kernel: 1, outputSize: 1 }),
  outOfWrongShape: () => ({ out: { data: new Float32Array(1), shape: [1, 1, 1, 1, 1, 1] } }),
};

export const faults = fc.record({
  name: fc.constantFrom(...Object.keys(TENSOR_FAULTS), ...Object.keys(OPTION_FAULTS)),
  bad: fc.oneof(fc.constantFrom(...BAD_INTEGERS), fc.constantFrom(...WRONG_KINDS)),
  junk: fc.constantFrom(...WRONG_KINDS),
  place: fc.nat(),
});

/** The spoilt arguments. A fault that does not apply gives way to one that always does. */
export function spoil(method, args, rank, fault) {
  if (fault.name in OPTION_FAULTS && args.length > 1)
    return replace(args, args.length - 1, { ...args.at(-1), ...OPTION_FAULTS[fault.name]({ ...fault, rank }) });
  // The x of a backward call may be there for its shape alone.
  const readsX = method !== 'avgPoolBackward' && !args.at(-1).indices?.shape;
  const i = method.endsWith('Backward') ? (readsX ? (fault.place >> 8) % 2 : 1) : 0;
  const { data, shape = args[i].dims, layout, indices, indptr } = args[i].stride ? packed(args[i]) : args[i];
  const tensor = { data, shape, layout, indices, indptr };
  return replace(args, i, TENSOR_FAULTS[fault.name]?.(tensor, fault) || TENSOR_FAULTS.badSize(tensor, fault));
}
