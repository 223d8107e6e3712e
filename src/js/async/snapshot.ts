// Copies a call's arguments for the worker, which checks them. A structured clone will not do: it passes over getters,
// copies all of a subarray's buffer, and is slow for an `ImageData`.

import { type Fields, isList, typedArrayName } from '../args/errors.js';
import { STATE } from '../args/tensor.js';
import { tagOf } from '../runtime/platform.js';
import type { Request } from './messages.js';

/** The fields of a tensor that hold its cells, which `transfer` moves. */
const CELL_FIELDS = ['data', 'indices', 'indptr'];
/** All others that src/js/args reads. Further getters are left alone, since some throw. */
const OTHER_FIELDS =
  'shape dims layout width height channels hasAlpha premultiplied stride strides offset fortranOrder order type dtype depth format info getChannelData dataSync getContext close nodeName'.split(
    ' ',
  );
const TENSOR_OPTIONS = ['mask', 'indices'];

type Holder = Record<PropertyKey, unknown>;
/** An array may be part of the `cells` of a tensor, or a `setting` such as a shape. */
type Role = 'tensor' | 'cells' | 'setting';

/** The stretch of `length` cells that a view reaches, or undefined if the tensor is no valid view. */
function spanOf({ shape, dims, stride, strides, offset, fortranOrder, order }: Fields, length: number) {
  const [sizes, steps, start] = [shape ?? dims, stride ?? strides, offset ?? 0] as [number[], number[], number];
  if (!isList(sizes) || !(steps ? steps.length === sizes.length : offset != null || fortranOrder || order === 'F'))
    return undefined;
  const span = [start, start];
  for (let axis = sizes.length - 1, cells = 1; axis >= 0; cells *= sizes[axis--]) {
    const step = steps ? steps[axis] : cells;
    if (![start, step, sizes[axis]].every(Number.isInteger) || sizes[axis] < 1) return undefined;
    span[+(step > 0)] += (sizes[axis] - 1) * step;
  }
  return span[0] >= 0 && span[1] < length ? span : undefined;
}

/** The fields of an object of options, those that are getters of its class included. */
export function optionsOf(given: object): Holder {
  const options: Holder = {};
  for (const name in given) options[name] = (given as Fields)[name];
  for (let owner = given; Object.getPrototypeOf(owner); owner = Object.getPrototypeOf(owner))
    for (const [name, { get, enumerable }] of Object.entries(Object.getOwnPropertyDescriptors(owner)))
      if (get && !enumerable) options[name] = (given as Fields)[name];
  return options;
}

/** The moved buffer, or undefined for one that cannot move, as shared and wasm memory cannot. */
function move(buffer: ArrayBufferLike): ArrayBuffer | undefined {
  try {
    return structuredClone(buffer as ArrayBuffer, { transfer: [buffer as ArrayBuffer] });
  } catch {
    return undefined;
  }
}

/** A request that shares nothing with the caller, and its buffers. `options` is to follow `args`. */
export function snapshot(method: string, args: unknown[], options: Fields | undefined): [Request, ArrayBuffer[]] {
  const request: Request = { method, args: [], fields: [], functions: [], detached: [] };
  /** Steps that take typed arrays. They come last, and copies before moves, since arrays may share a buffer. */
  const [copies, moves]: (() => void)[][] = [[], []];
  const [buffers, moved] = [new Set<ArrayBuffer>(), new Map<ArrayBufferLike, ArrayBuffer | undefined>()];
  /** The copy of each plain array and tensor so far, so that one which holds itself has an end. */
  const seen = new Map<unknown, unknown>();

  function keepSize(copy: object, { width, height }: Fields): void {
    if (width !== undefined || height !== undefined) request.fields.push([copy, { width, height }]);
  }

  function putTyped(holder: Holder, key: PropertyKey, array: Uint8Array, role: Role, span?: number[]): void {
    const Class = (globalThis as unknown as Fields)[tagOf(array)] as Uint8ArrayConstructor;
    const [first, last] = span ?? [0, array.length - 1];
    const [{ buffer }, start, cells] = [array, array.byteOffset + first * Class.BYTES_PER_ELEMENT, last + 1 - first];
    const mayMove = options?.transfer === true && role !== 'setting' && cells > 0;
    (mayMove ? moves : copies).push(() => {
      if (mayMove && !moved.has(buffer)) moved.set(buffer, move(buffer));
      let copy = new Class(0);
      try {
        const own = moved.get(buffer);
        copy = own ? new Class(own, start, cells) : new Class(buffer as ArrayBuffer, start, cells).slice();
      } catch (error) {
        if (cells > 0) throw error;
        request.detached.push(copy.buffer);
      }
      buffers.add(copy.buffer);
      holder[key] = copy;
      keepSize(copy, array as never);
    });
  }

  function putTensor(copy: Holder, given: Holder): void {
    const fields: Holder = {};
    for (const name of [...CELL_FIELDS, ...OTHER_FIELDS]) {
      const value = given[name];
      // In Transformers.js, `stride` is a method.
      if (value !== undefined)
        fields[name] = typeof value === 'function' && /^stride/.test(name) ? value.call(given) : value;
    }
    // A resident tensor shows a layout even if it has stated none.
    if (given[STATE]) fields.layout = (given[STATE] as () => Fields)().layout;
    const { data } = fields;
    const span = isList(data) && !isList(data[0]) ? spanOf(fields, data.length) : undefined;
    if (span) fields.offset = ((fields.offset as number) ?? 0) - span[0];
    for (const name in fields) {
      const role = CELL_FIELDS.includes(name) ? 'cells' : name === 'info' ? 'tensor' : 'setting';
      put(copy, name, fields[name], role, name === 'data' ? span : undefined);
    }
  }

  function put(holder: Holder, key: PropertyKey, value: unknown, role: Role, span?: number[]): void {
    holder[key] = undefined;
    if (typeof value === 'function') request.functions.push([holder, key]);
    else if (typeof value !== 'object' || value === null) holder[key] = value;
    else if (typedArrayName(value) && tagOf(value) !== 'DataView') putTyped(holder, key, value as never, role, span);
    else if (seen.has(value) && !span) holder[key] = seen.get(value);
    else if (Array.isArray(value)) {
      const copy = span ? value.slice(span[0], span[1] + 1) : value.slice();
      if (!span) seen.set(value, copy);
      holder[key] = copy;
      keepSize(copy, value as never);
      copy.forEach((item, i) => {
        if (typeof item !== 'number') put(copy as never, i, item, role === 'setting' ? role : 'cells');
      });
    } else {
      // Of an object that is no tensor, an error message says no more than this.
      holder[key] = value instanceof ArrayBuffer ? new ArrayBuffer(0) : {};
      if (role !== 'tensor') return;
      seen.set(value, holder[key]);
      putTensor(holder[key] as Holder, value as Holder);
    }
  }

  const sent = request.args as unknown as Holder;
  for (const [i, value] of args.entries()) put(sent, i, value, 'tensor');
  if (options) sent[args.length] = {};
  for (const name in options)
    put(sent[args.length] as Holder, name, options[name], TENSOR_OPTIONS.includes(name) ? 'tensor' : 'setting');
  for (const step of [...copies, ...moves]) step();
  return [request, [...buffers]];
}
