// What a measured row comes to, and how a figure is written. NaN stands for what failed or was not measured.
import { SETS } from './sets.mjs';

/** @typedef {import('./run').MeasuredRow} MeasuredRow */

/** @param {{ ms?: number } | undefined} timing */
export const msOf = (timing) => timing?.ms ?? NaN;

/** @param {MeasuredRow['peers']} peers */
export function fastestMs(peers) {
  const times = peers.map(msOf).filter(Number.isFinite);
  return times.length > 0 ? Math.min(...times) : NaN;
}

/** Ours as `Pooling.create()` gives it: on one thread where there are no more to be had. @param {MeasuredRow} row */
export const onDefaultPool = ({ ours, threaded }) => (threaded && threaded.threadsUsed !== 1 ? threaded : ours);

/** @param {MeasuredRow} row */
export function figuresOf(row) {
  const { ours, threaded, peers, limit, baseline } = row;
  return {
    /** The fastest peer at its best thread count, over ours on one thread. */
    ratio: fastestMs(peers) / msOf(ours),
    /** The same, over ours on the default pool. */
    poolRatio: fastestMs(peers) / msOf(onDefaultPool(row)),
    threadGain: msOf(ours) / msOf(threaded),
    threadCost: msOf(threaded) / msOf(ours),
    shareOfLimit: msOf(limit) / msOf(ours),
    cost: msOf(ours) / msOf(baseline),
  };
}

/** The timing of ours by which a row is quoted. @param {MeasuredRow} row */
export const quoted = (row) => (SETS[row.set].isOnDefaultPool ? onDefaultPool(row) : row.ours);

/** The ratio by which a row is quoted. @param {MeasuredRow} row */
export const headlineOf = (row) => fastestMs(row.peers) / msOf(quoted(row));

/** A row that failed comes first. @param {MeasuredRow[]} rows */
export const worstFirst = (rows) => rows.toSorted((a, b) => (headlineOf(a) || 0) - (headlineOf(b) || 0));

/** @param {number[]} values */
export const geometricMean = (values) =>
  Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/** Three significant digits, with no exponent. @param {number} value */
export function formatNumber(value) {
  if (!Number.isFinite(value)) return '–';
  return value >= 99.95 ? Math.round(value).toLocaleString('en') : value.toPrecision(3);
}

/** @param {number} value */
export const formatRatio = (value) =>
  Number.isFinite(value) ? `${value < 1 ? value.toFixed(2) : formatNumber(value)}×` : '–';

/** @param {number} share */
export const formatShare = (share) => (Number.isFinite(share) ? `${Math.round(100 * share)}%` : '–');

/** @param {number} bytes */
export const formatKilobytes = (bytes) => `${formatNumber(bytes / 1000)} KB`;
