// Writes sums, powers and their outcomes as on paper.
import { rounded } from '../shared/numbers';

export const superscript = (power: number) =>
  [...String(power)].map((digit) => '⁰¹²³⁴⁵⁶⁷⁸⁹'[Number(digit)] ?? '⁻').join('');

export const total = (values: number[]) => values.reduce((sum, value) => sum + value, 0);

/** A term of a sum: after a plus sign, a negative one needs brackets. */
export const addend = (value: number, at: number) => (value < 0 && at > 0 ? `(${value})` : String(value));

export const relation = (shown: number, exact: number) =>
  Math.abs(shown - exact) <= 1e-9 * Math.abs(exact) + 1e-14 ? '=' : '≈';

/** "= 1.5" or "≈ 1.11". The figure is the library's; `exact` is what the written steps give, and picks the sign. */
export const outcome = (value: number, exact = value) => `${relation(rounded(value), exact)} ${rounded(value)}`;

export const cut = (value: number, decimals: number) => Number(value.toFixed(decimals));

/** The fewest decimals with which the written steps give the figure that follows them. */
export const decimalsFor = (figure: number, steps: (decimals: number) => number) =>
  [2, 3, 4, 5, 6, 7].find((decimals) => rounded(steps(decimals)) === rounded(figure)) ?? 8;
