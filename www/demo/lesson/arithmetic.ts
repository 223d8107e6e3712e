// Writes sums, powers and their outcomes as on paper.

export const superscript = (power: number) =>
  [...String(power)].map((digit) => '⁰¹²³⁴⁵⁶⁷⁸⁹'[Number(digit)] ?? '⁻').join('');

export const total = (values: number[]) => values.reduce((sum, value) => sum + value, 0);

/** A term of a sum: after a plus sign, a negative one needs brackets. */
export const addend = (value: number, at: number) => (value < 0 && at > 0 ? `(${value})` : String(value));

export const rounded = (value: number) => Number(value.toFixed(Math.abs(value) < 0.1 ? 4 : 2));

const relation = (shown: number, exact: number) => (Math.abs(shown - exact) < 1e-9 ? '=' : '≈');

/** "= 1.5" or "≈ 1.11". The figure is the library's; `exact` is what the written steps give, and picks the sign. */
export const outcome = (value: number, exact: number) => `${relation(rounded(value), exact)} ${rounded(value)}`;

/** A sum of powers, which can be huge or tiny, and the sign that leads to it. */
export function powerSum(sum: number): [relation: string, figure: string] {
  const plain = sum === 0 || (sum >= 1e-4 && sum < 1e7);
  const shown = Number(sum.toPrecision(plain ? 7 : 3));
  const [digits, exponent] = shown.toExponential().split('e');
  const figure = plain ? String(shown) : `(${digits} × 10${superscript(Number(exponent))})`;
  return [sum === 0 ? '=' : relation(shown / sum, 1), figure];
}
