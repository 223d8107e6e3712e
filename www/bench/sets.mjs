// The sets of rows and the peers, as the page and the command both name them.

/**
 * @typedef {object} RowSet
 * @property {string} title
 * @property {boolean} [isOnDefaultPool] The set is quoted on the default pool, and not on one thread.
 * @property {boolean} [isSweep] Its rows are many, so the worst are shown first.
 * @property {{ subject: string, baseline: string }} [costs] The set gives one call's time over another's, with no peers.
 */

/** @satisfies {Record<string, RowSet>} */
const TABLE = {
  jobs: { title: 'Everyday jobs, plain arrays', isOnDefaultPool: true },
  matrix: { title: 'A sparse matrix, plain arrays', isOnDefaultPool: true },
  shrink: { title: 'Thumbnails, plain arrays' },
  statistics: { title: 'Statistics, plain arrays' },
  loops: { title: 'Ordinary calls, plain arrays', isSweep: true },
  images: { title: 'Image filters, resident' },
  plain: { title: 'Network layers, plain arrays', isOnDefaultPool: true },
  out: { title: 'Network layers, plain arrays and a reused out', isOnDefaultPool: true },
  cnn: { title: 'Network layers, resident' },
  backward: { title: 'Gradients of network layers, resident' },
  wide: { title: 'Wide windows, resident' },
  kernel: { title: 'Kernel 63 against kernel 15', costs: { subject: 'kernel 63', baseline: 'kernel 15' } },
  other: { title: 'Bytes, 1-D, 3-D and tiny, resident' },
  sparse: { title: 'CSR in and out, against densifying for a peer' },
  area: { title: 'CSR of ten times the area, with as many entries', costs: { subject: 'ten times', baseline: 'once' } },
  'dense-out': { title: 'CSR in and dense out', costs: { subject: 'from CSR', baseline: 'toDense first' } },
  memory: { title: 'A plain array of 1 GiB against a tenth of it', costs: { subject: '1 GiB', baseline: 'a tenth' } },
  plugin: { title: 'TensorFlow.js with the plug-in' },
  sweep: { title: 'Small windows on odd shapes', isSweep: true },
};

/** @typedef {keyof typeof TABLE} SetName */

/** @type {Record<SetName, RowSet>} */
export const SETS = TABLE;

/** A wrong result from this package is a failure, where a peer's is only a finding. @param {string} library */
export const isOurs = (library) => library === 'ours' || library === 'plugin';

export const LIBRARY_NAMES = {
  ours: 'wasm-pooling',
  other: 'the other build',
  plugin: 'the plug-in',
  loop: 'a plain loop',
  opencv: 'OpenCV.js',
  pica: 'pica',
  browser: 'the browser’s own resize',
  tfjs: 'TensorFlow.js',
  onnx: 'ONNX Runtime',
  limit: 'the limit',
  reference: 'the reference',
};
