// Turns the settings into calls of the library.
import type { AvgOptions, DenseTensor, Pooling, TensorInput } from 'wasm-pooling';
import type { Settings } from './values';

type Extra = Partial<Pick<Settings, 'relu' | 'countIncludePad' | 'p'>>;

export function callOf(settings: Settings) {
  const { operation, kernel, stride, padding, dilation, ceilMode, relu, countIncludePad, p } = settings;
  // The library refuses an option that belongs to another operation.
  const extra: Extra = { max: { relu }, min: {}, avg: { countIncludePad }, lp: { p }, median: {}, mode: {} }[operation];
  return { operation, window: { kernel, stride, padding, dilation, ceilMode }, extra };
}

export type Call = ReturnType<typeof callOf>;

/** The settings that the worker's results depend on. */
export const taskOf = (settings: Settings) => ({
  ...callOf(settings),
  threads: settings.threads,
  noise: settings.noise,
});
export type Task = ReturnType<typeof taskOf>;

// The operations share these signatures, though TypeScript cannot call a union of generic methods.
type Floats = DenseTensor<Float32Array | Float64Array>;
type Forward<Result> = (x: TensorInput, options: AvgOptions) => Result;
type Backward = (x: TensorInput, dy: TensorInput, options: AvgOptions) => Floats;

export const forward = <Result = Floats>(pool: Pooling, call: Call, x: TensorInput, more: AvgOptions = {}) =>
  (pool[`${call.operation}Pool`] as Forward<Result>)(x, { ...call.window, ...call.extra, ...more });

/** For an operation that does not sort. */
export const backward = (pool: Pooling, call: Call, x: TensorInput, dy: TensorInput, more: AvgOptions = {}) =>
  (pool[`${call.operation as 'avg'}PoolBackward`] as Backward)(x, dy, { ...call.window, ...call.extra, ...more });
