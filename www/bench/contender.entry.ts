// The worker of one contender: one library at one thread count, which both peers fix when they start.
import { timeCalls } from './batch';
import type { Library, Prepared, Runtime, Task } from './task';

const LIBRARIES: Record<Library, () => Promise<{ start(threads: number): Promise<Runtime> }>> = {
  ours: () => import('./libraries/ours'),
  other: () => import('./libraries/other-build'),
  loop: () => import('./libraries/loop'),
  opencv: () => import('./libraries/opencv'),
  pica: () => import('./libraries/pica'),
  browser: () => import('./libraries/browser'),
  tfjs: () => import('./libraries/tfjs'),
  plugin: () => import('./libraries/plugin'),
  onnx: () => import('./libraries/onnx'),
  limit: () => import('./libraries/limit'),
  reference: () => import('./libraries/reference'),
};

let runtime: Runtime;
const prepared: Prepared[] = [];
const started = new Map<Library, Runtime>();

async function runtimeOf(library: Library, threads: number) {
  const found = started.get(library) ?? (await (await LIBRARIES[library]()).start(threads));
  started.set(library, found);
  return found;
}

const commands = {
  async start(library: Library, threads: number) {
    runtime = await runtimeOf(library, threads);
  },

  describe: () => ({ threads: runtime.threads, version: runtime.version }),

  /** Returns the number by which the other commands know the task. */
  async prepare(task: Task) {
    const { library, threads } = task;
    return prepared.push(await (await runtimeOf(library, threads)).prepare(task)) - 1;
  },

  sample: (id: number) => prepared[id].sample?.(),

  memoryGrowth: (id: number) => prepared[id].memoryGrowth?.(),

  batch: (id: number, leastMs: number, expectedMs: number) => timeCalls(prepared[id].call, leastMs, expectedMs),

  async disposeAll() {
    for (const id of prepared.splice(0)) await id.dispose?.();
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
