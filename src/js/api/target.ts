// Where a result goes: into `out`, or a fresh plain, CSR or resident tensor.

import { ALL_TYPES, type CellType, newArray } from '../args/dtype.js';
import { type Fields, readFlag } from '../args/errors.js';
import { type Image, imageFields } from '../args/image.js';
import { checkSameType, type Operand, readDenseOperand } from '../args/operand.js';
import { checkFrame, checkHasRows, denseCells, type Frame, isBareMatrix, needsLayout, product } from '../args/shape.js';
import { Block } from '../args/tensor.js';
import { csrTensor } from '../csr/convert.js';
import { Collector } from '../csr/transfer.js';
import { overlaps } from '../runtime/heap.js';
import type { Hosted } from '../runtime/host.js';
import type { Kernels } from '../runtime/instance.js';
import { ResidentBlock, ResidentTensor } from './resident.js';
import type { TypedArray } from './types.js';

/** The form of a fresh result. The last two are also the names of their options. */
export type Storage = 'plain' | 'sparse' | 'resident';

export function readStorage(options: Fields): Storage {
  const isSparse = readFlag('sparse', options.sparse);
  if (!readFlag('resident', options.resident)) return isSparse ? 'sparse' : 'plain';
  if (isSparse) throw new TypeError('a resident tensor is dense, so resident must not be given with sparse: true');
  return 'resident';
}

/** A tensor to overwrite. */
export interface Out {
  readonly name: string;
  /** As the caller passed it. */
  readonly tensor: unknown;
  readonly operand: Operand;
}

const WRITTEN = { types: ALL_TYPES, mayBeMatrix: true, isWritten: true };

export function readOut(name: string, tensor: unknown, frame: Frame): Out | undefined {
  if (tensor === undefined) return undefined;
  return { name, tensor, operand: readDenseOperand(name, tensor, WRITTEN, frame.layout) };
}

const cellsNow = ({ block, data }: Operand, name = 'a tensor of this call'): TypedArray => block?.view(name) ?? data;

function checkApart({ name, operand }: Out, other: Operand): void {
  const { given } = other;
  const cells = cellsNow(operand, name);
  if (
    other.csr
      ? [given.data, given.indices, given.indptr].some((array) => overlaps(cells, array))
      : operand.block && other.block
        ? operand.block === other.block && cells.length > 0
        : overlaps(cells, cellsNow(other))
  )
    throw new RangeError(`${name} overlaps another tensor of the call, but must have its own memory`);
}

export class Target {
  readonly cells: number;
  readonly isSparse: boolean;
  /** Puts the result together, if it is CSR. */
  readonly collector: Collector | undefined;
  #data: TypedArray | undefined;
  #block: ResidentBlock | undefined;

  /** `out` must not overlap `others`. */
  constructor(
    readonly kernels: Kernels,
    readonly type: CellType,
    readonly frame: Frame,
    readonly storage: Storage,
    readonly out: Out | undefined,
    others: readonly (Operand | undefined)[],
  ) {
    this.isSparse = storage === 'sparse';
    if (this.isSparse) checkHasRows('the output', frame);
    this.collector = this.isSparse ? new Collector(type, frame.shape[0], product(frame.shape, 1)) : undefined;
    this.cells = this.isSparse ? product(frame.shape) : denseCells('the output', frame.shape);
    if (!out) return;
    if (storage !== 'plain')
      throw new TypeError(`${out.name} is dense and holds the result, so it must not be given with ${storage}: true`);
    checkSameType(out.name, out.operand.type, type, 'the result');
    checkFrame(out.name, out.operand, frame);
    for (const other of others) if (other) checkApart(out, other);
  }

  /** What dense kernels write to. Making it may grow wasm memory. */
  open(): Hosted {
    const { type, frame, out, collector } = this;
    if (collector) return { type, collector };
    if (this.storage === 'resident') this.#block = new ResidentBlock(this.kernels, type, frame.shape, frame.layout);
    this.#data = out ? cellsNow(out.operand) : (this.#block?.view('the result') ?? newArray(type, this.cells));
    return { type, data: this.#data, block: out?.operand.block ?? this.#block, isFresh: !out };
  }

  /** The cells of a dense result that is open, all zero. */
  zeros(): TypedArray {
    const reused = this.out ? cellsNow(this.out.operand) : this.#block?.view('the result');
    return reused?.fill(0) ?? (this.#data as TypedArray);
  }

  /** Frees what was made for a call that has failed. */
  discard(): void {
    this.#block?.dispose();
  }

  /** A fresh dense result is an image if `image`, that of the pooled tensor, is given. */
  finish(image?: Image): unknown {
    if (this.out) return this.#finishOut(this.out);
    const { shape, layout } = this.frame;
    if (this.collector) return csrTensor(this.collector.result, this.frame);
    if (!this.#data) this.open();
    if (this.#block) return new ResidentTensor(this.#block, image);
    const plain = { data: this.#data, shape: shape.slice(), layout };
    return image ? Object.assign(plain, imageFields(image, shape)) : plain;
  }

  #finishOut(out: Out): unknown {
    const { tensor, operand } = out;
    const { layout } = this.frame;
    const { given } = operand;
    // A result carries its layout, so that it can be pooled again.
    if (given instanceof Block) {
      if (!isBareMatrix(this.frame)) given.layout = layout;
      return tensor;
    }
    const statesNone = given.layout === undefined || (operand.shape.length === 2 && given.layout !== layout);
    const isImplied = layout === 'W' || (layout === 'NCHW' && !needsLayout(operand.shape));
    if (!isImplied && statesNone && (given.shape ?? given.dims)) Reflect.set(given, 'layout', layout);
    return tensor;
  }
}

/** The target of a method that gives one tensor. */
export const targetOf = (
  kernels: Kernels,
  type: CellType,
  frame: Frame,
  options: Fields,
  inputs: readonly (Operand | undefined)[],
): Target => new Target(kernels, type, frame, readStorage(options), readOut('out', options.out, frame), inputs);
