// Random numbers that depend only on a position and a seed, so that every worker makes the same input by itself.

/** 24 well-mixed bits, which is as many as float32 holds exactly. */
export function randomBits(position: number, seed: number) {
  let bits = Math.imul(position + seed, 0x9e3779b1);
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return bits >>> 8;
}

/** At least 0, and under 1. */
export const randomShare = (position: number, seed: number) => randomBits(position, seed) / 2 ** 24;

/** An odd multiple of 2^-24 between −1 and 1, so never zero. */
export const randomSigned = (position: number, seed: number) => (randomBits(position, seed) + 0.5) / 2 ** 23 - 1;

export function filled<Cells extends { length: number; [at: number]: number }>(
  cells: Cells,
  valueAt: (at: number) => number,
) {
  for (let at = 0; at < cells.length; at++) cells[at] = valueAt(at);
  return cells;
}
