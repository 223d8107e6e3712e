// Turns the settings into calls of the library.
import type { DenseTensor, Pooling, ResultOptions, TensorInput, WindowOptions } from 'wasm-pooling';
import type { Settings } from './settings';

export function callOf(settings: Settings) {
  const { operation, kernel, stride, padding, dilation, ceilMode, relu, countIncludePad, p } = settings;
  // The library refuses an option that belongs to another operation.
  const extra = { max: { relu }, avg: { countIncludePad }, lp: { p } }[operation];
  return { method: `${operation}Pool` as const, window: { kernel, stride, padding, dilation, ceilMode }, extra };
}

export type Call = ReturnType<typeof callOf>;

/** The settings that the worker's results depend on. */
export const taskOf = (settings: Settings) => ({ call: callOf(settings), threads: settings.threads });
export type Task = ReturnType<typeof taskOf>;

// The three operations share these signatures, though TypeScript cannot call a union of generic methods.
type Floats = TensorInput<Float32Array>;
type Forward = (x: TensorInput, options: WindowOptions & ResultOptions) => DenseTensor<Float32Array>;
type Backward = (x: Floats, dy: Floats, options: WindowOptions) => DenseTensor<Float32Array>;

export function forward(pool: Pooling, call: Call, x: TensorInput, result: ResultOptions = {}) {
  return (pool[call.method] as Forward)(x, { ...call.window, ...call.extra, ...result });
}

export function backward(pool: Pooling, call: Call, x: Floats, dy: Floats) {
  return (pool[`${call.method}Backward`] as Backward)(x, dy, { ...call.window, ...call.extra });
}
