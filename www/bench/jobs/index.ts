// The jobs, by the names that tasks know them by.
import { embeddings } from './embeddings';
import { binnedMatrix } from './matrix';
import { rasterOverview, rasterWithHoles } from './rasters';
import { thumbnail } from './thumbnail';
import { waveform } from './waveform';

export const JOBS = { thumbnail, waveform, rasterOverview, rasterWithHoles, embeddings, binnedMatrix };

export type JobName = keyof typeof JOBS;
