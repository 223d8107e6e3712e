/// <reference lib="esnext.disposable" preserve="true" />

export { AsyncPooling } from './async/pooling.js';
export type { AsyncPoolOptions, CallOptions } from './async/types.js';
