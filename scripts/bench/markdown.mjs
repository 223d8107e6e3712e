// A report as the tables and sentences of the README and docs/benchmarks.md.
import {
  fastestMs,
  figuresOf,
  formatKilobytes,
  formatNumber,
  geometricMean,
  headlineOf,
  msOf,
  onDefaultPool,
  quoted,
  worstFirst,
} from '../../www/bench/figures.mjs';
import { LIBRARY_NAMES } from '../../www/bench/sets.mjs';
import { bySet } from '../../www/bench/tables.mjs';

/** @typedef {import('./browser.mjs').Report} Report */
/** @typedef {import('../../www/bench/run').MeasuredRow} MeasuredRow */
/** @typedef {(row: MeasuredRow) => number} Figure */
/** @typedef {[head: string, cell: (rows: MeasuredRow[]) => string]} Column `rows` are one case, in each of its layouts. */

/** @param {string[]} head @param {string[][]} body @param {number} wordColumns The others hold figures. */
const table = (head, body, wordColumns) =>
  [head, head.map((_, column) => (column < wordColumns ? '---' : '--:')), ...body]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');

/** A third digit would be noise. @param {number} value */
function rounded(value) {
  if (!Number.isFinite(value)) return '–';
  return value < 10 ? value.toPrecision(2) : Math.round(value).toLocaleString('en');
}

/** @param {number} ratio */
const times = (ratio) => (Number.isFinite(ratio) ? `${rounded(ratio)}×` : '–');

/** @param {MeasuredRow[]} rows @param {Figure} figure */
const meanOf = (rows, figure = headlineOf) => times(geometricMean(rows.map(figure)));

/** @param {MeasuredRow[]} rows @param {Figure} figure */
function rangeOf(rows, figure = headlineOf) {
  const values = rows.map(figure);
  return `${times(Math.min(...values))} to ${times(Math.max(...values))}`;
}

/** @type {Figure} */
const poolRatio = (row) => figuresOf(row).poolRatio;
/** @type {Figure} */
const cost = (row) => figuresOf(row).cost;

/** @param {string} head @param {Figure} figure @returns {Column} */
const timeColumn = (head, figure) => [head, (rows) => rows.map((row) => rounded(figure(row))).join(', ')];

const ONE_THREAD = timeColumn('One thread', ({ ours }) => msOf(ours));
const DEFAULT_POOL = timeColumn('Default pool', (row) => msOf(onDefaultPool(row)));
/** @type {Column} */
const SPEED = [
  'Speed',
  (rows) =>
    rows.map((row) => (headlineOf(row) < 1 ? `**${times(headlineOf(row))}**` : times(headlineOf(row)))).join(', '),
];

/** @param {string} head @returns {Column} */
const peerColumn = (head) => [head, ([{ peers }]) => rounded(fastestMs(peers))];

/** @param {keyof typeof LIBRARY_NAMES} library */
const libraryColumn = (library) =>
  timeColumn(LIBRARY_NAMES[library], ({ peers }) => msOf(peers.find((peer) => peer.library === library)));

/** A line a case. @param {MeasuredRow[]} rows @param {Column[]} columns */
function caseTable(rows, columns, { isDescribed = true } = {}) {
  const names = [...new Set(rows.map(({ name }) => name))];
  const body = names.map((name) => {
    const own = rows.filter((row) => row.name === name);
    return [name, ...(isDescribed ? [own[0].about] : []), ...columns.map(([, cell]) => cell(own))];
  });
  const words = isDescribed ? ['Case', 'Input and call'] : ['Case'];
  return table([...words, ...columns.map(([head]) => head)], body, words.length);
}

/** @param {Report} report */
const rowsOf =
  ({ rows }) =>
  (/** @type {string[]} */ ...sets) =>
    rows.filter(({ set }) => sets.includes(set));

/** @param {Report} report */
const machineOf = ({ browser, machine, cores }) => `${browser.replace('/', ' ')} on ${cores} cores (${machine})`;

/** @param {MeasuredRow} row */
const fastestPeer = ({ peers }) => LIBRARY_NAMES[(peers.find(({ ms }) => ms === fastestMs(peers)) ?? peers[0]).library];

const ADD_ONS = '`/compat` and `/tfjs` come on top of `wasm-pooling`.';

/** The rows that the README shows one by one. */
const HEADLINE_ROWS = {
  shrink: ['Thumbnail'],
  statistics: ['Median 3, RGBA', 'Median 15, grey', 'Waveform with rms', 'Chart', 'Labels, mode 2'],
  jobs: ['Half a frame', 'Raster overview', 'Raster with holes', 'Sentence embeddings'],
  matrix: ['Binned SciPy matrix'],
};

/** @param {Report} report */
function headline(report) {
  const set = rowsOf(report);
  const line = (/** @type {MeasuredRow} */ row, name = row.name) => [
    name,
    fastestPeer(row),
    String(quoted(row).threadsUsed),
    `${rounded(msOf(quoted(row)))} ms`,
    times(headlineOf(row)),
  ];
  const meanLine = (/** @type {string} */ name, /** @type {string} */ peer, /** @type {MeasuredRow[]} */ rows) => [
    name,
    peer,
    String(quoted(rows[0]).threadsUsed),
    '',
    meanOf(rows),
  ];
  const layers = 'TensorFlow.js or ONNX Runtime';
  const [worst] = worstFirst(set('loops'));
  const plain = [
    ...Object.entries(HEADLINE_ROWS).flatMap(([name, shown]) =>
      set(name).flatMap((row) => (shown.includes(row.name) ? [line(row)] : [])),
    ),
    meanLine('Network layers', layers, set('plain')),
    meanLine('Network layers, with a reused `out`', layers, set('out')),
    meanLine(`A sweep of ${set('loops').length} ordinary calls`, 'a first loop', set('loops')),
    line(worst, `Its worst: ${worst.name}`).with(1, 'a first loop'),
  ];
  const resident = [
    ['Halving, blur and erosion', 'OpenCV.js', 'images'],
    ['Network layers', layers, 'cnn'],
    ['Their gradients', 'TensorFlow.js', 'backward'],
  ].map(([name, peer, rows]) => [name, peer, meanOf(set(rows)), meanOf(set(rows), poolRatio)]);
  const sizes = downloadSizes(report).filter(([name]) => name.startsWith('`'));
  return [
    table(['Plain arrays', 'Against', 'Threads', 'Time', 'Speed'], plain, 2),
    table(['Resident tensors', 'Against', 'One thread', 'Default pool'], resident, 2),
    `Downloads, gzipped: ${sizes.map((each) => each.join(' ')).join(', ')}. ${ADD_ONS}`,
  ].join('\n\n');
}

/** @param {Report} report */
const downloadSizes = ({ downloads }) =>
  downloads.map(({ name, bytes = NaN }) => [
    name.startsWith(LIBRARY_NAMES.ours) ? `\`${name}\`` : name,
    formatKilobytes(bytes),
  ]);

const WORST_ROWS = 5;

/** @param {MeasuredRow[]} rows */
function loopsBlock(rows) {
  const losses = rows.filter((row) => headlineOf(row) < 1).length;
  const worst = worstFirst(rows).slice(0, WORST_ROWS);
  return [
    `The mean speed of ${rows.length} calls is ${meanOf(rows)}, and the loop is faster in ${losses || 'none'}. The worst are:`,
    caseTable(worst, [ONE_THREAD, peerColumn('Loop'), SPEED], { isDescribed: false }),
  ].join('\n\n');
}

/** @param {Report} report */
function conditions(report) {
  const peers = report.contenders.filter(({ version, library }) => version && library !== 'plugin');
  const lines = [...new Set(peers.map(({ library }) => library))].map((library) => {
    const own = peers.filter((each) => each.library === library);
    const threads = Math.max(...own.map((each) => each.threads));
    return `${LIBRARY_NAMES[library]} ${own[0].version} (${threads === 1 ? 'one thread' : `up to ${threads} threads`})`;
  });
  const { batches, batchMs } = report.method;
  return [
    `Measured on ${report.date.slice(0, 10)} in ${machineOf(report)}.`,
    `A time is the median of ${batches} batches of at least ${batchMs} ms ([method](#method)).`,
    `The libraries were ${lines.join(', ')}.`,
  ].join('\n');
}

/** @param {Report} report */
function growth(report) {
  const set = rowsOf(report);
  const mebibytes = Math.max(...set('memory').map(({ ours }) => ours.memoryGrowth ?? NaN)) / 2 ** 20;
  const body = [
    ['Kernel 63 in place of 15, on 512×512', rangeOf(set('kernel'), cost)],
    ['CSR of ten times the area, with as many entries', rangeOf(set('area'), cost)],
    ['A dense result from CSR, in place of `toDense` and the dense call', rangeOf(set('dense-out'), cost)],
    [
      `A plain array of 1 GiB in place of a tenth; wasm memory grows by ${formatNumber(mebibytes)} MiB`,
      rangeOf(set('memory'), cost),
    ],
  ];
  return table(['Change', 'Time'], body, 1);
}

/** @param {Report} report */
export function fullRunBlocks(report) {
  const set = rowsOf(report);
  const both = (/** @type {string} */ peer) => [ONE_THREAD, DEFAULT_POOL, peerColumn(peer), SPEED];
  const brief = { isDescribed: false };
  const reused = `With a reused \`out\`, the speed is ${rangeOf(set('out'))}, against the same calls of the peers.`;
  return {
    headline: headline(report),
    conditions: conditions(report),
    jobs: caseTable(set('jobs', 'matrix'), both('Loop')),
    loops: loopsBlock(set('loops')),
    shrink: caseTable(set('shrink'), [
      ONE_THREAD,
      DEFAULT_POOL,
      libraryColumn('opencv'),
      libraryColumn('pica'),
      SPEED,
      timeColumn('Browser', ({ beside }) => msOf(beside)),
    ]),
    statistics: caseTable(set('statistics'), both('OpenCV.js or loop')),
    downloads: `${table(['What a page fetches, with threads', 'Gzipped'], downloadSizes(report), 1)}\n\n${ADD_ONS}`,
    images: caseTable(set('images'), both('OpenCV.js')),
    plain: `${caseTable(set('plain'), both('Peer'))}\n\n${reused}`,
    cnn: caseTable(set('cnn'), both('Peer'), brief),
    backward: caseTable(set('backward'), both('TensorFlow.js'), brief),
    other: caseTable(set('wide', 'other'), both('Peer')),
    sparse: caseTable(set('sparse'), both('Peer'), brief),
    growth: growth(report),
    plugin: caseTable(set('plugin'), [['With it', ONE_THREAD[1]], peerColumn('Without'), SPEED], brief),
  };
}

/** @param {Report} report */
export function firefoxBlock(report) {
  const sets = bySet(report.rows.filter(({ peers }) => peers.length > 0));
  const body = sets.map(({ set, rows }) => [set.title, meanOf(rows), rangeOf(rows)]);
  return `In ${machineOf(report)}:\n\n${table(['Rows', 'Mean speed', 'Range'], body, 1)}`;
}

/** @param {Report} report */
export function sweepBlock({ rows }) {
  const body = ['NCHW', 'NHWC'].map((layout) => {
    const own = rows.filter((row) => row.layout === layout);
    const losses = own.filter((row) => headlineOf(row) < 1).length;
    return [layout, meanOf(own), `${losses} of ${own.length}`, times(Math.min(...own.map(headlineOf)))];
  });
  return table(['Layout', 'Mean speed', 'Rows under 1×', 'Worst'], body, 1);
}
