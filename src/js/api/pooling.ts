import { Kind } from '#glue/enums';
import { STATE } from '../args/tensor.js';
import type { Kernels } from '../runtime/instance.js';
import { type Started, start } from '../runtime/loader.js';
import * as methods from './methods.js';
import { type MedianOptions, type ModeOptions, median, mode, type QuantileOptions, quantile } from './order.js';
import * as rearrange from './rearrange.js';
import { makeResident, type ResidentArray, type ResidentOptions, type ResidentTensor } from './resident.js';
import type {
  Averaged,
  Floats,
  ImageSize,
  Inferred,
  Like,
  Only,
  Result,
  ResultWithIndices,
  SizeWithIndices,
} from './results.js';
import { runInScope } from './scope.js';
import { type ShrinkOptions, type Shrunk, shrink } from './shrink.js';
import { type StatsOptions, type StatsResult, statistics } from './statistics.js';
import type {
  AnyValues,
  AvgOptions,
  Common,
  GlobalAvgOptions,
  GlobalMaxOptions,
  GlobalMinOptions,
  IndicesInput,
  Input,
  Layout,
  LayoutName,
  LpOptions,
  MaxBackwardOptions,
  MaxOptions,
  MaxWithIndicesOptions,
  MinBackwardOptions,
  MinOptions,
  MinWithIndicesOptions,
  Outline,
  PoolOptions,
  Real,
  ResultOptions,
  RotateOptions,
  Same,
  UnpoolOptions,
} from './types.js';

function usable(pool: Pooling): Kernels {
  const kernels = pool[STATE]();
  kernels.checkUsable();
  return kernels;
}

/**
 * Pooling on WebAssembly SIMD and threads. Every method is synchronous and leaves its inputs unchanged.
 * Bad input throws a `TypeError` or a `RangeError` before anything is written.
 */
export class Pooling {
  /** @internal */
  declare readonly [STATE]: () => Kernels;
  /** How many threads compute, the caller included. */
  readonly threads: number;
  /** Why there are fewer threads than were asked for, and how to get them; otherwise undefined. */
  readonly fallbackReason: string | undefined;

  private constructor(started: Started) {
    const { kernels, fallbackReason } = started ?? {};
    if (!kernels) throw new TypeError('use `await Pooling.create()` to make a pool');
    Object.defineProperty(this, STATE, { value: () => kernels });
    this.threads = kernels.threads;
    this.fallbackReason = fallbackReason;
  }

  /** Loads the wasm and starts the workers. Where threads cannot be had, it gives a pool of one thread. */
  static async create(options?: PoolOptions): Promise<Pooling> {
    return new Pooling(await start(options));
  }

  /** The size of this pool's wasm memory, which never shrinks; 0 once the pool is disposed. */
  get memoryBytes(): number {
    const kernels = this[STATE]();
    return kernels.disposed ? 0 : kernels.heap.buffer.byteLength;
  }

  /** How many parts of results the workers have computed so far, as opposed to the caller. For diagnostics. */
  get workerTasks(): number {
    const kernels = this[STATE]();
    kernels.enter();
    return kernels.engine.tilesDoneByWorkers();
  }

  /** Makes a dense tensor in wasm memory, which calls read and write without a copy. */
  tensor<O extends ResidentOptions | Input<AnyValues>>(
    options: O,
  ): ResidentTensor<ResidentArray<O>> & ImageSize<O, object> {
    return makeResident(usable(this), options) as never;
  }

  /**
   * Calls `fn`, which must not be async, and then disposes of the resident tensors made meanwhile, but for those that
   * it returns: alone, or at any depth in arrays, plain objects, Maps and Sets.
   */
  scope<T>(fn: () => T): T {
    return runInScope(usable(this), fn);
  }

  /** The greatest cell of each window. Padding never wins, and a NaN always does. */
  maxPool<D extends AnyValues, const O extends object, X = unknown, L = Layout>(
    x: Input<D> | Inferred<X>,
    options: Only<O, MaxOptions>,
  ): Result<Same<D>, O> & Like<X, O, L> {
    return methods.pool(usable(this), Kind.Max, x, options) as never;
  }

  /** The least cell of each window. Padding never wins, and a NaN always does. */
  minPool<D extends AnyValues, const O extends object, X = unknown, L = Layout>(
    x: Input<D> | Inferred<X>,
    options: Only<O, MinOptions>,
  ): Result<Same<D>, O> & Like<X, O, L> {
    return methods.pool(usable(this), Kind.Min, x, options) as never;
  }

  /** The mean of each window. */
  avgPool<D extends AnyValues, const O extends object, X = unknown, L = Layout>(
    x: Input<D> | Inferred<X>,
    options: Only<O, AvgOptions>,
  ): Averaged<D, O> & Like<X, O, L> {
    return methods.pool(usable(this), Kind.Average, x, options) as never;
  }

  /** The norm (Σ|x|^p)^(1/p) of each window. */
  lpPool<D extends AnyValues, const O extends object, X = unknown, L = Layout>(
    x: Input<D> | Inferred<X>,
    options: Only<O, LpOptions>,
  ): Result<Real<D>, O> & Like<X, O, L> {
    return methods.pool(usable(this), Kind.Norm, x, options) as never;
  }

  /** The middle cell of each window, or the mean of the two in the middle. */
  medianPool<D extends AnyValues, const O extends object, X = unknown, L = Layout>(
    x: Input<D> | Inferred<X>,
    options: Only<O, MedianOptions>,
  ): Averaged<D, O> & Like<X, O, L> {
    return median(usable(this), x, options) as never;
  }

  /** The quantile `q` of each window, interpolated between its sorted cells. */
  quantilePool<D extends AnyValues, const O extends object, X = unknown, L = Layout>(
    x: Input<D> | Inferred<X>,
    options: Only<O, QuantileOptions>,
  ): Averaged<D, O> & Like<X, O, L> {
    return quantile(usable(this), x, options) as never;
  }

  /** The most frequent value of each window, and the least of several. */
  modePool<D extends AnyValues, const O extends object, X = unknown, L = Layout>(
    x: Input<D> | Inferred<X>,
    options: Only<O, ModeOptions>,
  ): Result<Same<D>, O> & Like<X, O, L> {
    return mode(usable(this), x, options) as never;
  }

  /** A tensor for each name in `options.stats`, from one trip through `x`. */
  statsPool<D extends AnyValues, const O extends object, X = unknown>(
    x: Input<D> | Inferred<X>,
    options: Only<O, StatsOptions>,
  ): StatsResult<D, O, X> {
    return statistics(usable(this), x, options) as never;
  }

  /** A smaller copy, in which each cell of `x` counts by the share of it that a result covers. */
  shrink<D extends AnyValues, const O extends object, X = unknown>(
    x: Input<D> | Inferred<X>,
    options: Only<O, ShrinkOptions>,
  ): Shrunk<D, O, X> {
    return shrink(usable(this), x, options) as never;
  }

  /** `maxPool` with `outputSize: 1`. */
  globalMaxPool<D extends AnyValues, const O extends object, X = unknown, L = Layout>(
    x: Input<D> | Inferred<X>,
    options?: Only<O, GlobalMaxOptions>,
  ): Result<Same<D>, O> & Like<X, O, L> {
    return methods.pool(usable(this), Kind.Max, x, options, true) as never;
  }

  /** `minPool` with `outputSize: 1`. */
  globalMinPool<D extends AnyValues, const O extends object, X = unknown, L = Layout>(
    x: Input<D> | Inferred<X>,
    options?: Only<O, GlobalMinOptions>,
  ): Result<Same<D>, O> & Like<X, O, L> {
    return methods.pool(usable(this), Kind.Min, x, options, true) as never;
  }

  /** `avgPool` with `outputSize: 1`. */
  globalAvgPool<D extends AnyValues, const O extends object, X = unknown, L = Layout>(
    x: Input<D> | Inferred<X>,
    options?: Only<O, GlobalAvgOptions>,
  ): Averaged<D, O> & Like<X, O, L> {
    return methods.pool(usable(this), Kind.Average, x, options, true) as never;
  }

  /** `maxPool`, and the flat spatial position of each window's first greatest cell, or -1 if it has none. */
  maxPoolWithIndices<D extends AnyValues, const O extends object, X = unknown>(
    x: Input<D> | Inferred<X>,
    options: Only<O, MaxWithIndicesOptions>,
  ): ResultWithIndices<Same<D>, O> & SizeWithIndices<X, O> {
    return methods.poolWithIndices(usable(this), Kind.Max, x, options) as never;
  }

  /** `minPool`, and the flat spatial position of each window's first least cell, or -1 if it has none. */
  minPoolWithIndices<D extends AnyValues, const O extends object, X = unknown>(
    x: Input<D> | Inferred<X>,
    options: Only<O, MinWithIndicesOptions>,
  ): ResultWithIndices<Same<D>, O> & SizeWithIndices<X, O> {
    return methods.poolWithIndices(usable(this), Kind.Min, x, options) as never;
  }

  /** The gradient of `maxPool` by `x`. Given `options.indices`, `x` needs only its shape and layout. */
  maxPoolBackward<G extends AnyValues, const O extends object, D extends AnyValues = G>(
    x: (Input<D> & Floats<D>) | Outline,
    dy: Input<G> & Floats<G>,
    options: Only<O, MaxBackwardOptions>,
  ): Result<Common<D, G>, O> {
    return methods.poolBackward(usable(this), Kind.Max, x, dy, options) as never;
  }

  /** The gradient of `minPool` by `x`. Given `options.indices`, `x` needs only its shape and layout. */
  minPoolBackward<G extends AnyValues, const O extends object, D extends AnyValues = G>(
    x: (Input<D> & Floats<D>) | Outline,
    dy: Input<G> & Floats<G>,
    options: Only<O, MinBackwardOptions>,
  ): Result<Common<D, G>, O> {
    return methods.poolBackward(usable(this), Kind.Min, x, dy, options) as never;
  }

  /** The gradient of `avgPool` by `x`, which needs only its shape and layout unless there is an `ignore`. */
  avgPoolBackward<G extends AnyValues, const O extends object, D extends AnyValues = G>(
    x: (Input<D> & Floats<D>) | Outline,
    dy: Input<G> & Floats<G>,
    options: Only<O, AvgOptions>,
  ): Result<Common<D, G>, O> {
    return methods.poolBackward(usable(this), Kind.Average, x, dy, options) as never;
  }

  /** The gradient of `lpPool` by `x`; 0 at every cell that is 0. */
  lpPoolBackward<G extends AnyValues, const O extends object, D extends AnyValues = G>(
    x: Input<D> & Floats<D>,
    dy: Input<G> & Floats<G>,
    options: Only<O, LpOptions>,
  ): Result<Common<D, G>, O> {
    return methods.poolBackward(usable(this), Kind.Norm, x, dy, options) as never;
  }

  /** Zeros of `options.shape`, with each value at its index. Of two at one index the later stays; -1 is skipped. */
  maxUnpool<D extends AnyValues, const O extends object>(
    values: Input<D>,
    indices: IndicesInput | Int32Array,
    options: Only<O, UnpoolOptions>,
  ): Result<Same<D>, O> {
    return methods.unpool(usable(this), values, indices, options) as never;
  }

  /** The reshape in a convolution's backward pass: `[N, K, P, Q]` becomes the matrix `[N·P·Q, K]`, or its transpose. */
  rotate180<D extends AnyValues, const O extends object>(
    x: Input<D>,
    options?: Only<O, RotateOptions>,
  ): Result<Same<D>, O> {
    return rearrange.rotate180(usable(this), x, options) as never;
  }

  /** A copy of the tensor in that layout. */
  toLayout<D extends AnyValues, const O extends object>(
    x: Input<D>,
    layout: LayoutName,
    options?: Only<O, ResultOptions>,
  ): Result<Same<D>, O> {
    return rearrange.toLayout(usable(this), x, layout, options) as never;
  }

  /** How many cells are not zero. NaN counts. */
  countNonZeros(x: Input): number {
    return methods.countNonZeros(usable(this), x);
  }

  /** Ends the workers, and with them the resident tensors. Later calls throw; a second `dispose` does nothing. */
  dispose(): void {
    this[STATE]().dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
