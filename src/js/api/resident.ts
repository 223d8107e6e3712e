import type { CellType } from '../args/dtype.js';
import { type Operand, Resident } from '../args/operand.js';
import { readShape } from '../args/shape.js';
import type { Kernels } from '../runtime/instance.js';
import type { Dtype, Layout, Outline, Same, TypedArray, Values } from './types.js';

export type ResidentOptions = Outline & {
  /** Defaults to the type of `data`, or to float32. */
  readonly dtype?: Dtype | undefined;
  /** Copied in. Without it the tensor is zero-filled. */
  readonly data?: Values | Int32Array | undefined;
};

interface Arrays {
  float32: Float32Array;
  float64: Float64Array;
  uint8: Uint8Array;
  int8: Int8Array;
  int32: Int32Array;
}

/** The array type of the tensor that these options make. */
export type ResidentArray<O> = O extends { dtype: infer D extends Dtype }
  ? Arrays[D]
  : O extends { data: infer D extends object }
    ? D extends TypedArray
      ? D
      : Same<D>
    : Float32Array;

let unreferenced: FinalizationRegistry<() => void> | undefined;

/** A view keeps its tensor from being collected, and so its memory from being used again. */
const tensorOfView = new WeakMap<TypedArray, unknown>();

// Made outside the class, so that the closure cannot hold the tensor.
const releaser = (kernels: Kernels, address: number, bytes: number) => () => kernels.release(address, bytes);

/** A dense tensor in wasm memory, which calls use without a copy. `pool.tensor` makes one. */
export class ResidentTensor<D = TypedArray> extends Resident {
  readonly shape: readonly number[];
  readonly dtype: Dtype;
  readonly #kernels: Kernels;
  readonly #type: CellType;
  readonly #address: number;
  readonly #cells: number;
  #release: (() => void) | undefined;
  /** Undefined while none has been stated. */
  #layout: Layout | undefined;
  #operand: Operand | undefined;

  /** @internal */
  constructor(kernels: Kernels, type: CellType, shape: number[], layout: Layout | undefined, cells: number) {
    super();
    this.shape = Object.freeze(shape);
    this.#layout = layout;
    this.dtype = type.dtype;
    this.#kernels = kernels;
    this.#type = type;
    this.#cells = cells;
    this.#address = kernels.allocate(cells * type.bytes);
    this.#release = releaser(kernels, this.#address, cells * type.bytes);
    unreferenced ??= new FinalizationRegistry((release) => release());
    unreferenced.register(this, this.#release, this);
    Object.freeze(this);
  }

  /** If none was stated: that of the first result written to it, and until then NCHW. */
  get layout(): Layout {
    return this.#layout ?? 'NCHW';
  }

  /** A fresh view of the cells. Read it again after any call, which may grow wasm memory and detach older views. */
  get data(): D {
    const view = this.view('this tensor');
    tensorOfView.set(view, this);
    return view as D;
  }

  /** @internal */
  view(name: string): TypedArray {
    if (this.disposed) throw new TypeError(`${name} has been disposed${this.#release ? ' with its pool' : ''}`);
    return this.#kernels.heap.view(this.#type, this.#address, this.#cells);
  }

  /**
   * This tensor as an argument, with `layout` if it has none. It is kept, since making it costs more than a tiny call.
   * @internal
   */
  operand(name: string, layout: Layout): Operand {
    layout = this.#layout ?? layout;
    const kept = this.#operand;
    // A detached view has no cells.
    if (kept?.layout === layout && kept.data.length === this.#cells && !this.disposed) return kept;
    const [given, data] = [this as unknown as Operand['given'], this.view(name)];
    this.#operand = {
      given,
      shape: readShape(name, this.shape, layout, true),
      layout,
      type: this.#type,
      data,
      csr: undefined,
    };
    return this.#operand;
  }

  /** @internal */
  adopt(layout: Layout): void {
    this.#layout = layout;
  }

  /** Whether this tensor, or its pool, has been disposed. */
  get disposed(): boolean {
    return !this.#release || this.#kernels.disposed;
  }

  /** Frees the memory now. Views of it must not be used afterwards. A second call does nothing. */
  dispose(): void {
    unreferenced?.unregister(this);
    this.#release?.();
    this.#release = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
