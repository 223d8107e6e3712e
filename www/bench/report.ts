// One run of the benchmark, as the page and `npm run bench` both start it.
import { measureDownloads } from './download';
import { METHODS } from './measure';
import { chosenRows, type MeasuredRow, measureRows, paceOf, plannedRows, type RunOptions } from './run';

export type Report = Awaited<ReturnType<typeof runBenchmark>>;

/** `onDownloads` is called when the rows are done, if download sizes come next. */
export async function runBenchmark(options: RunOptions & { onDownloads?: (rows: MeasuredRow[]) => void } = {}) {
  const { only, sweep, signal, onDownloads, onWaiting } = options;
  const started = performance.now();
  const planned = plannedRows(options);
  const chosen = chosenRows(planned, options);
  const measured = await measureRows(chosen, METHODS[paceOf(options)], options);
  const hasDownloads = !sweep && (!only || only.includes('download'));
  if (hasDownloads) onDownloads?.(measured.rows);
  return {
    ...measured,
    pace: paceOf(options),
    /** The sets of which some row was left out. */
    partialSets: [...new Set(planned.filter((row) => !chosen.includes(row)).map(({ set }) => set))],
    downloads: hasDownloads ? await measureDownloads(signal, onWaiting) : [],
    seconds: (performance.now() - started) / 1000,
  };
}
