// The worker of one contender: one library at one thread count, which both peers fix when they start.
import type { Job, Library, Runtime, Task } from './task';

const LIBRARIES: Record<Library, () => Promise<{ start(threads: number): Promise<Runtime> }>> = {
  ours: () => import('./libraries/ours'),
  tfjs: () => import('./libraries/tfjs'),
  plugin: () => import('./libraries/plugin'),
  onnx: () => import('./libraries/onnx'),
  limit: () => import('./libraries/limit'),
  reference: () => import('./libraries/reference'),
};

let runtime: Runtime;
const jobs: Job[] = [];

const commands = {
  async start(library: Library, threads: number) {
    runtime = await (await LIBRARIES[library]()).start(threads);
  },

  describe: () => ({ threads: runtime.threads, version: runtime.version }),

  /** Returns the number by which the other commands know the job. */
  prepare: async (task: Task) => jobs.push(await runtime.prepare(task)) - 1,

  sample: (job: number) => jobs[job].sample?.(),

  memoryGrowth: (job: number) => jobs[job].memoryGrowth?.(),

  /** Milliseconds a call, over at least `leastMs`. `expectedMs` is what a call took before, if that is known. */
  async batch(job: number, leastMs: number, expectedMs = Infinity) {
    const { call } = jobs[job];
    // The last contender has emptied the cache and this one's threads are asleep, which a short call would feel.
    if (expectedMs < leastMs) await call();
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
  },

  async disposeJobs() {
    for (const job of jobs.splice(0)) await job.dispose?.();
  },
};

export type Commands = typeof commands;

addEventListener('message', async ({ data: { name, args } }: MessageEvent<{ name: keyof Commands; args: never[] }>) => {
  try {
    const value = await (commands[name] as (...args: never[]) => unknown)(...args);
    postMessage({ value }, { transfer: value instanceof Float32Array ? [value.buffer] : [] });
  } catch (error) {
    postMessage({ error: error instanceof Error ? error.message : String(error) });
  }
});
