// Chooses rows and measures them, a group at a time.
import { Contenders } from './contenders';
import { type Method, measure, type Timing } from './measure';
import type { OnWaiting } from './patience';
import { benchmarkRows, matches, type Row, sweepRows } from './plan';
import { SETS, type SetName } from './sets.mjs';
import type { Task } from './task';

export type MeasuredRow = Row<Task & Timing>;

export interface RunOptions {
  /** Sets, `download`, or words of a row's name. Everything runs if this is absent. */
  only?: string[] | undefined;
  quick?: boolean | undefined;
  sweep?: boolean | undefined;
  signal?: AbortSignal;
  /** Called before each group of rows, with the rows that are done and the sets that still lack some. */
  onProgress?: (progress: {
    done: number;
    total: number;
    next: Row;
    rows: MeasuredRow[];
    unfinished?: SetName[];
  }) => void;
  onWaiting?: OnWaiting;
}

/** TensorFlow.js starts eight workers and cannot use more, and this package's default stops there too. */
const MOST_THREADS = 8;

export const usableThreads = () => (crossOriginIsolated ? Math.min(navigator.hardwareConcurrency, MOST_THREADS) : 1);

const tasksOf = ({ ours, threaded, baseline, peers, beside, limit }: Row) =>
  [ours, baseline, threaded, ...peers, beside, limit].filter((task) => task !== undefined);

async function measureGroup(rows: Row[], contenders: Contenders, method: Method): Promise<MeasuredRow[]> {
  const tasks = new Map(rows.flatMap(tasksOf).map((task) => [JSON.stringify(task), task]));
  const keys = [...tasks.keys()];
  const timings = await measure([...tasks.values()], contenders, method);
  const timed = (task: Task) => ({ ...task, ...timings[keys.indexOf(JSON.stringify(task))] });
  return rows.map((row) => ({
    ...row,
    ours: timed(row.ours),
    threaded: row.threaded && timed(row.threaded),
    baseline: row.baseline && timed(row.baseline),
    peers: row.peers.map(timed),
    beside: row.beside && timed(row.beside),
    limit: row.limit && timed(row.limit),
  }));
}

export const paceOf = ({ quick, sweep }: RunOptions) => (sweep ? 'sweep' : quick ? 'quick' : 'full');

export const plannedRows = ({ sweep }: RunOptions) => (sweep ? sweepRows() : benchmarkRows(usableThreads()));

export const chosenRows = (planned: Row[], { only }: RunOptions) =>
  planned.filter((row) => !only || matches(row, only, Object.keys(SETS)));

/** The rows come back in the order given. */
export async function measureRows(chosen: Row[], method: Method, { signal, onProgress, onWaiting }: RunOptions) {
  const groups = [...new Set(chosen.map(({ group }) => group))];
  const contenders = new Contenders(signal, onWaiting);
  try {
    const measured = new Map<Row, MeasuredRow>();
    const rowsSoFar = () => chosen.flatMap((row) => measured.get(row) ?? []);
    for (const [done, group] of groups.entries()) {
      const members = chosen.filter((row) => row.group === group);
      const unfinished = chosen.filter((row) => !measured.has(row)).map(({ set }) => set);
      onProgress?.({ done, total: groups.length, next: members[0], rows: rowsSoFar(), unfinished });
      for (const [at, row] of (await measureGroup(members, contenders, method)).entries())
        measured.set(members[at], row);
      signal?.throwIfAborted();
    }
    return {
      date: new Date().toISOString(),
      browser: navigator.userAgent,
      cores: navigator.hardwareConcurrency,
      isolated: crossOriginIsolated,
      method,
      contenders: await contenders.describe(),
      rows: rowsSoFar(),
    };
  } finally {
    contenders.stop();
  }
}
