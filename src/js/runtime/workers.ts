// Stands in for wasm-bindgen-rayon's `startWorkers`, adding Node, an error path and teardown.
import { reasonOf } from '../args/errors.js';
import { showAddress, type WorkerHandle, workerSpawner } from './platform.js';

/** wasm-bindgen-rayon's handle on a pool that is not yet built. */
export interface PoolBuilder {
  numThreads(): number;
  receiver(): number;
  __wbg_ptr: number;
}

/** What a worker is sent: it joins the pool through `receiver`, or builds the pool. */
export interface Assignment {
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
  /** The address of the word that a worker sets when it traps. */
  readonly lostFlag: number;
  readonly receiver?: number;
  readonly builder?: number;
}

/** What a worker answers: that it runs, that it has built the pool, or why it failed. */
export interface Report {
  readonly running?: true;
  readonly built?: true;
  readonly failure?: string;
}

export const STACK_BYTES = 256 << 10;

/** How long all may be silent. Many workers on a busy machine take longer to start, but one after another. */
const START_TIMEOUT_SECONDS = 4;

/** Resolves, once every worker serves, to a function that ends them. */
export async function startWorkers(url: URL, shared: Assignment, builder: PoolBuilder): Promise<() => void> {
  // Building takes locks and waits for the others, which a page's main thread may not. One more worker does it.
  const assignments: Assignment[] = [
    ...Array(builder.numThreads()).fill({ ...shared, receiver: builder.receiver() }),
    { ...shared, builder: builder.__wbg_ptr },
  ];
  const workers: WorkerHandle[] = [];
  const terminate = () => {
    for (const worker of workers) worker.terminate();
  };
  let timer: ReturnType<typeof setInterval> | undefined;
  // Counted in ticks, so that a long task on this thread, which holds up the workers too, costs only one.
  let ticks = 0;
  const silence = new Promise<never>((_, reject) => {
    timer = setInterval(() => ++ticks < START_TIMEOUT_SECONDS || reject(`it did not answer within ${ticks} s`), 1000);
  });
  try {
    const spawn = await Promise.race([workerSpawner(url), silence]);
    await new Promise<void>((resolve, reject) => {
      silence.catch(reject);
      const onReport = (report: Report | undefined) => {
        if (report?.running) ticks = 0;
        if (report?.built) resolve();
        if (report?.failure) reject(report.failure);
      };
      for (const assignment of assignments) {
        const worker = spawn(onReport as (message: unknown) => void, reject);
        workers.push(worker);
        worker.post(assignment);
      }
    });
  } catch (cause) {
    terminate();
    throw new Error(
      `The worker script ${showAddress(url)} did not start: ${reasonOf(cause)}. Serve it from the page's origin with the same isolation headers, allow it in the CSP's worker-src, or pass workerUrl`,
    );
  } finally {
    clearInterval(timer);
    for (const worker of workers) worker.settle();
  }
  workers.pop()?.terminate();
  return terminate;
}
