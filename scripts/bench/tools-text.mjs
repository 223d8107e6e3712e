// What the benchmark's tools found, as text for the terminal.
import { figuresOf, formatNumber, formatRatio, geometricMean, msOf } from '../../www/bench/figures.mjs';
import { bySet } from '../../www/bench/tables.mjs';
import { alignedTable } from './text.mjs';

/** @typedef {import('../../www/bench/run').MeasuredRow} MeasuredRow */
/** @typedef {typeof import('../../www/bench/tools.entry')} Tools */

/** @param {import('../../www/bench/plan').Row} row */
const labelOf = ({ set, name, layout }) => [set, name, layout].filter(Boolean).join(' ');

/** @param {MeasuredRow} row */
const speedUp = (row) => 1 / figuresOf(row).cost;

/** @param {string} title @param {MeasuredRow[]} rows */
function raceSummary(title, rows) {
  const [worst] = rows.toSorted((a, b) => speedUp(a) - speedUp(b));
  const mean = formatRatio(geometricMean(rows.map(speedUp)));
  return `${title}: mean ${mean} on ${rows.length} rows; worst ${formatRatio(speedUp(worst))} (${labelOf(worst)} ${worst.ours.threads}t)`;
}

/** @param {Awaited<ReturnType<Tools['raceBuilds']>>} report */
export function raceText({ rows }) {
  const raced = rows.filter((row) => Number.isFinite(speedUp(row)));
  const tables = bySet(raced).map(({ set, rows }) => {
    if (set.isSweep) rows.sort((a, b) => speedUp(a) - speedUp(b));
    const body = rows.map((row) => [
      row.name,
      `${row.layout ?? ''} ${row.ours.threads}t`.trim(),
      ...[row.ours, row.baseline].map((timing) => formatNumber(msOf(timing))),
      formatRatio(speedUp(row)),
    ]);
    const mean = ['Mean', '', '', '', formatRatio(geometricMean(rows.map(speedUp)))];
    return alignedTable({ title: set.title, head: ['Case', '', 'dist', 'Other', 'Ratio'], body: [...body, mean] });
  });
  const unraced = rows
    .filter((row) => !raced.includes(row))
    .map((row) => {
      const [who, { error = 'it got no threads' } = {}] = row.ours.ms
        ? ['The other build', row.baseline]
        : ['dist', row.ours];
      return `${who} cannot run ${labelOf(row)} ${row.ours.threads}t: ${error}`;
    });
  const threadCounts = [...new Set(raced.map(({ ours }) => ours.threads))];
  const summaries = threadCounts.map((threads) =>
    raceSummary(
      `${threads}t`,
      raced.filter(({ ours }) => ours.threads === threads),
    ),
  );
  if (threadCounts.length > 1) summaries.push(raceSummary('All', raced));
  const legend =
    "Milliseconds a call, in the fastest batch. A ratio is the other build's time over that of dist, so more is better.";
  return [legend, ...tables, unraced.join('\n'), summaries.join('\n')].filter(Boolean).join('\n\n');
}

/** @param {Awaited<ReturnType<Tools['weighKernels']>>} report */
export function earningsText({ rows, earnings }) {
  const kernels = earnings.map(({ name, hasSwitch, gains, best, worst }) => {
    const reach = `${name}: ${gains.length} of ${rows.length} rows`;
    if (!hasSwitch) return `${reach}; it cannot be switched off`;
    if (gains.length === 0) return reach;
    const line = (/** @type {typeof best[number]} */ { row, gain }) =>
      `${formatRatio(gain).padStart(8)}  ${labelOf(row)}`;
    const mean = formatRatio(geometricMean(gains.map(({ gain }) => gain)));
    const least = worst.map((each) => `${line(each)} (among its worst)`);
    return [`${reach}, mean gain ${mean}`, ...best.map(line), ...least].join('\n');
  });
  return ["A gain is a row's time on one thread with the kernel off, over its time with all on.", ...kernels].join(
    '\n\n',
  );
}
