// Photos made smaller, by factors that are not whole.
import { filled, randomBits } from '../random';
import type { FilterJob, Image } from './job';

type Size = [width: number, height: number];

const COMPARED_CELLS = 10_000;

/** Colours are slopes under random grain: on pure noise, filters of other shapes could not be compared at all. */
export const GRAIN = 32;

function photo([width, height]: Size, isOpaque: boolean): Image {
  const levelAt = (at: number) => {
    const [pixel, channel, noise] = [at >> 2, at & 3, randomBits(at, 1) >>> 16];
    if (channel === 3) return isOpaque ? 255 : noise;
    const along = ((pixel % width) + (channel + 1) * Math.floor(pixel / width)) >> 3;
    return Math.abs((along % 446) - 223) + (noise % GRAIN);
  };
  return { data: filled(new Uint8ClampedArray(4 * width * height), levelAt), width, height };
}

/** The cells that one of `outputs` covers on an axis, each with the share of it that is covered. */
function coverOf(output: number, outputs: number, cells: number) {
  const [begin, end] = [(output * cells) / outputs, ((output + 1) * cells) / outputs];
  const cover: [cell: number, share: number][] = [];
  for (let cell = Math.floor(begin); cell < end; cell++)
    cover.push([cell, Math.min(end, cell + 1) - Math.max(begin, cell)]);
  return cover;
}

function thumbnail(name: string, from: Size, [width, height]: Size, isOpaque: boolean): FilterJob {
  return {
    name,
    about: `${from.join('×')} RGBA, ${isOpaque ? 'opaque' : 'random alpha'}; to ${width}×${height}`,
    tolerance: 0.6,
    filter: { kind: 'resize', width, height, isOpaque },
    input: () => photo(from, isOpaque),
    ours: (pool, image) => [pool.shrink(image, { fit: width }).data],
    comparedCells: () => Array.from({ length: COMPARED_CELLS }, (_, at) => randomBits(at, 2) % (4 * width * height)),

    expectedAt(image, cell) {
      const [pixel, channel] = [cell >> 2, cell & 3];
      let [sum, weights] = [0, 0];
      for (const [y, down] of coverOf(Math.floor(pixel / width), height, image.height))
        for (const [x, across] of coverOf(pixel % width, width, image.width)) {
          const at = 4 * (y * image.width + x);
          const weight = down * across * (channel === 3 ? 1 : image.data[at + 3]);
          sum += weight * image.data[at + channel];
          weights += weight;
        }
      return sum / weights;
    },
  };
}

export const thumbnails = [
  thumbnail('Thumbnail', [4000, 3000], [342, 257], true),
  thumbnail('Thumbnail with alpha', [4000, 3000], [342, 257], false),
  thumbnail('Slight shrink', [1920, 1080], [1280, 720], true),
];
