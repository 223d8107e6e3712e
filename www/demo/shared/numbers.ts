// Numbers, kept in range and written for people.

export const clamp = (value: number, least: number, most: number) => Math.min(most, Math.max(least, value));

/** Two decimals, as many as a cell takes, but none where they would not fit in one. */
export const formatValue = (value: number) =>
  String(Number(value.toFixed(Math.abs(value) >= 100 ? 0 : 2))).replace('Infinity', '∞');

export const formatCount = (count: number) => count.toLocaleString('en');

export const formatMeasure = (value: number) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

export const formatTime = (ms: number) => (ms < 1 ? `${formatMeasure(ms * 1000)} µs` : `${formatMeasure(ms)} ms`);
