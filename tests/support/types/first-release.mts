// A program written against the first release, which names each of its types with all their parameters.
import {
  type AvgOptions,
  type ByteArray,
  type Common,
  type CsrInput,
  type CsrTensor,
  csrFromTriplets,
  type DenseInput,
  type DenseTensor,
  type Dtype,
  type FloatArray,
  type FloatValues,
  type GlobalAvgOptions,
  type GlobalMaxOptions,
  type IndexArray,
  type IndicesInput,
  type Layout,
  type LayoutName,
  type LpOptions,
  type MaxBackwardOptions,
  type MaxOptions,
  type MaxWithIndicesOptions,
  type Only,
  type Outline,
  outputShape,
  type Padding,
  type PerAxis,
  Pooling,
  type PoolOptions,
  type Real,
  type ResidentOptions,
  type ResidentTensor,
  type Result,
  type ResultOptions,
  type ResultWithIndices,
  type RotateOptions,
  type Same,
  type TensorInput,
  type Triplets,
  type TypedArray,
  toCsr,
  toDense,
  type UnpoolOptions,
  type Values,
  type WindowOptions,
} from 'wasm-pooling';
import { fromNd4j, fromOnnx, type Nd4jOp, type OnnxAttributes, type TranslatedOptions } from 'wasm-pooling/compat';
import { registerPoolingKernels, type TensorFlow } from 'wasm-pooling/tfjs';

type F32 = Float32Array<ArrayBuffer>;
const pool: Pooling = await Pooling.create({ threads: 2, workerUrl: 'worker.js' } satisfies PoolOptions);
const x: DenseInput<Float32Array> = {
  data: new Float32Array(4),
  shape: [1, 1, 2, 2],
  layout: 'nchw' satisfies LayoutName,
};
const window: WindowOptions = { kernel: [2, 2] satisfies PerAxis, padding: 'same' satisfies Padding };

export const max = <D extends Values, const O extends object>(
  t: TensorInput<D>,
  o: Only<O, MaxOptions>,
): Result<Same<D>, O> => pool.maxPool(t, o);
export const avg = <D extends Values, const O extends object>(
  t: TensorInput<D>,
  o: Only<O, AvgOptions>,
): Result<Real<D>, O> => pool.avgPool(t, o);
export const lp = <D extends Values, const O extends object>(
  t: TensorInput<D>,
  o: Only<O, LpOptions>,
): Result<Real<D>, O> => pool.lpPool(t, o);
export const winners = <D extends Values, const O extends object>(
  t: TensorInput<D>,
  o: Only<O, MaxWithIndicesOptions>,
): ResultWithIndices<Same<D>, O> => pool.maxPoolWithIndices(t, o);
export const gradient = <G extends FloatValues, const O extends object, D extends FloatValues = G>(
  t: TensorInput<D> | Outline,
  dy: TensorInput<G>,
  o: Only<O, MaxBackwardOptions>,
): Result<Common<D, G>, O> => pool.maxPoolBackward(t, dy, o);
export const asGiven = <O extends object>(o: Only<O, MaxOptions>): [O, MaxOptions] => [o, o];

export const explicit: DenseTensor<F32>[] = [
  pool.maxPool<Float32Array, { kernel: 2 }>(x, { kernel: 2 }),
  pool.avgPool<Float32Array, AvgOptions>(x, window),
  pool.lpPoolBackward<Float32Array, LpOptions, Float32Array>(x, x, window),
  pool.maxPool(x, { kernel: 2, p: undefined }),
  toDense<Float32Array>(toCsr<Float32Array>(x)),
];

export function withAnnotatedOptions(
  image: ImageData,
  o: { max: MaxOptions; avg: AvgOptions; globalMax: GlobalMaxOptions; globalAvg: GlobalAvgOptions },
  more: { both: MaxWithIndicesOptions; unpool: UnpoolOptions; rotate: RotateOptions; result: ResultOptions },
): DenseTensor<F32>[] {
  const indices: DenseTensor<Int32Array<ArrayBuffer>> = pool.maxPoolWithIndices(x, more.both).indices;
  more.result.out?.data satisfies TypedArray | undefined;
  let y = pool.maxPool(x, o.max);
  y = pool.globalMaxPool(y, o.globalMax);
  y.shape = outputShape(x, o.max);
  return [
    y,
    pool.avgPool(image, o.avg),
    pool.globalAvgPool(image, o.globalAvg),
    pool.maxUnpool(y, indices satisfies IndicesInput, more.unpool),
    pool.rotate180(x, more.rotate),
    pool.toLayout(x, 'NHWC' satisfies Layout, more.result),
  ];
}

export function withResidents(options: ResidentOptions, dtype: Dtype, bytes: ByteArray, floats: FloatArray) {
  const out: ResidentTensor<Float32Array> = pool.tensor({ shape: [1, 1, 1, 1] });
  const any: ResidentTensor[] = [pool.tensor(options), pool.tensor({ shape: [1, 1, 1], dtype })];
  const same: Same<ByteArray | FloatArray> = pool.maxPool({ data: dtype ? bytes : floats, dims: [1] }, window).data;
  pool.maxPool(x, { ...window, out }).dispose();
  return [any, same, out.layout, out.disposed, pool.countNonZeros(out), pool.memoryBytes, pool.workerTasks];
}

export function withSparse(positions: IndexArray, triplets: Triplets<Float32Array>): CsrTensor<F32>[] {
  const csr: CsrInput<Float32Array> = { ...x, indices: positions, indptr: positions };
  return [pool.maxPool(csr, { ...window, sparse: true }), csrFromTriplets<Float32Array>(triplets)];
}

export const fieldsOf = (t: TensorInput): Values => t.data;

export function translated(tf: TensorFlow, op: Nd4jOp, attributes: OnnxAttributes): () => void {
  const options: TranslatedOptions[] = [fromOnnx(attributes), fromNd4j(op, []).options];
  for (const method of ['maxPool', 'avgPool', 'lpPool'] as const) pool[method](x, options[0]).data satisfies F32;
  return registerPoolingKernels(tf, pool);
}
