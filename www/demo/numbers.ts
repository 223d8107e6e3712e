// Numbers, kept in range and written for people.

export const clamp = (value: number, least: number, most: number) => Math.min(most, Math.max(least, value));

/** Short enough for a grid cell. */
export function formatValue(value: number) {
  if (value === -Infinity) return '-∞';
  const size = Math.abs(value);
  return String(Number(value.toFixed(size >= 100 ? 0 : size >= 10 ? 1 : 2)));
}

export const formatCount = (count: number) => count.toLocaleString('en');

export const formatMeasure = (value: number) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

export const formatTime = (ms: number) => (ms < 1 ? `${formatMeasure(ms * 1000)} µs` : `${formatMeasure(ms)} ms`);
