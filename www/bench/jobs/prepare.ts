// Makes a job's input, for any way of doing it.
import type { Prepared } from '../task';
import type { Job } from './job';

type Results = ArrayLike<number>[];

function comparedCells(job: Job, results: Results) {
  if ('filter' in job) return Float32Array.from(job.comparedCells(), (cell) => results[0][cell]);
  const cells = new Float32Array(results.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const result of results) {
    cells.set(result, at);
    at += result.length;
  }
  return cells;
}

/** A loop is prepared twice in a row, as a contender and as the judge, and a large input is slow to make. */
let latest: { job: Job; input: unknown } | undefined;

export function prepareJob<Input>(job: Job, run: (input: Input) => Results | Promise<Results>): Prepared {
  if (latest?.job !== job) latest = { job, input: job.input() };
  const input = latest.input as Input;
  return { call: () => run(input), sample: async () => comparedCells(job, await run(input)) };
}
