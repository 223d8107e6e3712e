// Races this build against another, on the benchmark's own rows.

import { figuresOf, msOf } from '../figures.mjs';
import { type Timing, TUNING_METHODS } from '../measure';
import type { Row } from '../plan';
import { chosenRows, type MeasuredRow, measureRows, paceOf, plannedRows, type RunOptions } from '../run';

/** The row's own tasks, each with the other build as its baseline. */
const racesOf = ({ set, name, about, layout, group, ours, threaded }: Row): Row[] =>
  [ours, threaded].flatMap((task) =>
    task?.library === 'ours'
      ? [
          {
            set,
            name,
            about,
            layout,
            group: `${group} ${task.threads}`,
            ours: task,
            peers: [],
            baseline: { ...task, library: 'other' },
          },
        ]
      : [],
  );

/** A burst of other work can outlast a race, so a row that is not level is raced again, until its ratio settles. */
const REMATCHES = 2;
const LEVEL = 1.08;

const logCost = (row: MeasuredRow) => Math.log(figuresOf(row).cost);
const faster = <T extends Timing | undefined>(a: T, b: T) => (msOf(b) < msOf(a) ? b : a);

export async function raceBuilds(options: RunOptions) {
  const method = TUNING_METHODS[paceOf(options)];
  const races = chosenRows(plannedRows(options).flatMap(racesOf), options);
  const report = await measureRows(races, method, options);
  let doubtful = [...report.rows.keys()].filter((at) => Math.abs(logCost(report.rows[at])) > Math.log(LEVEL));
  for (let rematch = 0; rematch < REMATCHES; rematch++) {
    const again = await measureRows(
      doubtful.map((at) => races[at]),
      method,
      options,
    );
    doubtful = doubtful.filter((at, i) => {
      const [old, { ours, baseline }] = [report.rows[at], again.rows[i]];
      report.rows[at] = { ...old, ours: faster(old.ours, ours), baseline: faster(old.baseline, baseline) };
      return Math.abs(logCost(report.rows[at]) - logCost(old)) > Math.log(LEVEL);
    });
  }
  return report;
}
