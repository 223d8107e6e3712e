// The jobs of each set.
import { embeddings } from './embeddings';
import { firstLoops } from './first-loops';
import { halfFrame } from './half-frame';
import type { Job } from './job';
import { labelsBy2, labelsBy8 } from './labels';
import { binnedMatrix } from './matrix';
import { medians } from './medians';
import { rasterOverview, rasterWithHoles } from './rasters';
import { localContrast, rollingMedian } from './rolling';
import { thumbnails } from './thumbnails';
import { chart, waveform, waveformWithRms } from './waveforms';

export const JOBS = {
  jobs: [halfFrame, waveform, rasterOverview, rasterWithHoles, embeddings],
  matrix: [binnedMatrix],
  shrink: thumbnails,
  statistics: [...medians, labelsBy2, labelsBy8, waveformWithRms, chart, rollingMedian, localContrast],
  loops: firstLoops,
} satisfies Record<string, Job[]>;

export type JobSet = keyof typeof JOBS;

export const jobOf = ({ job: [set, at] }: { job: [JobSet, number] }): Job => JOBS[set][at];
