// Lends a call's plain and CSR tensors to the kernels, which copy them a tile at a time.

import type { TypedArray } from '../api/types.js';
import type { CellType } from '../args/dtype.js';
import type { Block } from '../args/tensor.js';
import { expand } from '../csr/cells.js';
import type { Csr } from '../csr/entries.js';
import type { Collector } from '../csr/transfer.js';
import { copyInto } from './copy.js';
import type { Heap } from './heap.js';

export interface Hosted {
  readonly type: CellType;
  readonly data?: TypedArray;
  /** Of the resident tensor that `data` showed when it was read. */
  readonly block?: Block | undefined;
  /** A CSR tensor that is too large to be copied into wasm memory. */
  readonly entries?: Csr;
  /** Takes the entries of a result, in place of its cells. */
  readonly collector?: Pick<Collector, 'take'>;
}

/** The kernels call these methods, which must not throw: workers would be left running. */
export class Host {
  readonly slots: (Hosted | undefined)[] = [undefined, undefined, undefined, undefined];
  /** What a method would have thrown. */
  failure: unknown;

  constructor(readonly heap: Heap) {}

  read(slot: number, offset: number, address: number, bytes: number): void {
    try {
      const { type, data, entries } = this.slots[slot] as Required<Hosted>;
      if (entries) expand(entries, offset, this.heap.view(type, address, bytes / type.bytes).fill(0));
      else
        copyInto(new Uint8Array(this.heap.buffer, address, bytes), data.buffer, data.byteOffset + offset * type.bytes);
    } catch (error) {
      this.failure = error;
    }
  }

  write(slot: number, offset: number, address: number, bytes: number): boolean {
    try {
      const { type, data, collector } = this.slots[slot] as Required<Hosted>;
      if (collector) collector.take(this.heap, address);
      else data.set(this.heap.view(type, address, bytes / type.bytes), offset);
    } catch (error) {
      this.failure = error;
    }
    return this.failure === undefined;
  }

  cell(slot: number, offset: number): number {
    return this.slots[slot]?.data?.[offset] ?? 0;
  }

  /** Lets go of the caller's arrays. */
  clear(): void {
    for (let slot = 0; slot < this.slots.length; slot++) this.slots[slot] = undefined;
    this.failure = undefined;
  }
}
