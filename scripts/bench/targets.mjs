// The project's targets, judged on a report. Only the terminal shows them.
import {
  figuresOf,
  formatKilobytes,
  formatNumber,
  formatRatio,
  geometricMean,
  msOf,
} from '../../www/bench/figures.mjs';

/** @typedef {import('../../www/bench/run').MeasuredRow} MeasuredRow */
/** @typedef {import('../../www/bench/sets.mjs').SetName} SetName */
/** @typedef {keyof ReturnType<typeof figuresOf>} Figure */
/** @typedef {(rows: MeasuredRow[]) => [holds: boolean, figure: string]} Test A failed row gives NaN, which meets no bound. */
/** @typedef {{ label: string, sets: SetName[], where?: (row: MeasuredRow) => boolean, test: Test }} Bound */
/** @typedef {'met' | 'missed' | 'partial' | 'not run'} Verdict `partial` holds, but a row or a peer did not run. */
/** @typedef {{ verdict: Verdict, text: string }} Check */

const MEBIBYTE = 2 ** 20;
const MOST_DOWNLOAD_BYTES = { 'wasm-pooling/shrink': 12_000, 'wasm-pooling': 190_000 };

/** @param {MeasuredRow[]} rows @param {Figure} figure */
const valuesOf = (rows, figure) => rows.map((row) => figuresOf(row)[figure]);

/** @param {MeasuredRow[]} rows @param {number[]} values One for each row. @param {number} worst */
function atWorst(rows, values, worst) {
  const { set, name, layout } = rows[values.findIndex((value) => Object.is(value, worst))];
  return `${formatRatio(worst)} at worst (${[set, name, layout].filter(Boolean).join(', ')})`;
}

/** @param {SetName} set @param {number} bound @param {Figure} figure @returns {Bound} */
const mean = (set, bound, figure = 'ratio') => ({
  label: `${set}, mean ≥ ${bound}×`,
  sets: [set],
  test(rows) {
    const value = geometricMean(valuesOf(rows, figure));
    return [value >= bound, formatRatio(value)];
  },
});

/** @param {SetName} set @param {number} bound @param {Figure} figure @returns {Bound} */
const everyRow = (set, bound, figure = 'ratio') => ({
  label: `${set}, every row ≥ ${bound}×`,
  sets: [set],
  test(rows) {
    const values = valuesOf(rows, figure);
    return [Math.min(...values) >= bound, atWorst(rows, values, Math.min(...values))];
  },
});

/** @param {string} label @param {SetName[]} sets @param {number} bound @param {Figure} figure @returns {Bound} */
const cost = (label, sets, bound, figure = 'cost') => ({
  label: `${label} ≤ ${bound}×`,
  sets,
  test(rows) {
    const values = valuesOf(rows, figure);
    return [Math.max(...values) <= bound, atWorst(rows, values, Math.max(...values))];
  },
});

/** The rows whose names start so. @param {SetName} set @param {string} start @param {number} bound @returns {Bound} */
const named = (set, start, bound) => ({
  ...everyRow(set, bound),
  label: `${start} ≥ ${bound}×`,
  where: ({ name }) => name.startsWith(start),
});

/** @param {number} density @param {number} bound @returns {Bound} */
const atDensity = (density, bound) => ({
  ...mean('sparse', bound),
  label: `mean at ${100 * density}% ≥ ${bound}×`,
  where: ({ ours }) => ours.mode !== 'job' && ours.problem.density === density,
});

/** @type {SetName[]} */
const RESIDENT_SETS = ['images', 'cnn', 'backward', 'wide', 'other'];

/** @type {Bound} */
const threadGain = {
  ...mean('cnn', 1.7, 'threadGain'),
  label: 'mean on resident rows over 0.2 ms ≥ 1.7×',
  sets: RESIDENT_SETS,
  where: ({ ours, threaded }) => threaded !== undefined && !(msOf(ours) <= 0.2),
};

/** @type {SetName[]} */
const OTHER_THREADED_SETS = ['jobs', 'matrix', 'shrink', 'statistics', 'plain', 'out', 'sparse'];

/** @type {Bound} */
const threadLoss = {
  ...cost('time of any row', [...RESIDENT_SETS, ...OTHER_THREADED_SETS], 1.1, 'threadCost'),
  where: ({ threaded }) => threaded !== undefined,
};

/** @type {Bound} */
const memoryGrowth = {
  label: 'growth of wasm memory ≤ 64 MiB',
  sets: ['memory'],
  test(rows) {
    const growth = Math.max(...rows.map(({ ours }) => ours.memoryGrowth ?? NaN)) / MEBIBYTE;
    return [growth <= 64, `${formatNumber(growth)} MiB`];
  },
};

/** The download follows these. @type {Record<string, Bound[]>} */
const TARGETS = {
  'Ordinary calls, against a first loop': [everyRow('loops', 1), mean('loops', 3)],
  'Jobs, against a loop': [mean('jobs', 2.5, 'poolRatio'), everyRow('jobs', 1.5, 'poolRatio')],
  'Shrink, against OpenCV.js and pica': [named('shrink', 'Thumbnail', 2.5), named('shrink', 'Slight shrink', 1.25)],
  'Medians, against OpenCV.js': [
    named('statistics', 'Median 3, RGBA', 6),
    named('statistics', 'Median 5, RGBA', 3.5),
    named('statistics', 'Median 7, grey', 2),
    named('statistics', 'Median 15, grey', 1),
    named('statistics', 'Median 5, float32', 10),
  ],
  'Other statistics, against a loop': [
    named('statistics', 'Labels, mode 2', 1.5),
    named('statistics', 'Waveform with rms', 1.5),
    { ...everyRow('statistics', 1), where: ({ name }) => !name.startsWith('Median') },
  ],
  'Network layers, forward': [mean('cnn', 1.75), everyRow('cnn', 1)],
  'Network layers, backward': [mean('backward', 55)],
  'Network layers, plain arrays': [mean('plain', 1.1), mean('out', 3)],
  'The default pool, against one thread': [threadGain, threadLoss],
  'Images, against OpenCV.js': [everyRow('images', 1.5)],
  'A matrix, against a loop': [everyRow('matrix', 1.2, 'poolRatio')],
  'Sparse, CSR in and out': [
    atDensity(0.001, 49),
    atDensity(0.01, 5.5),
    atDensity(0.1, 1.5),
    cost('ten times the area', ['area'], 1.5),
  ],
  'Wide windows and other shapes': [
    mean('wide', 14),
    everyRow('wide', 1),
    everyRow('other', 1),
    cost('kernel 63 over kernel 15', ['kernel'], 1.5),
  ],
  Memory: [memoryGrowth, cost('ten times the input', ['memory'], 12)],
};

/** @param {import('./browser.mjs').Report} report @param {Bound} bound @returns {Check} */
function checkBound({ rows, partialSets }, { label, sets, where = () => true, test }) {
  const chosen = rows.filter((row) => sets.includes(row.set) && where(row));
  if (chosen.length === 0) return { verdict: 'not run', text: label };
  const [holds, figure] = test(chosen);
  const lacksPeer = chosen.some(({ peers }) => peers.some(({ error }) => error));
  const isWhole = !lacksPeer && !sets.some((set) => partialSets.includes(set));
  return { verdict: holds ? (isWhole ? 'met' : 'partial') : 'missed', text: `${label}: ${figure}` };
}

/** @param {import('./browser.mjs').Report} report @param {[string, number]} ceiling @returns {Check} */
function checkDownload({ downloads }, [entry, mostBytes]) {
  const label = `${entry}, gzipped, ≤ ${formatKilobytes(mostBytes)}`;
  const bytes = downloads.find(({ name }) => name === entry)?.bytes;
  if (bytes === undefined) return { verdict: 'not run', text: label };
  return {
    verdict: bytes <= mostBytes ? 'met' : 'missed',
    text: `${label}: ${bytes.toLocaleString('en')} bytes`,
  };
}

/** @param {Check[]} checks @returns {Verdict} */
function verdictOf(checks) {
  const verdicts = new Set(checks.map(({ verdict }) => verdict));
  if (verdicts.has('missed')) return 'missed';
  return verdicts.size === 1 ? checks[0].verdict : 'partial';
}

/** @param {import('./browser.mjs').Report} report */
export const judge = (report) =>
  [
    ...Object.entries(TARGETS).map(([title, bounds]) => ({
      title,
      checks: bounds.map((bound) => checkBound(report, bound)),
    })),
    { title: 'Download', checks: Object.entries(MOST_DOWNLOAD_BYTES).map((ceiling) => checkDownload(report, ceiling)) },
  ].map((target, index) => ({ ...target, number: index + 1, verdict: verdictOf(target.checks) }));
