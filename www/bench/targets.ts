// The ten targets, judged on measured rows.
import { SPP } from './cases';
import type { Downloads } from './download';
import { figuresOf, formatNumber, formatRatio, geometricMean, msOf } from './figures.mjs';
import type { Row } from './plan';
import type { MeasuredRow } from './run';
import type { SetName } from './sets.mjs';

/** `partial` holds on the rows that ran, but some did not run. */
export type Verdict = 'met' | 'missed' | 'partial' | 'not run';

export interface Check {
  verdict: Verdict;
  /** The figure beside its bound. */
  text: string;
}

export interface Target {
  title: string;
  verdict: Verdict;
  checks: Check[];
}

type Figure = keyof ReturnType<typeof figuresOf>;
type Filter = (row: Row) => boolean;

const MEBIBYTE = 2 ** 20;
const WORTH_THREADS_MS = 0.2;

const inSet = (name: SetName) => (row: Row) => row.set === name;
const atDensity = (density: number) => (row: Row) => row.set === 'sparse' && row.ours.problem.density === density;
const isResident = ({ ours }: Row) => ours.mode === 'resident' || ours.mode === 'backward';
const least = (values: number[]) => Math.min(...values);
const most = (values: number[]) => Math.max(...values);

function verdictOf(checks: Check[]): Verdict {
  const verdicts = new Set(checks.map(({ verdict }) => verdict));
  if (verdicts.has('missed')) return 'missed';
  return verdicts.size === 1 ? checks[0].verdict : 'partial';
}

/** `planned` is every row of a whole run, by which a part of one is told from it. */
export function judge(rows: MeasuredRow[], planned: Row[], downloads: Downloads | undefined): Target[] {
  /** A failed row gives NaN, which meets no bound. */
  function check(label: string, filter: Filter, test: (chosen: MeasuredRow[]) => [boolean, string] | undefined): Check {
    const chosen = rows.filter(filter);
    const outcome = chosen.length > 0 && test(chosen);
    if (!outcome) return { verdict: 'not run', text: label };
    const whole = chosen.length === planned.filter(filter).length;
    return { verdict: outcome[0] ? (whole ? 'met' : 'partial') : 'missed', text: `${label}: ${outcome[1]}` };
  }

  const figures = (chosen: MeasuredRow[], figure: Figure) => chosen.map((row) => figuresOf(row)[figure]);

  const ahead = (label: string, filter: Filter, summary: typeof least, bound: number) =>
    check(`${label} ≥ ${bound}×`, filter, (chosen) => {
      const [ratio, even] = [summary(figures(chosen, 'ratio')), summary(figures(chosen, 'oneThreadRatio'))];
      const aside = even > ratio ? ` (${formatRatio(even)} against peers on one thread)` : '';
      return [ratio >= bound, formatRatio(ratio) + aside];
    });

  const costs = (label: string, set: SetName, bound: number) =>
    check(`${label} ≤ ${bound}×`, inSet(set), (chosen) => {
      const values = figures(chosen, 'cost');
      return [
        most(values) <= bound,
        `${formatRatio(most(values))} at worst (mean ${formatRatio(geometricMean(values))})`,
      ];
    });

  const threadGain = check(
    `mean on resident rows over ${WORTH_THREADS_MS} ms ≥ 1.6×`,
    (row) => row.threaded !== undefined && isResident(row),
    (chosen) => {
      const long = chosen.filter(({ ours }) => !(msOf(ours) <= WORTH_THREADS_MS));
      const gain = geometricMean(figures(long, 'threadGain'));
      return long.length > 0 ? [gain >= 1.6, `${formatRatio(gain)} on ${long.length} rows`] : undefined;
    },
  );

  const threadLoss = check(
    'time on two threads, any row, ≤ 1.1×',
    (row) => row.threaded !== undefined,
    (chosen) => {
      const gains = figures(chosen, 'threadGain');
      const worst = least(gains);
      const { set, name, layout } = chosen[gains.findIndex((gain) => Object.is(gain, worst))];
      return [1 / worst <= 1.1, `${formatRatio(1 / worst)} at worst (${set}, ${name}, ${layout})`];
    },
  );

  const memoryGrowth = check('growth of wasm memory ≤ 64 MiB', inSet('memory'), (chosen) => {
    const growth = most(chosen.map(({ ours }) => ours.memoryGrowth ?? NaN)) / MEBIBYTE;
    return [growth <= 64, `${formatNumber(growth)} MiB`];
  });

  const downloadLabel = 'JS and wasm, gzipped, ≤ 80 KB';
  const download: Check = downloads
    ? {
        verdict: downloads.ours <= 80_000 ? 'met' : 'missed',
        text: `${downloadLabel}: ${formatNumber(downloads.ours / 1000)} KB`,
      }
    : { verdict: 'not run', text: downloadLabel };

  const targets: Record<string, Check[]> = {
    'CNN layers, forward': [
      ahead('mean', inSet('cnn'), geometricMean, 1.5),
      ahead('every row', inSet('cnn'), least, 0.95),
    ],
    'CNN layers, plain arrays': [
      ahead('mean with a fresh array', inSet('plain'), geometricMean, 1.15),
      ahead('mean with a reused out', inSet('out'), geometricMean, 2.5),
    ],
    'CNN layers, backward': [ahead('mean', inSet('backward'), geometricMean, 40)],
    'Wide windows': [
      ahead('SPP', (row) => row.set === 'wide' && row.name === SPP.name, least, 8),
      ahead('kernel 31', (row) => row.set === 'wide' && row.name !== SPP.name, least, 100),
      costs('kernel 63 over kernel 15', 'kernel', 1.5),
    ],
    'Other shapes and types': [
      ahead('every row', inSet('other'), least, 1),
      costs('float64 over float32', 'float64', 2.3),
    ],
    'Two threads': [threadGain, threadLoss],
    'Sparse, CSR in and out': [
      ahead('at 0.1%', atDensity(0.001), least, 100),
      ahead('at 1%', atDensity(0.01), least, 10),
    ],
    'Sparse, growth': [
      costs('ten times the area', 'area', 1.5),
      costs('dense output over toDense first', 'dense-out', 1.3),
    ],
    Memory: [memoryGrowth, costs('ten times the input', 'memory', 12)],
    Download: [download],
  };
  return Object.entries(targets).map(([title, checks]) => ({ title, checks, verdict: verdictOf(checks) }));
}
