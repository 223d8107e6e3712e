// Where a result goes: into `out`, a fresh dense tensor, or a fresh CSR tensor.

import { ALL_TYPES, type CellType, newArray } from '../args/dtype.js';
import { checkSameType, type Operand, readDenseOperand } from '../args/operand.js';
import { checkFrame, denseCells, type Frame, product } from '../args/shape.js';
import type { Csr } from '../csr/arrays.js';
import { CsrBuilder, expand } from '../csr/cells.js';
import { csrTensor } from '../csr/convert.js';
import { type Heap, overlaps } from '../runtime/heap.js';
import type { Hosted } from '../runtime/host.js';
import { ResidentTensor } from './resident.js';
import type { TypedArray } from './types.js';

export class Target {
  readonly cells: number;
  readonly out: Operand | undefined;
  /** Growth may detach a view of wasm memory, so its address is noted. */
  readonly #address: number = 0;
  #data: TypedArray | undefined;
  #builder: CsrBuilder | undefined;
  #csr: Csr | undefined;

  /** `name` and `out` are the option that may hold a tensor to overwrite, which must not overlap `others`. */
  constructor(
    readonly heap: Heap,
    readonly type: CellType,
    readonly frame: Frame,
    readonly isSparse: boolean,
    name: string,
    out: unknown,
    others: readonly (Operand | undefined)[],
  ) {
    this.cells = isSparse ? product(frame.shape) : denseCells('the output', frame.shape);
    if (out === undefined) return;
    if (isSparse) throw new TypeError(`${name} is dense, so it must not be given with sparse: true`);
    const operand = readDenseOperand(name, out, {
      types: ALL_TYPES,
      layout: frame.layout,
      mayBeMatrix: true,
      isWritten: true,
    });
    checkSameType(name, operand.type, type, 'the result');
    checkFrame(name, operand, frame);
    for (const other of others) {
      if (!other) continue;
      const { given, data } = other;
      if (
        other.csr
          ? [given.data, given.indices, given.indptr].some((array) => overlaps(operand.data, array))
          : overlaps(operand.data, data)
      )
        throw new RangeError(`${name} overlaps another tensor of the call, but must have its own memory`);
    }
    this.out = operand;
    this.#address = operand.data.byteOffset;
  }

  /** What dense kernels write to. */
  open(): Hosted {
    const { type, frame } = this;
    if (this.isSparse) {
      this.#builder = new CsrBuilder(type, frame.shape[0], product(frame.shape, 1));
      return { type, builder: this.#builder };
    }
    this.#data = this.out?.data ?? newArray(type, this.cells);
    if (this.#data.length !== this.cells && this.heap.holds(this.#data))
      this.#data = this.heap.view(type, this.#address, this.cells);
    return { type, data: this.#data };
  }

  /** Takes the result of a sparse kernel. */
  accept(csr: Csr): void {
    this.#csr = csr;
    if (this.isSparse) return;
    const cells = this.open().data as TypedArray;
    expand(csr, 0, this.out ? cells.fill(0) : cells);
  }

  finish(): unknown {
    const { shape, layout } = this.frame;
    if (this.out) {
      // A result carries its layout, so that it can be pooled again.
      const { given } = this.out;
      if (given instanceof ResidentTensor) {
        if (shape.length > 2) given.adopt(layout);
      } else if (layout === 'NHWC' && given.layout === undefined && (given.shape ?? given.dims))
        Reflect.set(given, 'layout', layout);
      return given;
    }
    if (!this.#csr && !this.#builder && !this.#data) this.open();
    if (this.isSparse) return csrTensor(this.#csr ?? (this.#builder as CsrBuilder).finish(), this.frame);
    return { data: this.#data, shape: shape.slice(), layout };
  }
}
