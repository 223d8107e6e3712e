/// <reference lib="esnext.disposable" preserve="true" />

export { crop } from './api/crop.js';
export type { MedianOptions, ModeOptions, QuantileOptions } from './api/order.js';
export { Pooling } from './api/pooling.js';
export type { ResidentOptions, ResidentTensor } from './api/resident.js';
export type * from './api/results.js';
export type { ShrinkOptions, Shrunk } from './api/shrink.js';
export type { StatArrays, StatName, StatsOptions, StatsResult } from './api/statistics.js';
export type * from './api/types.js';
export { outputShape } from './args/windows.js';
export { csrFromTriplets, toCsr, toDense } from './csr/convert.js';
