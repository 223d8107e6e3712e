// Overviews of a map of classes, which keep the most frequent class of each window.
import type { Pooling } from 'wasm-pooling';
import { filled, randomBits } from '../random';
import { defineJob } from './job';

const SIDE = 4096;

/** Patches of about 45×35 cells. They slant, so that their edges fall anywhere in a window. */
function labelAt(at: number) {
  const [y, x] = [Math.floor(at / SIDE), at % SIDE];
  return randomBits(Math.floor((3 * y + x) / 105) * SIDE + Math.floor((4 * x + SIDE - y) / 180), 1) % 1000;
}

const labelJob = (kernel: number) => ({
  name: `Labels, mode ${kernel}`,
  about: `4096×4096 uint16, in patches; mode ${kernel}`,
  tolerance: 0,
  input: () => filled(new Uint16Array(SIDE * SIDE), labelAt),
  ours: (pool: Pooling, data: Uint16Array) => [
    pool.modePool({ data, shape: [SIDE, SIDE], layout: 'HW' }, { kernel }).data,
  ],
});

function modeOfFour(a: number, b: number, c: number, d: number) {
  if (a === b) return c === d ? Math.min(a, c) : a;
  if (a === c) return b === d ? Math.min(a, b) : a;
  if (a === d) return b === c ? Math.min(a, b) : a;
  if (b === c || b === d) return b;
  return c === d ? c : Math.min(a, b, c, d);
}

export const labelsBy2 = defineJob({
  ...labelJob(2),

  /** Reads two cells as one word, and counts only where the rows differ. */
  loop(data) {
    const pairs = new Int32Array(data.buffer);
    const half = SIDE >> 1;
    const out = new Uint16Array(half * half);
    let next = 0;
    for (let y = 0; y < SIDE; y += 2)
      for (let at = y * half, end = at + half; at < end; at++) {
        const upper = pairs[at];
        const lower = pairs[at + half];
        out[next++] =
          upper === lower
            ? Math.min(upper & 0xffff, upper >>> 16)
            : modeOfFour(upper & 0xffff, upper >>> 16, lower & 0xffff, lower >>> 16);
      }
    return [out];
  },
});

/** Leaves `counts` all zero, as it found them. */
function modeOfBlock(data: Uint16Array, corner: number, counts: Uint8Array) {
  let mode = 0;
  let most = 0;
  for (let row = corner; row < corner + 8 * SIDE; row += SIDE)
    for (let at = row; at < row + 8; at++) counts[data[at]]++;
  for (let row = corner, left = 64; left > 0; row += SIDE)
    for (let at = row; at < row + 8; at++) {
      const label = data[at];
      const count = counts[label];
      if (count === 0) continue;
      if (count > most || (count === most && label < mode)) {
        mode = label;
        most = count;
      }
      counts[label] = 0;
      left -= count;
    }
  return mode;
}

export const labelsBy8 = defineJob({
  ...labelJob(8),

  /** Counts only in windows that hold more than one label, which it finds two cells at a time. */
  loop(data) {
    const pairs = new Int32Array(data.buffer);
    const counts = new Uint8Array(65536);
    const out = new Uint16Array((SIDE * SIDE) / 64);
    let next = 0;
    for (let y = 0; y < SIDE; y += 8)
      for (let corner = y * SIDE, end = corner + SIDE; corner < end; corner += 8) {
        const both = data[corner] | (data[corner] << 16);
        let others = 0;
        for (let row = 0, at = corner >> 1; row < 8 && others === 0; row++, at += SIDE >> 1)
          others = (pairs[at] ^ both) | (pairs[at + 1] ^ both) | (pairs[at + 2] ^ both) | (pairs[at + 3] ^ both);
        out[next++] = others === 0 ? data[corner] : modeOfBlock(data, corner, counts);
      }
    return [out];
  },
});
