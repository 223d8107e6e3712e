// A pool's wasm memory, as JavaScript sees it.

import type { TypedArray } from '../api/types.js';
import type { CellType } from '../args/dtype.js';

/** Shared memory gets a new buffer object each time it grows, and the old ones still show the same bytes. */
const owners = new WeakMap<ArrayBufferLike, Heap>();

export class Heap {
  #latest: ArrayBufferLike | undefined;

  constructor(readonly memory: WebAssembly.Memory) {}

  get buffer(): ArrayBufferLike {
    const { buffer } = this.memory;
    if (buffer !== this.#latest) owners.set(buffer, this);
    this.#latest = buffer;
    return buffer;
  }

  view(type: CellType, address: number, cells: number): TypedArray {
    return new type.Class(this.buffer, address, cells);
  }

  holds({ buffer }: ArrayBufferView): boolean {
    return buffer === this.#latest || owners.get(buffer) === this;
  }
}

export function overlaps(a: ArrayBufferView, b: unknown): boolean {
  if (!ArrayBuffer.isView(b)) return false;
  const start = Math.max(a.byteOffset, b.byteOffset);
  if (start >= a.byteOffset + a.byteLength || start >= b.byteOffset + b.byteLength) return false;
  return (owners.get(a.buffer) ?? a.buffer) === (owners.get(b.buffer) ?? b.buffer);
}
