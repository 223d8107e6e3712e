// This package, through its public interface.
import type { Pooling } from 'wasm-pooling';
import * as ourBuild from 'wasm-pooling';
import { csrInput, denseInput, outputGradient } from '../inputs';
import { jobOf } from '../jobs';
import { prepareJob } from '../jobs/prepare';
import { sampleOf } from '../sample';
import { cellCount, inLayout, type LayerTask, type Prepared, type Runtime, resultShape, type Task } from '../task';

type Build = typeof ourBuild;
type Input = Parameters<Pooling['maxPool']>[0];
type Gradient = Parameters<Pooling['maxPoolBackward']>[1];
type Storage = { out?: { data: Float32Array | Uint8Array; shape: readonly number[] }; sparse?: boolean };
type Result = { data: ArrayLike<number> };

const windowOf = ({ problem: { kernel, stride, padding, dilation } }: LayerTask) => ({
  kernel,
  stride,
  padding,
  dilation,
});

function forward(pool: Pooling, task: LayerTask, storage: Storage = {}): (x: Input) => Result {
  if (task.problem.global) return (x) => pool.globalAvgPool(x, storage);
  const options = { ...windowOf(task), ...storage };
  switch (task.problem.op) {
    case 'max':
      return (x) => pool.maxPool(x, options);
    case 'min':
      return (x) => pool.minPool(x, options);
    case 'avg': {
      const averaging = task.problem.countsPadding ? { ...options, countIncludePad: true } : options;
      return (x) => pool.avgPool(x, averaging);
    }
  }
}

function backward(pool: Pooling, task: LayerTask, dy: Gradient, storage: Storage): (x: Input) => Result {
  const options = { ...windowOf(task), ...storage };
  return task.problem.op === 'max'
    ? (x) => pool.maxPoolBackward(x as Gradient, dy, options)
    : (x) => pool.avgPoolBackward(x, dy, options);
}

function prepared(task: LayerTask, run: (x: Input) => Result, x: Input): Prepared {
  return { call: () => run(x), sample: () => sampleOf(task, run(x).data) };
}

function prepareResident(pool: Pooling, task: LayerTask): Prepared {
  const { layout, dtype } = task;
  const x = pool.tensor(denseInput(task));
  const out = pool.tensor({ shape: inLayout(resultShape(task), layout), layout, dtype });
  const dy = task.mode === 'backward' ? pool.tensor(outputGradient(task)) : undefined;
  const run = dy ? backward(pool, task, dy as Gradient, { out }) : forward(pool, task, { out });
  return {
    ...prepared(task, run, x),
    dispose() {
      for (const tensor of [x, out, dy]) tensor?.dispose();
    },
  };
}

async function prepare({ Pooling, toDense }: Build, pool: Pooling, task: Task): Promise<Prepared> {
  switch (task.mode) {
    case 'job': {
      const job = jobOf(task);
      return prepareJob(job, (input: never) => job.ours(pool, input));
    }
    case 'resident':
    case 'backward':
      return prepareResident(pool, task);
    case 'plain':
      return prepared(task, forward(pool, task), denseInput(task));
    case 'reused-out': {
      const shape = inLayout(resultShape(task), task.layout);
      const out = { data: new Float32Array(cellCount(shape)), shape };
      return prepared(task, forward(pool, task, { out }), denseInput(task));
    }
    case 'own-pool': {
      const own = await Pooling.create({ threads: task.threads });
      const before = own.memoryBytes;
      return {
        ...prepared(task, forward(own, task), denseInput(task)),
        memoryGrowth: () => own.memoryBytes - before,
        dispose: () => own.dispose(),
      };
    }
    case 'csr-to-csr': {
      const [run, x] = [forward(pool, task, { sparse: true }), csrInput(task)];
      return { call: () => run(x), sample: () => sampleOf(task, toDense(run(x) as typeof x).data) };
    }
    case 'csr-to-dense':
      return prepared(task, forward(pool, task), csrInput(task));
    case 'densify': {
      const [run, x] = [forward(pool, task), csrInput(task)];
      return prepared(task, () => run(toDense(x)), x);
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
