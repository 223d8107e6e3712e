// Pooling by its definition. It is never timed: it says who is right when two libraries disagree.
import { gradientValue, inputValue } from '../inputs';
import { jobOf } from '../jobs';
import type { FilterJob } from '../jobs/job';
import { sampleStep } from '../sample';
import { cellCount, type LayerTask, type Problem, pooledShape, type Runtime } from '../task';

/** Returns a function that lists the input positions in the window of an output position. */
function windowsOf(problem: Problem) {
  const { shape, kernel, stride, padding, dilation } = problem;
  const outputs = pooledShape(problem);
  const tapsByAxis = [-3, -2, -1].map((axis) => {
    if (shape.length + axis < 2) return [[0]];
    const [size, count] = [shape[shape.length + axis], outputs[shape.length + axis]];
    const taps = (output: number) =>
      Array.from({ length: kernel }, (_, tap) => output * stride - padding + tap * dilation);
    return Array.from({ length: count }, (_, output) => taps(output).filter((tap) => tap >= 0 && tap < size));
  });
  const [depth, height, width] = [1, 1, ...shape.slice(2)].slice(-3);
  const [layers, rows, columns] = tapsByAxis;
  const positions = new Int32Array(kernel ** (shape.length - 2));
  return (output: number) => {
    const row = Math.floor(output / columns.length);
    const layer = Math.floor(row / rows.length);
    const plane = Math.floor(layer / layers.length);
    let count = 0;
    for (const z of layers[layer % layers.length])
      for (const y of rows[row % rows.length])
        for (const x of columns[output % columns.length])
          positions[count++] = ((plane * depth + z) * height + y) * width + x;
    return { positions, count };
  };
}

function expectedSample(task: LayerTask) {
  const { problem } = task;
  const step = sampleStep(task);
  const outputs = cellCount(pooledShape(problem));
  const windowOf = windowsOf(problem);
  const sign = problem.op === 'min' ? -1 : 1;
  const sample = new Float32Array(task.mode === 'backward' ? cellCount(problem.shape) : Math.ceil(outputs / step));
  for (let output = 0; output < outputs; output += step) {
    const { positions, count } = windowOf(output);
    let sum = 0;
    let best = -Infinity;
    let winner = 0;
    for (let tap = 0; tap < count; tap++) {
      const value = inputValue(problem, positions[tap]);
      sum += value;
      if (sign * value > best) {
        best = sign * value;
        winner = positions[tap];
      }
    }
    const divisor = problem.countsPadding ? positions.length : count;
    const average = problem.bytes ? Math.round(sum / divisor) : sum / divisor;
    if (task.mode !== 'backward') sample[output / step] = problem.op === 'avg' ? average : sign * best;
    else if (problem.op !== 'avg') sample[winner] += gradientValue(output);
    else for (let tap = 0; tap < count; tap++) sample[positions[tap]] += gradientValue(output) / divisor;
  }
  return sample;
}

function expectedCells(job: FilterJob) {
  const image = job.input();
  return Float32Array.from(job.comparedCells(), (cell) => job.expectedAt(image, cell));
}

export async function start(): Promise<Runtime> {
  return {
    threads: 1,
    prepare(task) {
      const sample = () => (task.mode === 'job' ? expectedCells(jobOf(task) as FilterJob) : expectedSample(task));
      return { call: sample, sample };
    },
  };
}
