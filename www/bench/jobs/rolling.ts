// Statistics of a window that moves one cell at a time.
import { filled, randomBits, randomSigned } from '../random';
import { defineJob } from './job';

const SPAN = 101;

export const rollingMedian = defineJob({
  name: 'Rolling median',
  about: 'a million float64; median 101, stride 1',
  tolerance: 0,

  input: () => filled(new Float64Array(1_000_000), (at) => randomSigned(at, 1)),

  ours: (pool, points) => [pool.medianPool(points, { kernel: SPAN, stride: 1 }).data],

  /** Keeps the window sorted: finds the value that leaves by halving, and slides that gap to where the new one belongs. */
  loop(points) {
    const out = new Float64Array(points.length - SPAN + 1);
    const sorted = points.slice(0, SPAN).sort();
    out[0] = sorted[SPAN >> 1];
    for (let next = 1; next < out.length; next++) {
      const leaving = points[next - 1];
      const entering = points[next + SPAN - 1];
      let gap = 0;
      for (let size = SPAN; size > 1; size -= size >> 1)
        gap += (size >> 1) & -Number(sorted[gap + (size >> 1)] <= leaving);
      for (; gap < SPAN - 1 && sorted[gap + 1] < entering; gap++) sorted[gap] = sorted[gap + 1];
      for (; gap > 0 && sorted[gap - 1] > entering; gap--) sorted[gap] = sorted[gap - 1];
      sorted[gap] = entering;
      out[next] = sorted[SPAN >> 1];
    }
    return [out];
  },
});

const WIDTH = 1920;
const HEIGHT = 1080;
const SIDE = 25;

export const localContrast = defineJob({
  name: 'Local contrast',
  about: '1920×1080 grey bytes; mean and std 25, stride 1',
  tolerance: 2e-3,

  input: () => filled(new Uint8Array(WIDTH * HEIGHT), (at) => randomBits(at, 1) >>> 16),

  ours(pool, data) {
    const image = { data, width: WIDTH, height: HEIGHT };
    const { mean, std } = pool.statsPool(image, { kernel: SIDE, stride: 1, stats: ['mean', 'std'] });
    return [mean.data, std.data];
  },

  /** Running sums of whole numbers, down the columns and then along each row. */
  loop(data) {
    const [means, deviations] = [0, 0].map(() => new Float32Array((WIDTH - SIDE + 1) * (HEIGHT - SIDE + 1)));
    const [sums, squares] = [0, 0].map(() => new Int32Array(WIDTH));
    const share = 1 / (SIDE * SIDE);
    let next = 0;
    for (let y = 0; y < HEIGHT; y++) {
      for (let x = 0, at = y * WIDTH; x < WIDTH; x++, at++) {
        const entering = data[at];
        const leaving = y < SIDE ? 0 : data[at - SIDE * WIDTH];
        sums[x] += entering - leaving;
        squares[x] += (entering - leaving) * (entering + leaving);
      }
      if (y < SIDE - 1) continue;
      for (let x = 0, sum = 0, square = 0; x < WIDTH; x++) {
        sum += sums[x];
        square += squares[x];
        if (x < SIDE - 1) continue;
        const mean = sum * share;
        means[next] = mean;
        deviations[next++] = Math.sqrt(square * share - mean * mean);
        sum -= sums[x - SIDE + 1];
        square -= squares[x - SIDE + 1];
      }
    }
    return [means, deviations];
  },
});
