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
