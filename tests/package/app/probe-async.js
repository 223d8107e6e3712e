// What every application under test does with `AsyncPooling`.
import { makeInput, WINDOW } from './probe.js';

/** A call that would take minutes, on an input that is quickly made. */
export function longCall(pool, signal) {
  const x = {
    data: Float32Array.from({ length: 400 }, (_, i) => Math.sin(i)),
    shape: [60_000, 1, 128, 256],
    stride: [0, 0, 1, 1],
  };
  return pool.medianPool(x, { kernel: 64, stride: 16, signal });
}

/** Aborts a call while it runs, and describes the outcome of the one behind it in plain data. It leaves the pool as it is. */
export async function probeAsync(AsyncPooling, options = { threads: 2 }) {
  try {
    const [pool, controller] = [await AsyncPooling.create(options), new AbortController()];
    const aborted = longCall(pool, controller.signal).catch(({ name }) => name);
    const behind = pool.maxPool(makeInput(), { ...WINDOW, transfer: true });
    setTimeout(() => controller.abort(), 50);
    const { data, shape, layout } = await behind;
    const { threads, fallbackReason } = pool;
    return { threads, fallbackReason, aborted: await aborted, cells: data.join(), shape, layout };
  } catch (error) {
    return { error: `${error}` };
  }
}
