// What a measured row comes to, and how a figure is written. NaN stands for what failed or was not measured.

/** @typedef {import('./run').MeasuredRow} MeasuredRow */

/** @param {{ ms?: number } | undefined} timing */
export const msOf = (timing) => timing?.ms ?? NaN;

/** @param {MeasuredRow['peers']} peers */
export function fastestMs(peers) {
  const times = peers.map(msOf).filter(Number.isFinite);
  return times.length > 0 ? Math.min(...times) : NaN;
}

/** @param {MeasuredRow} row */
export function figuresOf({ ours, threaded, peers, limit, baseline }) {
  return {
    /** The fastest peer at its best thread count over ours on one thread. Targets are judged by this, the strictest. */
    ratio: fastestMs(peers) / msOf(ours),
    oneThreadRatio: fastestMs(peers.filter(({ threadsUsed }) => threadsUsed === 1)) / msOf(ours),
    /** The fastest peer at its best thread count over ours on two threads. */
    threadedRatio: fastestMs(peers) / msOf(threaded),
    threadGain: msOf(ours) / msOf(threaded),
    shareOfLimit: msOf(limit) / msOf(ours),
    cost: msOf(ours) / msOf(baseline),
  };
}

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
