// Makes a job's input, for either way of doing it.
import type { Prepared } from '../task';
import type { Job } from './job';

/** Every cell of the results is compared. */
export function prepareJob(job: Job, run: (input: unknown) => ArrayLike<number>[]): Prepared {
  const input = job.input();
  return {
    call: () => run(input),
    sample() {
      const results = run(input);
      const cells = new Float32Array(results.reduce((sum, { length }) => sum + length, 0));
      let at = 0;
      for (const result of results) {
        cells.set(result, at);
        at += result.length;
      }
      return cells;
    },
  };
}
