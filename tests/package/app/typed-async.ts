// Compiles only if the methods of `AsyncPooling` have the types of those of `Pooling`, as promises.
import type { CsrTensor } from 'wasm-pooling';
import { AsyncPooling } from 'wasm-pooling/async';

async function run() {
  const [pool, controller] = [await AsyncPooling.create({ threads: 2 }), new AbortController()];
  const { signal } = controller;
  const denoising = pool.medianPool(new ImageData(6000, 4000), { kernel: 31, stride: 1, keepType: true, signal });
  const aborted = denoising.then(
    ({ data, width }) => new ImageData(data, width),
    (error: Error) => error.name,
  );
  setTimeout(() => controller.abort(), 20);

  const photo = new ImageData(new Uint8ClampedArray(32).fill(200), 4, 2, { colorSpace: 'display-p3' });
  const shrunk: ImageData = await pool.shrink(photo, { fit: 2, transfer: true });
  const { colorSpace, width, height, data } = shrunk;
  const small = { isImageData: shrunk instanceof ImageData, colorSpace, width, height, cells: [...data] };
  return { threads: pool.threads, aborted: await aborted, left: photo.data.length, small };
}
Object.assign(globalThis, { outcome: run() });

export async function neverCalled(pool: AsyncPooling, x: Int16Array, signal: AbortSignal) {
  (await pool.maxPool(x, { kernel: 2, signal })).data satisfies Int16Array;
  (await pool.globalAvgPool(x)).data satisfies Float32Array;
  (await pool.avgPool(x, { kernel: 2, sparse: true })) satisfies CsrTensor<Float32Array>;
  (await pool.statsPool(x, { bins: 2, stats: ['argmax'] })).argmax.data satisfies Int32Array;
  (await pool.countNonZeros(x, { signal })) satisfies number;
  // @ts-expect-error: a result is always fresh.
  pool.maxPool(x, { kernel: 2, out: { data: x, shape: [1] } });
  // @ts-expect-error: and never resident.
  pool.maxPool(x, { kernel: 2, resident: true });
  // @ts-expect-error: the windows are missing.
  pool.maxPool(x, { signal });
  // @ts-expect-error: it has no resident tensors.
  pool.tensor({ shape: [1] });
}
