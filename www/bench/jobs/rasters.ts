// Overviews of a raster, with and without no-data.
import { filled, randomBits, randomShare, randomSigned } from '../random';
import { defineJob } from './job';

const SIDE = 4096;

export const rasterOverview = defineJob({
  name: 'Raster overview',
  about: '4096×4096 uint16; average 2, to uint16',
  tolerance: 0,

  input: () => filled(new Uint16Array(SIDE * SIDE), (at) => randomBits(at, 1)),

  ours: (pool, data) => [pool.avgPool({ data, shape: [SIDE, SIDE], layout: 'HW' }, { kernel: 2, keepType: true }).data],

  /** Reads two cells as one word. */
  loop(data) {
    const pairs = new Int32Array(data.buffer);
    const half = SIDE >> 1;
    const out = new Uint16Array(half * half);
    let next = 0;
    for (let y = 0; y < SIDE; y += 2)
      for (let at = y * half, end = at + half; at < end; at++) {
        const upper = pairs[at];
        const lower = pairs[at + half];
        out[next++] = ((upper & 0xffff) + (upper >>> 16) + (lower & 0xffff) + (lower >>> 16) + 2) >> 2;
      }
    return [out];
  },
});

/** −1 for the bits of a number, and 0 for those of a NaN. */
const maskOfNumber = (bits: number) => ((bits & 0x7fffffff) - 0x7f800001) >> 31;

export const rasterWithHoles = defineJob({
  name: 'Raster with holes',
  about: '4096×4096 float32, a fifth NaN; average 4, ignoring NaN',
  tolerance: 1e-5,

  input: () =>
    filled(new Float32Array(SIDE * SIDE), (at) => (randomShare(at, 0x20000000) < 0.2 ? NaN : randomSigned(at, 1))),

  ours: (pool, data) => [pool.avgPool({ data, shape: [SIDE, SIDE], layout: 'HW' }, { kernel: 4, ignore: NaN }).data],

  /** Clears each NaN by its bits: a branch on scattered holes is mispredicted so often that it takes twice as long. */
  loop(data) {
    const bits = new Int32Array(data.buffer);
    const keptBits = new Int32Array(4);
    const kept = new Float32Array(keptBits.buffer);
    const out = new Float32Array((SIDE * SIDE) / 16);
    let next = 0;
    for (let y = 0; y < SIDE; y += 4)
      for (let x = 0; x < SIDE; x += 4) {
        let sum = 0;
        let count = 0;
        for (let row = 0, at = y * SIDE + x; row < 4; row++, at += SIDE) {
          const a = bits[at];
          const b = bits[at + 1];
          const c = bits[at + 2];
          const d = bits[at + 3];
          keptBits[0] = a & maskOfNumber(a);
          keptBits[1] = b & maskOfNumber(b);
          keptBits[2] = c & maskOfNumber(c);
          keptBits[3] = d & maskOfNumber(d);
          sum += kept[0] + kept[1] + kept[2] + kept[3];
          count -= maskOfNumber(a) + maskOfNumber(b) + maskOfNumber(c) + maskOfNumber(d);
        }
        out[next++] = sum / count;
      }
    return [out];
  },
});
