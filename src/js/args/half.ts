// Half floats, for engines that have no Float16Array.

/** Values from here on round to Infinity. */
const OVERFLOW = 65520;

/** The nearest half float, ties to even. */
export function roundToHalf(value: number): number {
  if (!(Math.abs(value) < OVERFLOW)) return value * Infinity;
  const spacing = 2 ** Math.max(-24, Math.floor(Math.log2(Math.abs(value))) - 10);
  // Doubles of this size have that spacing, so the sum is rounded as the half would be.
  const large = 1.5 * 2 ** 52 * spacing;
  return value + large - large;
}

/** For each sign and exponent, what the last bit of the mantissa is worth. Made at the first need. */
let units: Float64Array | undefined;

export function valueOfHalf(bits: number): number {
  units ??= Float64Array.from({ length: 64 }, (_, i) => (i < 32 ? 1 : -1) * 2 ** (Math.max(1, i % 32) - 25));
  const exponent = (bits >> 10) & 31;
  const mantissa = bits & 1023;
  const unit = units[bits >> 10];
  if (exponent === 31) return mantissa === 0 ? unit * Infinity : NaN;
  return unit * (exponent === 0 ? mantissa : mantissa + 1024);
}
