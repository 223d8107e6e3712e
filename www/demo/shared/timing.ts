// Times a call.

const BATCH_MS = 5;
const BATCHES = 5;
const BUDGET_MS = 100;

/**
 * Milliseconds a call. Calls are batched, since a browser's clock is too coarse for a quick one, and the best batch
 * counts, since the first ones may run before the engine has optimised the wasm.
 */
export function timeCall(call: () => unknown) {
  call();
  const deadline = performance.now() + BUDGET_MS;
  const times: number[] = [];
  do {
    const start = performance.now();
    let calls = 0;
    for (; calls === 0 || performance.now() - start < BATCH_MS; calls++) call();
    times.push((performance.now() - start) / calls);
  } while (times.length < BATCHES && performance.now() < deadline);
  return Math.min(...times);
}
