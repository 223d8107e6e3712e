// Turns the settings into calls of the library.
import type { AvgOptions, DenseTensor, Pooling, TensorInput } from 'wasm-pooling';
import type { Pixels, Rgba } from '../picture/pixels';
import type { Settings } from './values';

type Extra = Partial<Pick<Settings, 'relu' | 'countIncludePad' | 'p'>>;

export function callOf(settings: Settings) {
  const { operation, kernel, stride, padding, dilation, ceilMode, relu, countIncludePad, p } = settings;
  // The library refuses an option that belongs to another operation.
  const extra: Extra = { max: { relu }, min: {}, avg: { countIncludePad }, lp: { p } }[operation];
  return { method: `${operation}Pool` as const, window: { kernel, stride, padding, dilation, ceilMode }, extra };
}

export type Call = ReturnType<typeof callOf>;

/** The settings that the worker's results depend on. */
export const taskOf = (settings: Settings) => ({ call: callOf(settings), threads: settings.threads });
export type Task = ReturnType<typeof taskOf>;

// The operations share these signatures, though TypeScript cannot call a union of generic methods.
type Floats = TensorInput<Float32Array>;
type Forward<Result> = (x: TensorInput, options: AvgOptions) => Result;
type Backward = (x: Floats, dy: Floats, options: AvgOptions) => DenseTensor<Float32Array>;

export function forward<Result = DenseTensor<Float32Array>>(
  pool: Pooling,
  call: Call,
  x: TensorInput,
  more: AvgOptions = {},
) {
  return (pool[call.method] as Forward<Result>)(x, { ...call.window, ...call.extra, ...more });
}

export function backward(pool: Pooling, call: Call, x: Floats, dy: Floats, more: AvgOptions = {}) {
  return (pool[`${call.method}Backward`] as Backward)(x, dy, { ...call.window, ...call.extra, ...more });
}

/** Gives bytes that a canvas takes as they are, but for a norm, which can exceed a byte. */
export const poolImage = (pool: Pooling, call: Call, image: Rgba) =>
  forward<Pixels>(pool, call, image, call.method === 'avgPool' ? { keepType: true } : {});
