// The worker. One job runs at a time on one pool, so that no timing competes with another.
import type { Pooling } from 'wasm-pooling';
import { loadPicture, poolPicture, timePicture } from './picture/job';
import type { Task } from './settings/operation';
import type { Point } from './shared/dom';
import { explain, startPool } from './shared/failures';
import { poolSketch } from './sparse/job';

const PULSE_MS = 200;
const REMEDY_FOR_MEMORY = 'Use a smaller picture or a greater Stride, or close other tabs.';

let current: { threads: number; pool: Pooling } | undefined;

/** Gives signs of life meanwhile, so that the page can tell a slow download from a deadlock. */
function createPool(threads: number) {
  const report = (starting: boolean) => postMessage({ starting });
  report(true);
  const pulse = setInterval(report, PULSE_MS, true);
  return startPool(threads).finally(() => {
    clearInterval(pulse);
    report(false);
  });
}

async function poolFor({ threads }: Task) {
  if (current?.threads !== threads) {
    const pool = await createPool(threads);
    current?.pool.dispose();
    current = { threads, pool };
  }
  return current.pool;
}

const jobs = {
  loadPicture,
  timePicture,
  poolPicture: async (task: Task, aim: Point) => poolPicture(await poolFor(task), task, aim),
  poolSketch: async (task: Task, shape: number[], inked: Int32Array) =>
    poolSketch(await poolFor(task), task, shape, inked),
};
export type Jobs = typeof jobs;

let queue = Promise.resolve();
addEventListener('message', ({ data: { name, args } }) => {
  queue = queue
    .then(async () => postMessage({ result: await Reflect.apply(jobs[name as keyof Jobs], undefined, args) }))
    .catch((failure) => postMessage({ error: explain(failure, REMEDY_FOR_MEMORY) }));
});
