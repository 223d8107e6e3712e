// Turns the settings into calls of the library.
import type { FloatArray, Pooling, ResultOptions, TensorInput } from 'wasm-pooling';
import type { Settings } from './settings';

export function callOf(settings: Settings) {
  const { operation, kernel, stride, padding, dilation, ceilMode, relu, countIncludePad, p } = settings;
  // The library refuses an option that belongs to another operation.
  const extra = { max: { relu }, avg: { countIncludePad }, lp: { p } }[operation];
  return { method: `${operation}Pool` as const, window: { kernel, stride, padding, dilation, ceilMode }, extra };
}

export type Call = ReturnType<typeof callOf>;

export function forward(pool: Pooling, call: Call, x: TensorInput, result: ResultOptions = {}) {
  return pool[call.method](x, { ...call.window, ...call.extra, ...result });
}

export function backward(pool: Pooling, call: Call, x: TensorInput<FloatArray>, dy: TensorInput<FloatArray>) {
  return pool[`${call.method}Backward`](x, dy, { ...call.window, ...call.extra });
}
