// What the page asks a contender to do, and what it gets back.
import type { JobSet } from './jobs';

export type Layout = 'NCHW' | 'NHWC';

/** A pooling problem, whatever the library or the layout. */
export interface Problem {
  /** Always channels first. */
  shape: number[];
  op: 'max' | 'min' | 'avg';
  kernel: number;
  stride: number;
  padding: number;
  dilation: number;
  /** The window is the whole input, so a library may use its global operator. */
  global?: boolean;
  /** An average counts its padding. */
  countsPadding?: boolean;
  /** The values are whole numbers from 0 to 255, and so are the results. */
  bytes?: boolean;
  /** The share of cells that are not zero. */
  density?: number;
}

export type Mode =
  /** Input and output stay in the library's memory. */
  | 'resident'
  | 'backward'
  /** A plain array in, and a fresh one out. */
  | 'plain'
  | 'reused-out'
  /** `plain` on a pool of its own, to see how far its memory grows. */
  | 'own-pool'
  | 'csr-to-csr'
  | 'csr-to-dense'
  /** CSR expanded to a plain array, then `plain`. */
  | 'densify'
  /** A training step of a small network, on images of the problem's shape. */
  | 'train';

/** `plugin` is TensorFlow.js with this package's kernels, and `other` is another build of this package. */
export type Library =
  'ours' | 'other' | 'plugin' | 'loop' | 'opencv' | 'pica' | 'browser' | 'tfjs' | 'onnx' | 'limit' | 'reference';

export interface JobTask {
  library: Library;
  threads: number;
  mode: 'job';
  /** Its set, and its place there. */
  job: [JobSet, number];
}

export interface LayerTask {
  library: Library;
  threads: number;
  problem: Problem;
  mode: Mode;
  layout: Layout;
  dtype: 'float32' | 'uint8';
  /** Of TensorFlow.js; wasm unless it is given. */
  backend?: 'wasm' | 'cpu';
}

export type Task = LayerTask | JobTask;

/** A task with its inputs in place. */
export interface Prepared {
  /** The call that is timed. */
  call(): unknown;
  /** The cells of one call's result that are compared, as `sampleOf` takes them. */
  sample?(): Float32Array | Promise<Float32Array>;
  /** Bytes by which the library's wasm memory has grown since the task was prepared. */
  memoryGrowth?(): number;
  dispose?(): unknown;
}

/** A library that has started. */
export interface Runtime {
  /** How many threads it says that it computes on. */
  threads: number;
  version?: string | undefined;
  prepare(task: Task): Prepared | Promise<Prepared>;
}

export const cellCount = (shape: readonly number[]) => shape.reduce((product, size) => product * size, 1);

export function pooledShape({ shape, kernel, stride, padding, dilation }: Problem) {
  const extent = (kernel - 1) * dilation + 1;
  return shape.map((size, axis) => (axis < 2 ? size : Math.floor((size + 2 * padding - extent) / stride) + 1));
}

export const resultShape = ({ problem, mode }: LayerTask) =>
  mode === 'backward' ? problem.shape : pooledShape(problem);

export const inLayout = ([batch, channels, ...spatial]: number[], layout: Layout) =>
  layout === 'NCHW' ? [batch, channels, ...spatial] : [batch, ...spatial, channels];

/** Every script of the site lies one folder below its top. */
export const siteUrl = (path: string) => new URL(`../${path}`, import.meta.url).href;
