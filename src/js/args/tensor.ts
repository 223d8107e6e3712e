// The forms that a tensor argument takes: an object, a bare array or a resident tensor.

import type { Layout, TypedArray } from '../api/types.js';
import { type Fields, wrongKind } from './errors.js';
import { checkHoldsNoCells, checkSparseFormat, fromArray, fromInfo } from './foreign.js';
import type { Image } from './image.js';

/** What a resident tensor keeps of wasm memory. It must let go when its pool is disposed. */
export interface Views {
  cells: TypedArray | undefined;
  /** The tensor as it was last read, since reading it costs more than a tiny call. */
  checked: unknown;
}

export function forget(views: Views | undefined): void {
  if (views) views.cells = views.checked = undefined;
}

/** What lies behind a resident tensor. */
export abstract class Block {
  /** Undefined while none has been stated. */
  abstract layout: Layout | undefined;
  abstract readonly image: Image | undefined;
  /** The instance in whose memory it lies, and where. */
  abstract readonly kernels: object;
  abstract readonly address: number;
  abstract readonly disposed: boolean;
  readonly views: Views = { cells: undefined, checked: undefined };
  /** The cells. Throws, using `name`, if the tensor has been disposed. */
  abstract view(name: string): TypedArray;
}

/**
 * The key of a function that gives an object's state. Unlike a private field, it is found through a Proxy, and by the
 * package's other bundles.
 */
export const STATE = /* @__PURE__ */ Symbol.for('wasm-pooling');

/** A view that `.data` gave keeps its block from being collected, and so its memory from being used again. */
export const blockOfView = new WeakMap<object, Block>();

function subarray(this: TypedArray, begin?: number, end?: number): TypedArray {
  const part = Uint8Array.prototype.subarray.call(this, begin, end);
  return belongingTo(blockOfView.get(this) as Block, part);
}

/** Makes a view, and each subarray of it, keep the block alive. Its class stays, since programs compare that. */
export function belongingTo(block: Block, view: TypedArray): TypedArray {
  blockOfView.set(view, block);
  return Object.defineProperty(view, 'subarray', { value: subarray, configurable: true, writable: true });
}

export const blockOf = (value: unknown): Block | undefined => {
  const state = (value as { [STATE]?(): unknown } | undefined)?.[STATE]?.();
  return state instanceof Block ? state : undefined;
};

/** The fields of a tensor. Those of a resident one are its block's. */
export function readTensorObject(name: string, value: unknown): Fields {
  if (typeof value !== 'object' || value === null) throw wrongKind(name, value, 'a tensor: { data, shape }');
  if (value instanceof ArrayBuffer)
    throw new TypeError(
      `${name} is an ArrayBuffer, but must be a tensor. Wrap it in a typed array, to say what it holds`,
    );
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return fromArray(name, attached(name, value) as never);
  const tensor = (blockOf(value) ?? value) as Fields;
  checkSparseFormat(name, tensor.format);
  const { info } = tensor;
  return typeof info === 'object' && info && !(tensor.shape ?? tensor.dims ?? tensor.width)
    ? fromInfo(name, tensor)
    : tensor;
}

/** A detached array looks empty, which would get a misleading error. */
function attached(name: string, data: unknown): unknown {
  if (ArrayBuffer.isView(data) && (data as TypedArray).length === 0)
    try {
      new Uint8Array(data.buffer);
    } catch {
      throw new RangeError(
        `${name} has no cells, since its buffer is detached: it was transferred, or its memory grew`,
      );
    }
  return data;
}

/** The array of a tensor, whose kind is still to be checked. */
export function dataOf(name: string, tensor: Fields): unknown {
  if (tensor instanceof Block) return tensor.view(name);
  const { data } = tensor;
  if (typeof data !== 'object') checkHoldsNoCells(name, tensor);
  return (data as TypedArray | undefined)?.length === 0 ? attached(`${name}.data`, data) : data;
}
