// Times one batch of calls.

/** A tensor of a few megabytes settles in the cache only after several passes. */
const WARM_UP_CALLS = 6;
const WARM_UP_MS = 5;

/** Milliseconds a call, over at least `leastMs`. `expectedMs` is what a call took before, if that is known. */
export async function timeCalls(call: () => unknown, leastMs: number, expectedMs = Infinity) {
  // Whatever ran last has emptied the cache, and this call's threads are asleep, which a short call would feel.
  for (let calls = Math.min(WARM_UP_CALLS, Math.floor(WARM_UP_MS / expectedMs)); calls > 0; calls--) await call();
  const callsPerClockReading = Math.max(1, Math.floor(leastMs / 10 / expectedMs));
  const started = performance.now();
  for (let calls = callsPerClockReading; ; calls += callsPerClockReading) {
    for (let i = 0; i < callsPerClockReading; i++) {
      const result = call();
      if (result instanceof Promise) await result;
    }
    const elapsed = performance.now() - started;
    if (elapsed >= leastMs) return elapsed / calls;
  }
}

export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[sorted.length >> 1] + sorted[(sorted.length - 1) >> 1]) / 2;
}
