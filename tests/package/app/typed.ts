// Compiles only if the declarations resolve, and say what the calls really give.
import { type CsrTensor, type MaxOptions, outputShape, Pooling, toCsr } from 'wasm-pooling';
import { fromOnnx } from 'wasm-pooling/compat';

const pool = await Pooling.create({ threads: 2 });
const x = { data: Float32Array.of(1, 2, 4, 3), shape: [1, 1, 2, 2] };
const options: MaxOptions = { kernel: 2 };

const floats: Float32Array = pool.maxPool(x, options).data;
const sparse: CsrTensor<Float32Array> = pool.avgPool(toCsr(x), { kernel: 2, sparse: true });
const indices: Int32Array = pool.maxPoolWithIndices(x, { kernel: 2 }).indices.data;
const out = pool.tensor({ shape: outputShape(x, options) });
pool.maxPool(x, { ...fromOnnx({ kernel_shape: [2, 2] }), out });
console.log(JSON.stringify([pool.threads, floats[0], sparse.data[0], indices[0], out.data[0]]));

export function neverCalled(image: ImageData) {
  // @ts-expect-error: the option is `stride`.
  pool.maxPool(x, { kernel: 2, strides: 2 });
  // @ts-expect-error: an average of bytes is float32.
  pool.avgPool(image, { kernel: 2 }).data satisfies Uint8ClampedArray;
  return new ImageData(pool.maxPool(image, { kernel: 2 }).data, image.width >> 1);
}
