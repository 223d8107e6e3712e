// The sets of rows and the peers, as the page and the command both name them.

/** A set with a `baseline` gives the cost of one call in terms of another; the others compare ours with the peers. */
export const SETS = {
  cnn: { title: 'CNN layers, forward' },
  plain: { title: 'CNN layers, plain arrays in and a fresh array out' },
  out: { title: 'CNN layers, plain arrays in and a reused out' },
  backward: { title: 'CNN layers, backward' },
  wide: { title: 'Wide windows' },
  kernel: { title: 'Kernel 63 against kernel 15', subject: 'kernel 63', baseline: 'kernel 15' },
  other: { title: 'Bytes, 1-D, 3-D and tiny' },
  float64: { title: 'float64 against float32', subject: 'float64', baseline: 'float32' },
  sparse: { title: 'Sparse, CSR in and out, against densifying for a peer' },
  area: { title: 'Sparse, ten times the area with as many entries', subject: 'ten times', baseline: 'once' },
  'dense-out': { title: 'Sparse in and dense out', subject: 'from CSR', baseline: 'toDense first' },
  memory: { title: 'A plain array of 1 GiB against a tenth of it', subject: '1 GiB', baseline: 'a tenth' },
  plugin: { title: 'Kernels of TensorFlow.js, with the plug-in', subject: 'with it', baseline: 'without it' },
  training: { title: 'A training step in tf.layers, with the plug-in', subject: 'with it', baseline: 'without it' },
  sweep: { title: 'Sweep for cliffs' },
};

/** @typedef {keyof typeof SETS} SetName */

/** A wrong result from this package is a failure, where a peer's is only a finding. @param {string} library */
export const isOurs = (library) => library === 'ours' || library === 'plugin';

export const LIBRARY_NAMES = {
  ours: 'wasm-pooling',
  other: 'The other build',
  tfjs: 'TensorFlow.js',
  plugin: 'The plug-in',
  onnx: 'ONNX Runtime',
  limit: 'the limit',
  reference: 'the reference',
};
