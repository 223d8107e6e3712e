// The public types of tensors and options. results.ts has what depends on a call's arguments.

/**
 * The order of a tensor's axes. `NCHW` and `NHWC` have batch and channels, at any rank. The others leave out one or
 * both, and name every axis.
 */
export type Layout = 'NCHW' | 'NHWC' | `${'N' | 'C' | ''}${'W' | 'HW' | 'DHW'}` | `${'W' | 'HW' | 'DHW'}C`;

/** A layout as a caller may spell it, in any letter case. */
export type LayoutName =
  | Layout
  | 'NCW'
  | 'NWC'
  | 'NCDHW'
  | 'NDHWC'
  | 'channelsFirst'
  | 'channelsLast'
  | 'channels_first'
  | 'channels_last'
  | (string & {});

export type Dtype = 'float32' | 'float64' | 'uint8' | 'int8' | 'uint16' | 'int16' | 'uint32' | 'int32';
export type FloatArray = Float32Array | Float64Array;
export type ByteArray = Uint8Array | Uint8ClampedArray | Int8Array;
export type IntegerArray = ByteArray | Uint16Array | Int16Array | Uint32Array | Int32Array;
export type TypedArray = FloatArray | IntegerArray;
/** Values that can be pooled. A plain array is float64, or takes the type of the call's other tensor. */
export type Values = TypedArray | readonly number[];
/** A `Float16Array`, which older compilers do not declare. */
export interface HalfArray extends ArrayLike<number> {
  readonly [Symbol.toStringTag]: 'Float16Array';
}
type Row = Values | HalfArray | readonly (number | null)[];
type OrListOf<T> = T | readonly T[];
/** `Values`, half floats, plain arrays in which null is NaN, and nested arrays of any of them. */
export type AnyValues = OrListOf<OrListOf<OrListOf<OrListOf<Row>>>>;
export type FloatValues = FloatArray | readonly number[];
export type IndexArray = IntegerArray | BigInt64Array | BigUint64Array | readonly number[];

/** The array type of a result that keeps the type of `D`. */
export type Same<D> = D extends Float32Array | HalfArray
  ? Float32Array<ArrayBuffer>
  : D extends Uint8ClampedArray
    ? Uint8ClampedArray<ArrayBuffer>
    : D extends Uint8Array
      ? Uint8Array<ArrayBuffer>
      : D extends Int8Array
        ? Int8Array<ArrayBuffer>
        : D extends Uint16Array
          ? Uint16Array<ArrayBuffer>
          : D extends Int16Array
            ? Int16Array<ArrayBuffer>
            : D extends Uint32Array
              ? Uint32Array<ArrayBuffer>
              : D extends Int32Array
                ? Int32Array<ArrayBuffer>
                : D extends readonly (infer Inner extends object)[]
                  ? Same<Inner>
                  : Float64Array<ArrayBuffer>;

/** The array type of an average or norm of `D`: integers of 8 and 16 bits give float32, and those of 32 float64. */
export type Real<D> = D extends Float32Array | HalfArray | ByteArray | Uint16Array | Int16Array
  ? Float32Array<ArrayBuffer>
  : D extends readonly (infer Inner extends object)[]
    ? Real<Inner>
    : Float64Array<ArrayBuffer>;

/** The array type of a gradient: a plain array takes the type of the other tensor. */
export type Common<A, B> = A extends FloatArray | HalfArray ? Same<A> : Same<B>;

/** A tensor without its values. `dims` is accepted for `shape`. */
export type Outline =
  | { readonly shape: readonly number[]; readonly layout?: LayoutName | undefined }
  | { readonly dims: readonly number[]; readonly layout?: LayoutName | undefined }
  | { readonly width: number; readonly height: number };

/** Where the cells of a view are in its `data`. Strides and the offset count cells. */
export interface ViewFields {
  /** In Transformers.js it is a method. */
  readonly stride?: ArrayLike<number> | (() => ArrayLike<number>) | undefined;
  readonly strides?: ArrayLike<number> | undefined;
  readonly offset?: number | undefined;
  readonly fortranOrder?: boolean | undefined;
}

/** What an image may say of itself, besides its width and height. */
export interface ImageFields {
  readonly channels?: number | undefined;
  /** False if a fourth channel is not alpha. */
  readonly hasAlpha?: boolean | undefined;
  readonly premultiplied?: boolean | undefined;
}

/**
 * A tensor that is row-major unless it states a view, or an image like `ImageData`, which is
 * `[1, height, width, channels]` in NHWC. A `dtype` of 'float16' makes a Uint16Array the bits of half floats.
 */
export type DenseInput<D = Values> = Outline &
  ViewFields &
  ImageFields & { readonly data: D; readonly dtype?: string | undefined };

/** Raw pixels from sharp. */
export interface PixelsWithInfo<D = Values> {
  readonly data: D;
  readonly info: { readonly width: number; readonly height: number };
}

/** `[begin, end]` for each spatial axis. For one axis the pair may stand alone. */
export type Region = readonly number[] | readonly (readonly number[])[];

/** A sparse tensor, named as in SciPy. A row is one item of `shape[0]`; a column is the flat position in the rest. */
export type CsrInput<D = Values> = DenseInput<D> & { readonly indices: IndexArray; readonly indptr: IndexArray };

/** A dense, CSR or resident tensor. */
export type TensorInput<D = Values> = DenseInput<D> | CsrInput<D>;

/** A tensor that names its type at run time, as those of ONNX Runtime and Transformers.js do. It is checked then. */
export interface ForeignTensor {
  readonly dims: readonly number[];
  readonly type: string;
  readonly data: ArrayLike<unknown>;
}

/** What npyjs gives. Its type, too, is checked at run time. */
export interface NpyTensor {
  readonly shape: readonly number[];
  readonly dtype: string;
  readonly fortranOrder: boolean;
  readonly data: ArrayBufferView;
}

/** Whatever can be pooled. A bare array is one signal, and nested arrays are the tensor of their shape. */
export type Input<D = Values> = TensorInput<D> | D | ForeignTensor | NpyTensor | PixelsWithInfo<D>;

/** Where it is 0 or false, the cells of all channels are missing. */
export type MaskInput =
  | DenseInput<ArrayLike<number | bigint | boolean>>
  | TypedArray
  | BigInt64Array
  | BigUint64Array
  | HalfArray
  | OrListOf<OrListOf<OrListOf<readonly (number | bigint | boolean)[] | TypedArray>>>
  | ForeignTensor;

/** A dense result, which the caller owns. */
export interface DenseTensor<D = TypedArray> {
  data: D;
  shape: number[];
  layout: Layout;
}

/** A sparse result: columns are sorted within each row, and no zero is stored. */
export interface CsrTensor<D = TypedArray> extends DenseTensor<D> {
  indices: Int32Array<ArrayBuffer>;
  indptr: Int32Array<ArrayBuffer>;
}

/** A number for every spatial axis, or a list with one entry an axis. */
export type PerAxis = number | readonly number[];

export type Padding =
  number | readonly (number | readonly number[])[] | 'valid' | 'same' | 'same-upper' | 'same-lower' | (string & {});

/** Where the windows lie. */
export interface WindowOptions {
  /** The window size. Required, unless `outputSize`, `bins` or `edges` is given. */
  kernel?: PerAxis | undefined;
  /** The distance between windows. Defaults to `kernel`. */
  stride?: PerAxis | undefined;
  /** The distance between the taps of a window. Defaults to 1. */
  dilation?: PerAxis | undefined;
  /** A number, a list of numbers or `[begin, end]` pairs, or a mode. Defaults to 0. */
  padding?: Padding | undefined;
  /** Round the output size up. */
  ceilMode?: boolean | undefined;
  /** Adaptive pooling to this size. Excludes the other window options. */
  outputSize?: PerAxis | undefined;
  /** This many windows of about one size, which share no cell. Excludes the other window options. */
  bins?: PerAxis | undefined;
  /** For each axis, where its windows begin, and where the last ends. Excludes the other window options. */
  edges?: IndexArray | readonly IndexArray[] | undefined;
}

/** How `x` is read and the result is stored. */
export interface ResultOptions {
  /** A dense or resident tensor to overwrite and return. */
  out?: DenseInput<TypedArray> | undefined;
  /** Return CSR. */
  sparse?: boolean | undefined;
  /** Return a resident tensor. */
  resident?: boolean | undefined;
  /** The layout of an `x` that states none. */
  layout?: LayoutName | undefined;
}

/** Which cells are in no window. */
export interface MissingOptions {
  /** Cells with this value are missing, and a window with no other cell gives it. NaN matches NaN. */
  ignore?: number | null | undefined;
  /** Of the shape of `x` less its channels. */
  mask?: MaskInput | undefined;
}

export interface GlobalMinOptions extends MissingOptions, ResultOptions {}

export interface GlobalMaxOptions extends MissingOptions, ResultOptions {
  /** Pool `max(x, 0)`. */
  relu?: boolean | undefined;
}

export interface GlobalAvgOptions extends MissingOptions, ResultOptions {
  /** Count padding in the divisor. */
  countIncludePad?: boolean | undefined;
  /** Divide by this instead of the number of taps; 1 gives sum pooling. */
  divisor?: number | undefined;
  /** Give the type of `x`. Integers are rounded to the nearest, and stop at the ends of their range. */
  keepType?: boolean | undefined;
  /** Weight colours by the last of two or four channels. The default for an RGBA image that is not premultiplied. */
  alpha?: boolean | undefined;
}

export interface MaxOptions extends WindowOptions, GlobalMaxOptions {}
export interface MinOptions extends WindowOptions, GlobalMinOptions {}
export interface AvgOptions extends WindowOptions, GlobalAvgOptions {}

export interface LpOptions extends WindowOptions, MissingOptions, ResultOptions {
  /** The order of the norm: any finite number above 0. Defaults to 2. */
  p?: number | undefined;
}

export type IndicesInput = DenseInput<Int32Array | readonly number[]>;

export interface MaxBackwardOptions extends MaxOptions {
  /** The indices of the forward pass. With them, `x` needs only its shape and layout. */
  indices?: IndicesInput | undefined;
}

export interface MaxWithIndicesOptions extends Omit<MaxOptions, 'out'> {
  /** Dense or resident tensors to overwrite and return. */
  out?: { values: DenseInput<TypedArray>; indices: DenseInput<Int32Array> } | undefined;
}

export interface MinBackwardOptions extends Omit<MaxBackwardOptions, 'relu'> {}
export interface MinWithIndicesOptions extends Omit<MaxWithIndicesOptions, 'relu'> {}

export interface UnpoolOptions extends ResultOptions {
  /** The shape of the result, in the layout of `values`. */
  shape: readonly number[];
}

export interface RotateOptions extends ResultOptions {
  /** Give `[K, N·P·Q]` instead of `[N·P·Q, K]`. */
  transpose?: boolean | undefined;
}

/** Bytes, or a `WebAssembly.Module`, which has no members and which Node's types do not declare. */
type WasmBuild = ArrayBuffer | ArrayBufferView | object;

export interface PoolOptions {
  /** How many threads compute, the caller included. Defaults to the machine's cores, up to 8. */
  threads?: number | undefined;
  /** Where `threads.wasm` is, if not beside the package's script. */
  threadsWasmUrl?: string | URL | undefined;
  /** Where `single.wasm`, the build for one thread, is. */
  singleWasmUrl?: string | URL | undefined;
  /** `threads.wasm` itself, as bytes or compiled. Nothing is then fetched from `threadsWasmUrl`. */
  threadsWasm?: WasmBuild | undefined;
  /** `single.wasm` itself, as bytes or compiled. With one thread, nothing at all is then fetched. */
  singleWasm?: WasmBuild | undefined;
  /** Where `worker.js` is. */
  workerUrl?: string | URL | undefined;
  /** The most that wasm memory may grow to. Defaults to 4 GiB, or as much as the engine grants. */
  maxMemoryBytes?: number | undefined;
}

export interface Triplets<D = Values> {
  rows: IndexArray;
  columns: IndexArray;
  values: D;
  shape: readonly number[];
  layout?: LayoutName | undefined;
}
