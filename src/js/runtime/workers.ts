// Stands in for wasm-bindgen-rayon's `startWorkers`, adding Node, an error path and teardown.
import { reasonOf } from '../args/errors.js';
import { spawnWorker, type WorkerHandle } from './platform.js';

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

/** What a worker answers: only the one that builds the pool, and any that fails. */
export type Report = { built: true } | { failure: string };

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
  try {
    await new Promise<void>((resolve, reject) => {
      // Counted in ticks, so that a long task on this thread, which holds up the workers too, costs only one.
      let ticks = 0;
      timer = setInterval(() => ++ticks < START_TIMEOUT_SECONDS || reject(`it did not answer within ${ticks} s`), 1000);
      const onReport = (report: Partial<{ built: true; failure: string }> | undefined) => {
        if (report?.built) resolve();
        else if (report?.failure) reject(report.failure);
      };
      for (const assignment of assignments) {
        const worker = spawnWorker(url, onReport as (message: unknown) => void, reject);
        workers.push(worker);
        worker.post(assignment);
      }
    });
  } catch (cause) {
    terminate();
    throw new Error(
      `The worker script ${url} did not start: ${reasonOf(cause)}. Serve it from the page's origin with the same isolation headers, allow it in the CSP's worker-src, or pass workerUrl`,
    );
  } finally {
    clearInterval(timer);
    for (const worker of workers) worker.settle();
  }
  workers.pop()?.terminate();
  return terminate;
}
