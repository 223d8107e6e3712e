// `wasm-pooling/compat`: other frameworks' conventions, translated into this package's options.
export { fromNd4j, type Nd4jOp } from './compat/nd4j.js';
export { fromOnnx, type OnnxAttributes } from './compat/onnx.js';
export type { TranslatedOptions } from './compat/translated.js';
