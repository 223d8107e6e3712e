// What a user would write instead: a plain JavaScript loop for the one job.
import { JOBS } from '../jobs';
import { prepareJob } from '../jobs/prepare';
import type { JobTask, Runtime } from '../task';

export const start = async (): Promise<Runtime> => ({
  threads: 1,
  prepare: ({ job }: JobTask) => prepareJob(JOBS[job], JOBS[job].loop),
});
