// Numbers, kept in range and written for people.

export const clamp = (value: number, least: number, most: number) => Math.min(most, Math.max(least, value));

/** As many decimals as fit in a cell, up to the two that can be typed. Cells and formulas both show this. */
export const rounded = (value: number) =>
  Number(value.toFixed(Math.abs(value) < 100 ? 2 : Math.abs(value) < 1000 ? 1 : 0));

export const formatValue = (value: number) => String(rounded(value)).replace('Infinity', '∞');

export const formatCount = (count: number) => count.toLocaleString('en');

export const formatMeasure = (value: number) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

export const formatTime = (ms: number) => (ms < 1 ? `${formatMeasure(ms * 1000)} µs` : `${formatMeasure(ms)} ms`);
