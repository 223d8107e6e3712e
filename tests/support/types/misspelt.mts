// Each call has one wrong option, which the compiler's one message must name. The comment says what it must hold.
import type { Pooling } from 'wasm-pooling';

declare const pool: Pooling;
const x = { data: new Float32Array(4), shape: [1, 1, 2, 2] };
const inVariable = { kernel: 2, pads: 1 };

pool.maxPool(x, { kernel: 2, strides: 2, relu: true }); // strides
pool.avgPool(x, { kernel: 2, keeptype: true, sparse: true }); // keeptype
pool.globalAvgPool(x, { kernel: 2 }); // kernel
pool.maxPoolBackward(x, x, { kernel_size: [2, 2] }); // kernel_size
pool.maxPool(x, inVariable); // pads
