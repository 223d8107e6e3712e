// What a user would write instead: a plain JavaScript loop for the one job.
import { jobOf } from '../jobs';
import type { LoopJob } from '../jobs/job';
import { prepareJob } from '../jobs/prepare';
import type { JobTask, Runtime } from '../task';

export const start = async (): Promise<Runtime> => ({
  threads: 1,
  prepare: (task: JobTask) => prepareJob(jobOf(task), (jobOf(task) as LoopJob).loop),
});
