// The cells of a result that are compared before it is timed.
import { jobOf } from './jobs';
import { GRAIN } from './jobs/thumbnails';
import { cellCount, type JobTask, type LayerTask, resultShape, type Task } from './task';

/** What the naive reference visits in a fraction of a second. */
const TAP_BUDGET = 4e7;

/** Every cell is compared, unless the problem is too much for the reference. An odd step reaches every column. */
export function sampleStep(task: LayerTask) {
  if (task.mode === 'backward') return 1;
  const taps = task.problem.kernel ** (task.problem.shape.length - 2);
  return Math.ceil((cellCount(resultShape(task)) * taps) / TAP_BUDGET) | 1;
}

/** The compared cells of a task's result, in channels-first order. */
export function sampleOf(task: LayerTask, result: ArrayLike<number>) {
  const shape = resultShape(task);
  if (result.length !== cellCount(shape)) throw new Error(`the result has ${result.length} cells, for shape ${shape}`);
  const step = sampleStep(task);
  const area = cellCount(shape.slice(2));
  const inner = task.layout === 'NCHW' ? 1 : shape[1];
  const sample = new Float32Array(Math.ceil(result.length / step));
  for (let i = 0; i < sample.length; i++) {
    const plane = Math.floor((i * step) / area);
    const lane = plane % inner;
    sample[i] = result[(plane - lane) * area + (i * step - plane * area) * inner + lane];
  }
  return sample;
}

function jobTolerance(task: JobTask) {
  const job = jobOf(task);
  // Their filters weight whole pixels, or have another shape.
  if (task.library === 'pica' || task.library === 'browser') return GRAIN;
  // It rounds to bytes before and after it weights colours by alpha.
  if (task.library === 'opencv' && 'filter' in job && job.filter.kind === 'resize') return job.filter.isOpaque ? 1 : 3;
  return job.tolerance;
}

/** Inputs lie between −1 and 1 or are whole numbers, so the tolerance is absolute. */
function toleranceOf(task: Task) {
  if (task.mode === 'job') return jobTolerance(task);
  // OpenCV rounds its averages in another way.
  if (task.problem.op === 'avg') return task.library === 'opencv' ? 1 : 1e-5;
  return task.mode === 'backward' ? 1e-5 : 0;
}

/** The share of cells in which two samples differ. */
export function wrongShare(task: Task, sample: Float32Array, expected: Float32Array) {
  if (sample.length !== expected.length) return 1;
  const tolerance = toleranceOf(task);
  let wrong = 0;
  for (let i = 0; i < expected.length; i++)
    if (!(Math.abs(sample[i] - expected[i]) <= tolerance || Object.is(sample[i], expected[i]))) wrong++;
  return wrong / expected.length;
}
