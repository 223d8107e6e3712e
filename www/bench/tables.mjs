// A report as tables and notes of plain text, for the page, the terminal and Markdown alike.
import {
  fastestMs,
  figuresOf,
  formatKilobytes,
  formatNumber,
  formatRatio,
  formatShare,
  geometricMean,
  msOf,
  worstFirst,
} from './figures.mjs';
import { isOurs, LIBRARY_NAMES, SETS } from './sets.mjs';

/** @typedef {import('./run').MeasuredRow} MeasuredRow */
/** @typedef {import('./report').Report} Report */
/** @typedef {{ title: string, head: string[], body: string[][] }} Table The first two columns are words, the rest figures. */
/** @typedef {{ head: string, value: (row: MeasuredRow) => number, format: (value: number) => string }} Column */

/** @param {string} head @param {Column['value']} value @returns {Column} */
const time = (head, value) => ({ head, value, format: formatNumber });

/** @param {string} head @param {keyof ReturnType<typeof figuresOf>} name @returns {Column} */
const figure = (head, name, format = formatRatio) => ({ head, value: (row) => figuresOf(row)[name], format });

/** @param {MeasuredRow[]} rows @returns {Column[]} */
function peerColumns(rows) {
  const threadCounts = [...new Set(rows.flatMap(({ peers }) => peers.map(({ threads }) => threads)))];
  const peerTimes = Object.entries({
    loop: 'Loop',
    opencv: 'OpenCV',
    pica: 'pica',
    tfjs: 'TF.js',
    onnx: 'ORT',
  }).flatMap(([library, name]) =>
    threadCounts.map((asked) => {
      const own = (/** @type {MeasuredRow} */ row) =>
        row.peers.filter((peer) => peer.library === library && peer.threads === asked);
      const used = rows.flatMap(own)[0]?.threadsUsed ?? asked;
      return time(`${name} ${used}t`, (row) => fastestMs(own(row)));
    }),
  );
  return [
    time('Ours 1t', ({ ours }) => msOf(ours)),
    time(`Ours ${rows[0].threaded?.threadsUsed}t`, ({ threaded }) => msOf(threaded)),
    ...peerTimes,
    time('Browser', ({ beside }) => msOf(beside)),
    figure('Ratio', 'ratio'),
    ...(rows.some(({ threaded }) => threaded)
      ? [figure('Pool ratio', 'poolRatio'), figure('Pool gain', 'threadGain')]
      : []),
    figure('Of limit', 'shareOfLimit', formatShare),
  ];
}

/** @param {{ subject: string, baseline: string }} set @returns {Column[]} */
const baselineColumns = (set) => [
  time(set.subject, ({ ours }) => msOf(ours)),
  time(set.baseline, ({ baseline }) => msOf(baseline)),
  figure('Cost', 'cost'),
  time('Growth, MiB', ({ ours }) => (ours.memoryGrowth ?? NaN) / 2 ** 20),
];

/** The rows of each set that has any, in the order of the sets. @param {MeasuredRow[]} rows */
export const bySet = (rows) =>
  Object.entries(SETS)
    .map(([name, set]) => ({ name, set, rows: rows.filter((row) => row.set === name) }))
    .filter((each) => each.rows.length > 0);

/** One table a set. A sweep has its worst rows first. @param {MeasuredRow[]} measured @returns {Table[]} */
export function tablesOf(measured) {
  return bySet(measured).map(({ set, rows }) => {
    const columns = (set.costs ? baselineColumns(set.costs) : peerColumns(rows)).filter(({ value }) =>
      rows.some((row) => Number.isFinite(value(row))),
    );
    const cells = (set.isSweep ? worstFirst(rows) : rows).map((row) => [
      row.name,
      row.layout ?? '',
      ...columns.map(({ value, format }) => format(value(row))),
    ]);
    const means = columns.map(({ value, format }) =>
      format === formatNumber ? '' : format(geometricMean(rows.map(value))),
    );
    return {
      title: set.title,
      head: ['Case', 'Layout', ...columns.map(({ head }) => head)],
      body: [...cells, ['Mean', '', ...means]],
    };
  });
}

export const LEGEND = [
  'Times are milliseconds a call, and means are geometric. 1t and 2t are the threads that were really used.',
  'Ratio: the fastest peer at its best thread count, over ours on one thread.',
  'Pool ratio: the same, over ours on the default pool. Pool gain: ours on one thread, over ours on that pool.',
  'Browser: its own resize, which does not average by area, and so counts in no ratio.',
  'Of limit: the time to read the input and write the output once, over ours on one thread.',
];

/** @param {MeasuredRow} row */
const timingsOf = ({ ours, threaded, baseline, peers, beside, limit }) =>
  [ours, threaded, baseline, ...peers, beside, limit].filter((timing) => timing !== undefined);

/** @param {MeasuredRow[]} rows */
export const hasOwnFailure = (rows) => rows.flatMap(timingsOf).some(({ library, error }) => isOurs(library) && error);

/** The names of packages keep their small letter. @param {string} text */
export const capitalised = (text) =>
  [LIBRARY_NAMES.ours, LIBRARY_NAMES.pica].some((name) => text.startsWith(name))
    ? text
    : text[0].toUpperCase() + text.slice(1);

/** The names of the peers that were timed on some row, and of those that failed on some. @param {MeasuredRow[]} rows */
export function peersOf(rows) {
  const peers = rows.flatMap((row) => row.peers);
  const names = (/** @type {typeof peers} */ some) => [...new Set(some.map(({ library }) => LIBRARY_NAMES[library]))];
  return { timed: names(peers.filter(({ ms }) => ms)), failed: names(peers.filter(({ error }) => error)) };
}

/** Whom the ratios of these rows are against. @param {MeasuredRow[]} rows */
export function rivalName(rows) {
  const { timed } = peersOf(rows);
  const isRace = rows.some((row) => peersOf([row]).timed.length > 1);
  return isRace ? `the faster of ${timed.join(' and ')}` : timed.join(' or ');
}

const MOST_DETAILS = 12;

/** Whatever failed, was wrong or had fewer batches than the method asks for. @param {Report} report */
export function notesOf({ rows, method, downloads }) {
  /** @type {Map<string, Set<string>>} */
  const notes = new Map();
  /** @param {string} subject @param {string} detail */
  const note = (subject, detail) => notes.set(subject, (notes.get(subject) ?? new Set()).add(detail));
  for (const row of rows)
    for (const { library, threads, error, wrong, isOutrun, batches = method.batches } of timingsOf(row)) {
      const who = LIBRARY_NAMES[library];
      const where = `${row.set} ${row.name}${library === 'ours' && row.layout ? ` ${row.layout}` : ''}`;
      if (error) note(`${who} was not timed (${error})`, `${where} ${threads}t`);
      else if (wrong)
        note(`${who} was timed, though wrong in some cells`, `${where} (${(100 * wrong).toPrecision(2)}%)`);
      if (batches < method.batches && !isOutrun)
        note(`${who} was too slow for ${method.batches} batches`, `${where} ${threads}t (${batches})`);
    }
  for (const { name, error } of downloads) if (error) note(`${name} was not weighed`, error);
  return [...notes].map(([subject, details]) => {
    const shown = [...details].slice(0, MOST_DETAILS);
    return `${capitalised(subject)}: ${shown.join('; ')}${details.size > shown.length ? `; and ${details.size - shown.length} more` : ''}.`;
  });
}

/** How the run was made, and the threads that each library really had. @param {Report} report */
export function conditionsOf({ method, contenders, downloads, seconds }) {
  const libraries = /** @type {const} */ (['ours', 'opencv', 'tfjs', 'onnx']);
  const threadLines = libraries.flatMap((library) => {
    const own = contenders.filter((each) => each.library === library);
    const counts = own.map(({ threads, threadsAsked }) => `${threads} when asked for ${threadsAsked}`).join(', ');
    return own.length > 0
      ? [`Threads of ${[LIBRARY_NAMES[library], own[0].version].join(' ').trim()}: ${counts}.`]
      : [];
  });
  const sizes = downloads.map(({ name, bytes = NaN }) => `${name} ${formatKilobytes(bytes)}`);
  return [
    `Medians of ${method.batches} batches of at least ${method.batchMs} ms. The run took ${Math.round(seconds)} s.`,
    ...threadLines,
    ...(sizes.length > 0 ? [`Download, gzipped: ${sizes.join(', ')}.`] : []),
  ];
}
