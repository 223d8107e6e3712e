// Makes a contender of a function that only resizes images.
import { jobOf } from '../jobs';
import type { FilterJob, Image } from '../jobs/job';
import { prepareJob } from '../jobs/prepare';
import type { JobTask, Runtime } from '../task';

type Resize = (image: Image, to: { width: number; height: number }) => Promise<ArrayLike<number>>;

export const resizer = (resize: Resize): Runtime => ({
  threads: 1,
  prepare(task: JobTask) {
    const job = jobOf(task) as FilterJob;
    const { filter } = job;
    if (filter.kind !== 'resize') throw new Error(`it has no ${filter.kind} filter`);
    return prepareJob(job, async (image: Image) => [await resize(image, filter)]);
  },
});
