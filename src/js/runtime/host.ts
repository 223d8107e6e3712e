// Lends a call's plain and CSR tensors to the kernels, which copy them a tile at a time.

import type { TypedArray } from '../api/types.js';
import { type Cells, hasHalfBits } from '../args/cells.js';
import type { CellType } from '../args/dtype.js';
import { valueOfHalf } from '../args/half.js';
import type { Block } from '../args/tensor.js';
import { positionOf } from '../args/view.js';
import { expand } from '../csr/cells.js';
import type { Csr } from '../csr/entries.js';
import type { Collector } from '../csr/transfer.js';
import { LEAST_BLOCK_BYTES } from './block-copy.js';
import { copyBytes } from './copy.js';
import type { Heap } from './heap.js';
import type { StridedReader } from './strided.js';

export interface Hosted extends Partial<Cells> {
  readonly type: CellType;
  /** The resident tensor whose cells `data` is. */
  readonly block?: Block | undefined;
  /** Whether `data` has just been made. Asking a small one for its buffer would cost a tenth of a tiny call. */
  readonly isFresh?: boolean;
  /** Reads `view`, if there is one. */
  readonly reader?: StridedReader;
  /** A CSR tensor that is too large to be copied into wasm memory. */
  readonly entries?: Csr;
  /** Takes the entries of a result, in place of its cells. */
  readonly collector?: Pick<Collector, 'take'>;
}

const bytesOf = (data: TypedArray, cell: number, bytes: number) =>
  new Uint8Array(data.buffer, data.byteOffset + cell * data.BYTES_PER_ELEMENT, bytes);

/** The kernels call these methods, which must not throw: workers would be left running. */
export class Host {
  /** Called before each tile of a result is written. If it throws, the call ends with that error. */
  declare static checkpoint: (() => void) | undefined;
  readonly slots: (Hosted | undefined)[] = [undefined, undefined, undefined, undefined];
  /** What a method would have thrown. */
  failure: unknown;

  constructor(
    readonly heap: Heap,
    readonly widenHalves: (address: number, cells: number) => void,
  ) {}

  read(slot: number, offset: number, address: number, bytes: number): void {
    try {
      const tensor = this.slots[slot] as Required<Hosted>;
      const { type, data, entries, reader } = tensor;
      const cells = bytes / type.bytes;
      if (entries) {
        expand(entries, offset, this.heap.view(type, address, cells).fill(0));
        return;
      }
      // Half floats arrive in the second half of their room, and are widened from there.
      const stored = cells * data.BYTES_PER_ELEMENT;
      const to = address + bytes - stored;
      if (reader) reader.read(offset, offset + cells, to);
      else copyBytes(new Uint8Array(this.heap.buffer, to, stored), bytesOf(data, offset, stored));
      if (stored < bytes) this.widenHalves(address, cells);
    } catch (error) {
      this.failure = error;
    }
  }

  write(slot: number, offset: number, address: number, bytes: number): boolean {
    try {
      Host.checkpoint?.();
      const { type, data, collector } = this.slots[slot] as Required<Hosted>;
      if (collector) collector.take(this.heap, address);
      else if (bytes < LEAST_BLOCK_BYTES) data.set(this.heap.view(type, address, bytes / type.bytes), offset);
      else copyBytes(bytesOf(data, offset, bytes), new Uint8Array(this.heap.buffer, address, bytes));
    } catch (error) {
      this.failure = error;
    }
    return this.failure === undefined;
  }

  cell(slot: number, offset: number): number {
    const tensor = this.slots[slot];
    const value = tensor?.data?.[tensor.view ? positionOf(tensor.view, offset) : offset] ?? 0;
    return tensor && hasHalfBits(tensor) ? valueOfHalf(value) : value;
  }

  /** Lets go of the caller's arrays. */
  clear(): void {
    for (let slot = 0; slot < this.slots.length; slot++) this.slots[slot] = undefined;
    this.failure = undefined;
  }
}
