// The two edges of a recording's waveform.
import { filled, randomBits } from '../random';
import { defineJob } from './job';

const BIN = 4410;

export const waveform = defineJob({
  name: 'Waveform',
  about: 'ten minutes of int16 at 44.1 kHz; min and max of 4,410',
  tolerance: 0,

  input: () => filled(new Int16Array(600 * 44_100), (at) => randomBits(at, 1)),

  ours: (pool, samples) => [pool.minPool(samples, { kernel: BIN }).data, pool.maxPool(samples, { kernel: BIN }).data],

  /** One pass, two samples to a word, and one branch that is hardly ever taken. */
  loop(samples) {
    const pairs = new Int32Array(samples.buffer);
    const lows = new Int16Array(samples.length / BIN);
    const highs = new Int16Array(lows.length);
    for (let bin = 0; bin < lows.length; bin++) {
      let low = 32767;
      let high = -32768;
      for (let at = bin * (BIN >> 1), end = at + (BIN >> 1); at < end; at++) {
        const first = (pairs[at] << 16) >> 16;
        const second = pairs[at] >> 16;
        if (((first - low) | (high - first) | (second - low) | (high - second)) < 0) {
          low = Math.min(low, first, second);
          high = Math.max(high, first, second);
        }
      }
      lows[bin] = low;
      highs[bin] = high;
    }
    return [lows, highs];
  },
});
