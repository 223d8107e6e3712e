// Median filters of a frame.
import { filled, randomBits, randomSigned } from '../random';
import type { FilterJob } from './job';

const [WIDTH, HEIGHT] = [1280, 720];
const COMPARED_CELLS = 10_000;

const bytes = (channels: number) => () =>
  filled(new Uint8ClampedArray(WIDTH * HEIGHT * channels), (at) => randomBits(at, 1) >>> 16);

const KINDS = {
  RGBA: { channels: 4, cells: bytes(4) },
  grey: { channels: 1, cells: bytes(1) },
  float32: { channels: 1, cells: () => filled(new Float32Array(WIDTH * HEIGHT), (at) => randomSigned(at, 1)) },
};

function median(kind: keyof typeof KINDS, kernel: number): FilterJob {
  const { channels, cells } = KINDS[kind];
  const reach = kernel >> 1;
  return {
    name: `Median ${kernel}, ${kind}`,
    about: `1280×720 ${kind}${kind === 'float32' ? '' : ' bytes'}; median ${kernel}, stride 1`,
    tolerance: 0,
    filter: { kind: 'median', kernel },
    input: () => ({ data: cells(), width: WIDTH, height: HEIGHT }),
    ours: (pool, image) => [pool.medianPool(image, { kernel, stride: 1, padding: 'same', keepType: true }).data],

    // Away from the border, which OpenCV repeats and this package leaves out.
    comparedCells: () =>
      Array.from({ length: COMPARED_CELLS }, (_, at) => {
        const y = reach + (randomBits(at, 0x10000000) % (HEIGHT - 2 * reach));
        const x = reach + (randomBits(at, 0x20000000) % (WIDTH - 2 * reach));
        return (y * WIDTH + x) * channels + (at % channels);
      }),

    expectedAt({ data }, cell) {
      const offsetOf = (tap: number) => (Math.floor(tap / kernel) - reach) * WIDTH + (tap % kernel) - reach;
      const window = filled(new Float32Array(kernel * kernel), (tap) => data[cell + offsetOf(tap) * channels]);
      return window.sort()[window.length >> 1];
    },
  };
}

export const medians = [
  median('RGBA', 3),
  median('RGBA', 5),
  median('grey', 7),
  median('grey', 15),
  median('float32', 5),
];
