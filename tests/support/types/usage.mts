// What people write with the package's types. It is compiled and never run.
import type { Tensor } from 'onnxruntime-web';
import {
  type AvgOptions,
  type CsrTensor,
  crop,
  type DenseTensor,
  type HalfArray,
  type MaxOptions,
  outputShape,
  type Pooling,
  type ResidentTensor,
  type Result,
  type TensorInput,
  toCsr,
  type Values,
} from 'wasm-pooling';

type Equal<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function is<Expected>(): <Actual>(
  value: Actual,
  ...same: Equal<Actual, Expected> extends true ? [] : [never]
) => void;
type F32 = Float32Array<ArrayBuffer>;

declare const pool: Pooling;
const x = { data: new Float32Array(4), shape: [1, 1, 2, 2] };
const kernel = 2;

export const ofDense = (t: DenseTensor) => [
  pool.maxPool(t, { kernel }).data[0] satisfies number,
  pool.maxPoolBackward(t, t, { kernel }),
  pool.lpPoolBackward(t, t, { kernel }),
  pool.tensor(t),
  toCsr(t),
];
export const ofResident = (t: ResidentTensor) => [
  pool.avgPool(t, { kernel }).shape,
  pool.minPoolBackward(t, t, { kernel, out: t, mask: t }).dispose(),
];
export const ofAny = <D extends Values>(t: TensorInput<D>) => pool.minPool(t, { kernel }).shape;

export const wrapper = <O extends MaxOptions>(options: O): Result<F32, O> => pool.maxPool(x, options);
export const spreading = <O extends MaxOptions>(options: O) => pool.maxPool(x, { ...options, relu: true }).shape;
export const averaging = <O extends AvgOptions>(options: O) => pool.avgPool(x, options).data[0];
is<CsrTensor<F32>>()(wrapper({ kernel, sparse: true }));

export function ofOnnx(hidden: Tensor, mask: Tensor, typed: Tensor & { type: 'float32'; data: Float32Array }) {
  pool.globalAvgPool(hidden, { layout: 'NWC', mask }).data[0] satisfies number;
  pool.maxPoolBackward(hidden, hidden, { kernel });
  pool.tensor(hidden);
  outputShape(hidden, { kernel });
  pool.maxPool(typed, { kernel }).data satisfies Float32Array;
}

const inVariable = { kernel, sparse: true };
is<DenseTensor<F32> | CsrTensor<F32>>()(pool.maxPool(x, inVariable));
is<CsrTensor<F32>>()(pool.maxPool(x, { kernel, sparse: true }));
is<DenseTensor<F32>>()(pool.maxPool(x, { kernel, sparse: false }));
is<DenseTensor<F32>>()(pool.maxPool(x, { kernel }));
is<DenseTensor<F32>>()(pool.globalMinPool(x));
export const annotated = (options: MaxOptions) => is<DenseTensor<F32> | CsrTensor<F32>>()(pool.maxPool(x, options));

is<ResidentTensor<Float32Array>>()(pool.maxPool(x, { kernel, resident: true }));
is<ResidentTensor<Int32Array>>()(pool.minPoolWithIndices(x, { kernel, resident: true }).indices);
is<ResidentTensor<Int16Array>>()(pool.scope(() => pool.tensor(new Int16Array(4))));
export const maybeResident = (resident: boolean) =>
  is<DenseTensor<F32> | ResidentTensor<Float32Array>>()(pool.maxPool(x, { kernel, resident }));

is<Int16Array<ArrayBuffer>>()(pool.minPool(new Int16Array(4), { kernel, ignore: -1 }).data);
is<F32>()(pool.avgPool(new Uint16Array(4), { kernel, mask: [true, false] }).data);
is<Float64Array<ArrayBuffer>>()(pool.lpPool(new Uint32Array(4), { kernel }).data);
is<Float64Array<ArrayBuffer>>()(pool.maxPool([1, 2], { kernel }).data);
is<Uint32Array<ArrayBuffer>>()(pool.avgPool(new Uint32Array(4), { kernel, keepType: true }).data);
is<F32>()(pool.maxPoolBackward(x.data, [1, 2], { kernel }).data);

export function thumbnail(image: ImageData) {
  const { data, width, height } = pool.avgPool(pool.minPool(image, { kernel }), { kernel, keepType: true });
  pool.maxPoolWithIndices(image, { kernel }).values.width satisfies number;
  is<ImageData>()(pool.avgPool(image, { kernel, out: image }));
  pool.maxPool(pool.maxPool(pool.tensor(image), { kernel, resident: true }), { kernel }).width satisfies number;
  pool.maxPool(
    crop(image, [
      [0, 2],
      [0, 2],
    ]),
    { kernel },
  ).width satisfies number;
  // @ts-expect-error: a sparse result is no image.
  pool.maxPool(image, { kernel, sparse: true }).width;
  return new ImageData(data, width, height);
}

export function pyramid() {
  let level = { data: new Float32Array(16), shape: [4, 4], layout: 'HW' as const };
  level = pool.avgPool(level, { kernel });
  level = pool.maxPool(level, { bins: 1 });
  let anyLayout = pool.avgPool(level, { kernel });
  anyLayout = pool.toLayout(anyLayout, 'HWC');
  // @ts-expect-error: the result has the layout of x.
  level = pool.avgPool({ ...level, layout: 'CW' as const }, { kernel });
  return [level, anyLayout];
}

export function ofOtherLibraries(
  chunk: { data: Int16Array; shape: number[]; stride: number[] },
  npy: { data: Float32Array; shape: number[]; dtype: string; fortranOrder: boolean },
  bands: Uint16Array[] & { width: number; height: number },
  raw: { data: Uint8Array; info: { width: number; height: number; channels: 3 | 4 } },
  halves: HalfArray,
  either: { kernel: number } | { bins: number },
) {
  is<Int16Array<ArrayBuffer>>()(
    pool.maxPool(
      crop(chunk, [
        [0, 2],
        [0, 2],
      ]),
      { kernel },
    ).data,
  );
  is<F32>()(pool.maxPool({ ...x, stride: [4, 4, 1, 2], offset: 0 }, { edges: [[0, 2], Uint32Array.of(0, 1)] }).data);
  is<Float32Array>()(pool.tensor(npy).data);
  is<F32>()(pool.maxPool(npy, { kernel }).data);
  pool.maxPool({ ...npy, data: npy.data as ArrayBufferView }, { kernel }).data[0] satisfies number;
  is<Uint16Array<ArrayBuffer>>()(pool.maxPool(bands, either).data);
  is<F32>()(pool.avgPool(bands, { kernel, ignore: null, mask: [[true], [false]] }).data);
  is<number>()(pool.avgPool(raw, { kernel }).width);
  is<F32>()(pool.maxPool(halves, { kernel }).data);
  is<F32>()(pool.maxPoolBackward(halves, halves, { kernel }).data);
  is<Float64Array<ArrayBuffer>>()(
    pool.maxPool(
      [
        [1, null],
        [3, 4],
      ],
      { kernel, layout: 'HW' },
    ).data,
  );
  crop(toCsr(x), [
    [0, 1],
    [0, 1],
  ]).indptr satisfies Int32Array;
  // @ts-expect-error: a list of bands is no image.
  pool.maxPool(bands, { kernel }).width;
}

// @ts-expect-error: nothing says where the windows are.
pool.maxPool(x, {});
// @ts-expect-error: nor here.
pool.avgPool(x, { stride: 2 });
// @ts-expect-error: only the result of an image has a width.
pool.maxPool(x, { kernel }).width;
// @ts-expect-error: nor has that of a tensor that may or may not be one.
export const ofUnknownKind = (t: TensorInput) => pool.maxPool(t, { kernel }).width;
// @ts-expect-error: min has no relu.
pool.minPool(x, { kernel, relu: true });
// @ts-expect-error: integers have no gradient.
pool.maxPoolBackward(x, { ...x, data: new Int16Array(4) }, { kernel });
// @ts-expect-error: 64-bit integers are only for masks.
pool.maxPool({ ...x, data: new BigInt64Array(4) }, { kernel });
// @ts-expect-error: the field is `layout`.
pool.maxPool({ data: x.data, shape: x.shape, format: 'NHWC' }, { kernel });
