// What every application under test does with the package, in a page, a worker or Node.

export const WINDOW = { kernel: 3, stride: 2, padding: 1 };

/** Large enough to be shared among threads. */
export function makeInput() {
  const data = Float32Array.from({ length: 32 * 128 * 128 }, (_, i) => ((i * 7919) % 1009) - 504);
  return { data, shape: [1, 32, 128, 128] };
}

/** The caller never waits for a worker to wake, so on a busy machine it may do many calls alone. */
export async function callUntilWorkersHelp(pool, call) {
  const [before, deadline] = [pool.workerTasks, Date.now() + 60_000];
  let result = call();
  while (pool.threads > 1 && pool.workerTasks === before && Date.now() < deadline) {
    await new Promise((resume) => setTimeout(resume));
    // One call may be over before a worker has woken.
    for (let i = 0; i < 10; i++) result = call();
  }
  return result;
}

/** Pools the input, and describes the outcome in plain data. It leaves the pool as it is. */
export async function probe(Pooling, options = { threads: 2 }) {
  try {
    const [pool, x] = [await Pooling.create(options), makeInput()];
    const { data, shape, layout } = await callUntilWorkersHelp(pool, () => pool.maxPool(x, WINDOW));
    const { threads, fallbackReason, workerTasks } = pool;
    // A string crosses from a browser much faster than an array.
    return { threads, fallbackReason, workerTasks, cells: data.join(), shape, layout };
  } catch (error) {
    return { error: `${error}` };
  }
}
