// This package, through its public interface.
import type { Pooling } from 'wasm-pooling';
import * as ourBuild from 'wasm-pooling';
import { csrInput, denseInput, outputGradient } from '../inputs';
import { sampleOf } from '../sample';
import { cellCount, inLayout, type Job, type Runtime, resultShape, type Task } from '../task';

type Build = typeof ourBuild;
type Input = Parameters<Pooling['maxPool']>[0];
type Gradient = Parameters<Pooling['maxPoolBackward']>[1];
type Storage = { out?: { data: Float32Array | Float64Array | Uint8Array; shape: readonly number[] }; sparse?: boolean };
type Result = { data: ArrayLike<number> };

const windowOf = ({ problem: { kernel, stride, padding, dilation } }: Task) => ({ kernel, stride, padding, dilation });

function forward(pool: Pooling, task: Task, storage: Storage = {}): (x: Input) => Result {
  if (task.problem.global) return (x) => pool.globalAvgPool(x, storage);
  const options = { ...windowOf(task), ...storage };
  return task.problem.op === 'max' ? (x) => pool.maxPool(x, options) : (x) => pool.avgPool(x, options);
}

function backward(pool: Pooling, task: Task, dy: Gradient, storage: Storage): (x: Input) => Result {
  const options = { ...windowOf(task), ...storage };
  return task.problem.op === 'max'
    ? (x) => pool.maxPoolBackward(x as Gradient, dy, options)
    : (x) => pool.avgPoolBackward(x, dy, options);
}

function job(task: Task, run: (x: Input) => Result, x: Input): Job {
  return { call: () => run(x), sample: () => sampleOf(task, run(x).data) };
}

function residentJob(pool: Pooling, task: Task): Job {
  const { layout, dtype } = task;
  const x = pool.tensor(denseInput(task));
  const out = pool.tensor({ shape: inLayout(resultShape(task), layout), layout, dtype });
  const dy = task.mode === 'backward' ? pool.tensor(outputGradient(task)) : undefined;
  const run = dy ? backward(pool, task, dy as Gradient, { out }) : forward(pool, task, { out });
  return {
    ...job(task, run, x),
    dispose() {
      for (const tensor of [x, out, dy]) tensor?.dispose();
    },
  };
}

async function prepare({ Pooling, toDense }: Build, pool: Pooling, task: Task): Promise<Job> {
  switch (task.mode) {
    case 'resident':
    case 'backward':
      return residentJob(pool, task);
    case 'plain':
      return job(task, forward(pool, task), denseInput(task));
    case 'reused-out': {
      const shape = inLayout(resultShape(task), task.layout);
      const out = { data: new Float32Array(cellCount(shape)), shape };
      return job(task, forward(pool, task, { out }), denseInput(task));
    }
    case 'own-pool': {
      const own = await Pooling.create({ threads: task.threads });
      const before = own.memoryBytes;
      return {
        ...job(task, forward(own, task), denseInput(task)),
        memoryGrowth: () => own.memoryBytes - before,
        dispose: () => own.dispose(),
      };
    }
    case 'csr-to-csr': {
      const [run, x] = [forward(pool, task, { sparse: true }), csrInput(task)];
      return { call: () => run(x), sample: () => sampleOf(task, toDense(run(x) as typeof x).data) };
    }
    case 'csr-to-dense':
      return job(task, forward(pool, task), csrInput(task));
    case 'densify': {
      const [run, x] = [forward(pool, task), csrInput(task)];
      return job(task, () => run(toDense(x)), x);
    }
    case 'train':
      throw new Error('training needs TensorFlow.js');
  }
}

export async function startBuild(build: Build, options: Parameters<typeof Pooling.create>[0]): Promise<Runtime> {
  const pool = await build.Pooling.create(options);
  return { threads: pool.threads, prepare: (task) => prepare(build, pool, task) };
}

export const start = (threads: number) => startBuild(ourBuild, { threads });
