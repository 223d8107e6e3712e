// The types that `statsPool` gives. It is compiled and never run.
import type { DenseTensor, Pooling, ResidentTensor, StatsOptions } from 'wasm-pooling';

type Equal<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function is<Expected>(): <Actual>(
  value: Actual,
  ...same: Equal<Actual, Expected> extends true ? [] : [never]
) => void;

declare const pool: Pooling;
const bins = 2;

const shorts = pool.statsPool(new Int16Array(8), { bins, stats: ['min', 'argmax', 'rms', 'sum', 'count'] });
is<Int16Array<ArrayBuffer>>()(shorts.min.data);
is<Int32Array<ArrayBuffer>>()(shorts.argmax.data);
is<Float32Array<ArrayBuffer>>()(shorts.rms.data);
is<Float64Array<ArrayBuffer>>()(shorts.sum.data);
is<Int32Array<ArrayBuffer>>()(shorts.count.data);
// @ts-expect-error It was not asked for.
shorts.max;

is<Float32Array<ArrayBuffer>>()(pool.statsPool(new Float32Array(8), { bins, stats: ['sum'] }).sum.data);
is<Float64Array<ArrayBuffer>>()(pool.statsPool([1, 2, 3], { bins, stats: ['std'], ddof: 1 }).std.data);
is<Float64Array<ArrayBuffer>>()(pool.statsPool(new Uint32Array(8), { bins, stats: ['mean'] }).mean.data);

const image = { data: new Uint8ClampedArray(16), width: 2, height: 2 };
is<number>()(pool.statsPool(image, { kernel: 2, stats: ['variance'] }).variance.width);

pool.statsPool(image, { kernel: 2, stats: ['std'], resident: true }).std satisfies ResidentTensor<Float32Array>;

const out = { max: { data: new Int16Array(2), shape: [2] } };
is<typeof out>()(pool.statsPool(new Int16Array(8), { bins, stats: ['max'], out }));

export const withAnyOptions = (options: StatsOptions): DenseTensor | ResidentTensor =>
  pool.statsPool(new Float32Array(8), options).mean;

// @ts-expect-error There is no such statistic.
pool.statsPool(image, { kernel: 2, stats: ['stdev'] });
// @ts-expect-error `stats` is required.
pool.statsPool(image, { kernel: 2 });
// @ts-expect-error The results are dense.
pool.statsPool(image, { kernel: 2, stats: ['std'], sparse: true });
