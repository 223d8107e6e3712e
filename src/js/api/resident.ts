// Tensors that lie in wasm memory.

import { copyCells } from '../args/cells.js';
import { ALL_TYPES, type CellType, FLOAT32 } from '../args/dtype.js';
import { show, wrongKind, wrongValue } from '../args/errors.js';
import { type Image, imageFields, readImage } from '../args/image.js';
import { checkSameType, readOperand } from '../args/operand.js';
import { readOptions } from '../args/options.js';
import { denseCells, type Frame, readFrame, UNNAMED } from '../args/shape.js';
import { Block, belongingTo, dataOf, forget, readTensorObject, STATE, type Views } from '../args/tensor.js';
import { canonical } from '../csr/arrays.js';
import { expand } from '../csr/cells.js';
import type { Kernels } from '../runtime/instance.js';
import type { AnyValues, Dtype, ImageFields, Layout, Outline, Same, TypedArray, Values, ViewFields } from './types.js';

export type ResidentOptions = Outline &
  ViewFields &
  ImageFields & {
    /** Defaults to the type of `data`, or to float32. */
    readonly dtype?: Dtype | undefined;
    /** Copied in. Without it the tensor is zero-filled. */
    readonly data?: Values | undefined;
  };

interface Arrays {
  float32: Float32Array;
  float64: Float64Array;
  uint8: Uint8Array;
  int8: Int8Array;
  uint16: Uint16Array;
  int16: Int16Array;
  uint32: Uint32Array;
  int32: Int32Array;
}

/** The type of a view of wasm memory that holds cells like those of `D`. */
export type ViewOf<D> = D extends Uint8ClampedArray
  ? Uint8ClampedArray
  : { [Name in Dtype]: Same<D> extends Arrays[Name] ? Arrays[Name] : never }[Dtype];

/** The array type of the tensor that these options make. */
export type ResidentArray<O> = O extends { dtype: infer D extends Dtype }
  ? Arrays[D]
  : O extends { data: infer D extends object }
    ? D extends TypedArray
      ? D
      : Same<D>
    : O extends AnyValues
      ? ViewOf<O>
      : Float32Array;

/** The most that 32-bit Rust allocates at once, in whole cache lines. */
const MOST_BYTES = 2 ** 31 - 64;

let unreferenced: FinalizationRegistry<() => void> | undefined;

// Made outside the class, so that the closure cannot hold the block.
const releaser = (kernels: Kernels, address: number, bytes: number, views: WeakRef<Views>) => () => {
  kernels.release(address, bytes);
  kernels.views.delete(views);
  kernels.residentBytes -= bytes;
};

/** @internal */
export class ResidentBlock extends Block {
  readonly address: number;
  image: Image | undefined;
  readonly #cells: number;
  #release: (() => void) | undefined;
  /** The scope that will dispose of it. */
  scope: Kernels['scope'];

  /** The cells are left as they were found. */
  constructor(
    readonly kernels: Kernels,
    readonly cellType: CellType,
    readonly shape: readonly number[],
    public layout: Layout | undefined,
  ) {
    super();
    this.#cells = denseCells('tensor', shape);
    const bytes = this.#cells * cellType.bytes;
    if (bytes > MOST_BYTES)
      throw new RangeError(
        `a resident tensor must be under 2 GiB, but the shape ${show(shape)} of ${cellType.dtype} takes ${bytes} bytes. Keep the cells in a plain typed array, which calls copy a tile at a time, or in several tensors`,
      );
    this.address = kernels.allocate(bytes);
    const views = new WeakRef(this.views);
    kernels.views.add(views);
    this.#release = releaser(kernels, this.address, bytes, views);
    kernels.residentBytes += bytes;
    unreferenced ??= new FinalizationRegistry((release) => release());
    unreferenced.register(this, this.#release, this);
    this.scope = kernels.scope?.add(this);
  }

  get disposed(): boolean {
    return !this.#release || this.kernels.disposed;
  }

  view(name: string): TypedArray {
    const view = this.views.cells;
    // An engine with neither shared nor resizable memory detaches views as it grows, which leaves them no cells.
    return view !== undefined && view.length > 0 ? view : this.#renewView(name);
  }

  #renewView(name: string): TypedArray {
    if (this.disposed) throw new TypeError(`${name} has been disposed${this.#release ? ' with its pool' : ''}`);
    const { heap } = this.kernels;
    if (this.views.cells?.buffer !== heap.buffer) {
      this.views.cells = belongingTo(this, heap.view(this.cellType, this.address, this.#cells));
    }
    return this.views.cells;
  }

  dispose(): void {
    // In this order, a stack overflow cannot make the collector free it a second time.
    unreferenced?.unregister(this);
    this.#release?.();
    this.#release = undefined;
    forget(this.views);
    this.scope?.delete(this);
  }
}

/** A dense tensor in wasm memory, which calls use without a copy. `pool.tensor` and `resident: true` make one. */
export class ResidentTensor<D = TypedArray> {
  readonly shape: readonly number[];
  readonly dtype: Dtype;
  /** Only if it was made from an image, or by pooling one. */
  declare readonly width?: number;
  declare readonly height?: number;
  /** @internal */
  declare readonly [STATE]: () => ResidentBlock;

  /** @internal */
  constructor(block: ResidentBlock, image: Image | undefined) {
    this.shape = Object.freeze(block.shape.slice());
    this.dtype = block.cellType.dtype;
    block.image = image;
    Object.assign(this, imageFields(image, block.shape));
    Object.freeze(Object.defineProperty(this, STATE, { value: () => block }));
  }

  /** If none was stated: that of the first result written to it, and until then NCHW, or W for one axis. */
  get layout(): Layout {
    return this[STATE]().layout ?? (this.shape.length === 1 ? 'W' : 'NCHW');
  }

  /** A view of the cells. It stays valid until the tensor is disposed, and it and its subarrays keep the tensor alive. */
  get data(): D {
    return this[STATE]().view('this tensor') as D;
  }

  /** Whether this tensor, or its pool, has been disposed. */
  get disposed(): boolean {
    return this[STATE]().disposed;
  }

  /** Frees the memory now. Views of it must not be used afterwards. A second call does nothing. */
  dispose(): void {
    this[STATE]().dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

function readDtype(dtype: unknown): CellType | undefined {
  const type = ALL_TYPES.find((each) => each.dtype === dtype);
  if (type || dtype === undefined) return type;
  const names = new Set(ALL_TYPES.map((each) => show(each.dtype)));
  throw (typeof dtype === 'string' ? wrongValue : wrongKind)('dtype', dtype, [...names].join(' or '));
}

/** What NumPy and ndarray call the type of the data that they come with. */
const FOREIGN_DTYPE = /^([<|]?[fiub]\d|float16|array|buffer|uint8_clamped)$/;

const TENSOR_OPTIONS = [
  'shape',
  'dims',
  'layout',
  'dtype',
  'data',
  'width',
  'height',
  'channels',
  'hasAlpha',
  'premultiplied',
];

/** @internal */
export function makeResident(kernels: Kernels, given: unknown): ResidentTensor {
  const fields = readTensorObject('tensor', given);
  const hasData = dataOf('tensor', fields) !== undefined;
  const stated =
    hasData && typeof fields.dtype === 'string' && FOREIGN_DTYPE.test(fields.dtype)
      ? undefined
      : readDtype(fields.dtype);
  const allocate = (type: CellType, { shape, layout }: Frame, image: Image | undefined) =>
    new ResidentTensor(
      new ResidentBlock(kernels, type, shape, fields.layout === undefined && layout === 'NCHW' ? undefined : layout),
      image,
    );
  if (!hasData) {
    // With data it may be another library's tensor, with any other fields.
    const frame = readFrame('tensor', readOptions('tensor', fields, TENSOR_OPTIONS), undefined, UNNAMED);
    const tensor = allocate(stated ?? FLOAT32, frame, readImage('tensor', fields, frame));
    tensor.data.fill(0);
    return tensor;
  }
  const source = readOperand('tensor', fields, { types: ALL_TYPES, plainType: stated, ...UNNAMED });
  checkSameType('tensor', source.type, stated ?? source.type, 'its dtype');
  denseCells('tensor', source.shape);
  const entries = source.csr && canonical(source.csr);
  const tensor = allocate(source.type, source, source.image);
  if (entries) expand(entries, 0, tensor.data.fill(0));
  else copyCells(source.block ? { ...source, data: source.block.view('tensor') } : source, tensor.data);
  return tensor;
}
