// One run of the benchmark, as the page and `npm run bench` both start it.
import { measureDownloads } from './download';
import { METHODS } from './measure';
import { chosenRows, measureRows, paceOf, plannedRows, type RunOptions } from './run';
import { judge } from './targets';

export type Report = Awaited<ReturnType<typeof runBenchmark>>;

export async function runBenchmark(options: RunOptions = {}) {
  const { only, sweep } = options;
  const planned = plannedRows(options);
  const measured = await measureRows(chosenRows(planned, options), METHODS[paceOf(options)], options);
  const downloads = !sweep && (!only || only.includes('download')) ? await measureDownloads() : undefined;
  return { ...measured, downloads, targets: sweep ? [] : judge(measured.rows, planned, downloads) };
}
