// The forms that a tensor argument takes: an object, a bare array or a resident tensor.

import type { Layout, TypedArray } from '../api/types.js';
import { halfFloats } from './dtype.js';
import { type Fields, wrongKind } from './errors.js';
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

/** The key of a function that gives an object's state. Unlike a private field, it is found through a Proxy. */
export const STATE = Symbol();

/** A view that `.data` gave keeps its block from being collected, and so its memory from being used again. */
export const blockOfView = new WeakMap<object, Block>();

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
  if (Array.isArray(value) || ArrayBuffer.isView(value))
    return { data: value, shape: [(value as unknown[]).length ?? 1] };
  return (blockOf(value) ?? value) as Fields;
}

export function dataOf(name: string, tensor: Fields): unknown {
  if (tensor instanceof Block) return tensor.view(name);
  const { data } = tensor;
  // Other libraries keep the bits of half floats in 16-bit integers.
  if ((data as TypedArray | undefined)?.BYTES_PER_ELEMENT === 2)
    for (const type of [tensor.type, tensor.dtype])
      if (type === 'float16' || type === 'bfloat16') throw halfFloats(`${name}.data`);
  return data;
}
