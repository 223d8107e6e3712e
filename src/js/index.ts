/// <reference lib="esnext.disposable" preserve="true" />
export { csrFromTriplets, toCsr, toDense } from './convert.js';
export { Pooling } from './pooling.js';
export type { ResidentOptions, ResidentTensor } from './resident.js';
export type * from './types.js';
export { outputShape } from './windows.js';
