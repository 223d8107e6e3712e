// What is drawn of a long signal: its edges, its loudness, and the places of its extremes.
import { filled, randomBits, randomShare, randomSigned } from '../random';
import { defineJob } from './job';

const BIN = 4410;

export const waveform = defineJob({
  name: 'Waveform',
  about: 'ten minutes of int16 at 44.1 kHz; min and max of 4,410',
  tolerance: 0,

  input: () => filled(new Int16Array(600 * 44_100), (at) => randomBits(at, 1)),

  ours(pool, samples) {
    const { min, max } = pool.statsPool(samples, { kernel: BIN, stats: ['min', 'max'] });
    return [min.data, max.data];
  },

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

const COLUMNS = 1200;

export const waveformWithRms = defineJob({
  name: 'Waveform with rms',
  about: 'six minutes of float32 at 44.1 kHz; min, max and rms in 1,200 bins',
  tolerance: 1e-5,

  input: () => filled(new Float32Array(360 * 44_100), (at) => randomSigned(at, 1)),

  ours(pool, samples) {
    const { min, max, rms } = pool.statsPool(samples, { bins: COLUMNS, stats: ['min', 'max', 'rms'] });
    return [min.data, max.data, rms.data];
  },

  /** Two samples a step, with a sum each, so that one addition need not wait for the other. */
  loop(samples) {
    const [lows, highs, levels] = [0, 0, 0].map(() => new Float32Array(COLUMNS));
    const size = samples.length / COLUMNS;
    for (let bin = 0; bin < COLUMNS; bin++) {
      let low = Infinity;
      let high = -Infinity;
      let even = 0;
      let odd = 0;
      for (let at = bin * size, end = at + size; at < end; at += 2) {
        const first = samples[at];
        const second = samples[at + 1];
        if (first < low) low = first;
        if (first > high) high = first;
        if (second < low) low = second;
        if (second > high) high = second;
        even += first * first;
        odd += second * second;
      }
      lows[bin] = low;
      highs[bin] = high;
      levels[bin] = Math.sqrt((even + odd) / size);
    }
    return [lows, highs, levels];
  },
});

const CHART_BINS = 2000;
const isGap = (at: number) => randomShare(Math.floor(at / 100), 0x20000000) < 0.05;

export const chart = defineJob({
  name: 'Chart',
  about: '10 million float64 with gaps; argmin and argmax in 2,000 bins, ignoring NaN',
  tolerance: 0,

  input: () => filled(new Float64Array(10_000_000), (at) => (isGap(at) ? NaN : randomSigned(at, 1))),

  ours(pool, points) {
    const { argmin, argmax } = pool.statsPool(points, { bins: CHART_BINS, stats: ['argmin', 'argmax'], ignore: NaN });
    return [argmin.data, argmax.data];
  },

  /** A NaN fails both comparisons, so gaps need no test. */
  loop(points) {
    const [lowest, highest] = [0, 0].map(() => new Int32Array(CHART_BINS).fill(-1));
    const size = points.length / CHART_BINS;
    for (let bin = 0; bin < CHART_BINS; bin++) {
      let low = Infinity;
      let high = -Infinity;
      for (let at = bin * size, end = at + size; at < end; at++) {
        const value = points[at];
        if (value < low) {
          low = value;
          lowest[bin] = at;
        }
        if (value > high) {
          high = value;
          highest[bin] = at;
        }
      }
    }
    return [lowest, highest];
  },
});
