// The worker. One job runs at a time on one pool, so that no timing competes with another.
import { Pooling } from 'wasm-pooling';
import type { Point } from './dom';
import type { Task } from './engine';
import { loadPicture, poolPicture } from './picture-job';
import { poolSketch, type Sketch } from './sketch-job';

let current: { threads: number; pool: Pooling } | undefined;

async function poolFor({ threads }: Task) {
  if (current?.threads !== threads) {
    const pool = await Pooling.create({ threads });
    current?.pool.dispose();
    current = { threads, pool };
  }
  return current.pool;
}

const jobs = {
  loadPicture,
  poolPicture: async (task: Task, aim: Point) => poolPicture(await poolFor(task), task.call, aim),
  poolSketch: async (task: Task, sketch: Sketch) => poolSketch(await poolFor(task), task.call, sketch),
};
export type Jobs = typeof jobs;

let queue = Promise.resolve();
addEventListener('message', ({ data: { name, args } }) => {
  queue = queue
    .then(async () => postMessage({ result: await Reflect.apply(jobs[name as keyof Jobs], undefined, args) }))
    .catch((error: Error) => postMessage({ error: error.message }));
});
