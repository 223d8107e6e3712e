// Races this build against another, on the benchmark's own rows.

import { TUNING_METHODS } from '../measure';
import type { Row } from '../plan';
import { chosenRows, measureRows, paceOf, plannedRows, type RunOptions } from '../run';

/** The row's own tasks, each with the other build as its baseline. */
const racesOf = ({ set, name, layout, group, ours, threaded }: Row): Row[] =>
  [ours, threaded].flatMap((task) =>
    task?.library === 'ours'
      ? [
          {
            set,
            name,
            layout,
            group: `${group} ${task.threads}`,
            ours: task,
            peers: [],
            baseline: { ...task, library: 'other' },
          },
        ]
      : [],
  );

export const raceBuilds = (options: RunOptions) =>
  measureRows(chosenRows(plannedRows(options).flatMap(racesOf), options), TUNING_METHODS[paceOf(options)], options);
