// Halves a video frame.
import { filled, randomBits } from '../random';
import { defineJob } from './job';

const EVEN_BYTES = 0x00ff00ff;
const HALVES = 0x00020002;

export const halfFrame = defineJob({
  name: 'Half a frame',
  about: '1920×1080 RGBA, opaque; average 2, to bytes',
  tolerance: 0,

  input: () => ({
    data: filled(new Uint8ClampedArray(1920 * 1080 * 4), (at) => (at % 4 === 3 ? 255 : randomBits(at, 1) >>> 16)),
    width: 1920,
    height: 1080,
  }),

  ours: (pool, image) => [pool.avgPool(image, { kernel: 2, keepType: true }).data],

  /** Reads a pixel as one word, and sums two channels in each addition: four times as fast as a byte at a time. */
  loop({ data, width, height }) {
    const pixels = new Int32Array(data.buffer);
    const out = new Int32Array((width * height) / 4);
    let next = 0;
    for (let y = 0; y < height; y += 2)
      for (let at = y * width, end = at + width; at < end; at += 2) {
        const a = pixels[at];
        const b = pixels[at + 1];
        const c = pixels[at + width];
        const d = pixels[at + width + 1];
        const even = ((a & EVEN_BYTES) + (b & EVEN_BYTES) + (c & EVEN_BYTES) + (d & EVEN_BYTES) + HALVES) | 0;
        const odd =
          (((a >> 8) & EVEN_BYTES) +
            ((b >> 8) & EVEN_BYTES) +
            ((c >> 8) & EVEN_BYTES) +
            ((d >> 8) & EVEN_BYTES) +
            HALVES) |
          0;
        out[next++] = ((even >> 2) & EVEN_BYTES) | ((odd << 6) & ~EVEN_BYTES);
      }
    return [new Uint8ClampedArray(out.buffer)];
  },
});
