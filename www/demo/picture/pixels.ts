// Moves pixels between bitmaps and images that the library takes.

import type { Point } from '../shared/dom';
import { clamp } from '../shared/numbers';
import { colourOf } from './colour-scale';

/** Like an ImageData, with as many channels as its length says. */
export interface Pixels<Data = Uint8ClampedArray | Float32Array> {
  data: Data;
  width: number;
  height: number;
}

export type Rgba = Pixels<Uint8ClampedArray>;

const [STRIP_COLUMNS, STRIP_ROWS] = [2048, 256];

/** Reads and closes a bitmap. It goes by strips, since phones refuse a very large canvas. */
export function readPixels(bitmap: ImageBitmap): Rgba {
  const { width, height } = bitmap;
  const data = new Uint8ClampedArray(width * height * 4);
  const strip = new OffscreenCanvas(STRIP_COLUMNS, STRIP_ROWS).getContext('2d', { willReadFrequently: true });
  if (!strip) throw new Error('out of memory for a canvas');
  for (let top = 0; top < height; top += STRIP_ROWS)
    for (let left = 0; left < width; left += STRIP_COLUMNS) {
      const [columns, rows] = [Math.min(STRIP_COLUMNS, width - left), Math.min(STRIP_ROWS, height - top)];
      strip.clearRect(0, 0, columns, rows);
      strip.drawImage(bitmap, -left, -top);
      const part = strip.getImageData(0, 0, columns, rows).data;
      for (let row = 0; row < rows; row++)
        data.set(part.subarray(4 * row * columns, 4 * (row + 1) * columns), 4 * ((top + row) * width + left));
    }
  bitmap.close();
  return { data, width, height };
}

const brightnessAt = (rgba: Pixels['data'], at: number) =>
  (0.299 * rgba[at] + 0.587 * rgba[at + 1] + 0.114 * rgba[at + 2]) / 255;

/** Lays a picture with transparent parts on whichever of white and black shows it better, and says which. */
export function flatten({ data }: Rgba) {
  let [light, ink] = [0, 0];
  for (let at = 0; at < data.length; at += 4) {
    light += brightnessAt(data, at) * data[at + 3];
    ink += data[at + 3];
  }
  if (ink === (255 * data.length) / 4) return undefined;
  const backdrop = light > 0.6 * ink ? 0 : 255;
  for (let at = 0; at < data.length; at += 4) {
    const cover = data[at + 3] / 255;
    for (let each = at; each < at + 3; each++) data[each] = data[each] * cover + backdrop * (1 - cover);
    data[at + 3] = 255;
  }
  return backdrop ? 'white' : 'black';
}

/** One channel, from 0 to 1. */
export function brightnessOf({ data: rgba, width, height }: Rgba): Pixels<Float32Array> {
  const data = new Float32Array(height * width);
  for (let at = 0; at < data.length; at++) data[at] = brightnessAt(rgba, 4 * at);
  return { data, width, height };
}

/** A part of a picture. Its centre and size are fractions, so that one region fits pictures of any resolution. */
export interface Region extends Point {
  width: number;
  height: number;
}

export function crop({ data, width, height }: Pixels, region: Region): Pixels {
  const channels = data.length / (width * height);
  const span = (centre: number, share: number, size: number) => {
    const length = clamp(Math.round(share * size), 1, size);
    return [clamp(Math.round(centre * size - length / 2), 0, size - length), length];
  };
  const [left, columns] = span(region.x, region.width, width);
  const [top, rows] = span(region.y, region.height, height);
  const part = new Float32Array(rows * columns * channels);
  for (let row = 0; row < rows; row++) {
    const start = ((top + row) * width + left) * channels;
    part.set(data.subarray(start, start + columns * channels), row * columns * channels);
  }
  return { data: part, width: columns, height: rows };
}

/** RGBA values as they are, but opaque: pooling lowers alpha where padding counts, and the page would shine through. */
export function toImage({ data, width, height }: Pixels, dimming = 1) {
  const image = new ImageData(width, height);
  image.data.set(dimming === 1 ? data : data.map((level) => level / dimming));
  for (let alpha = 3; alpha < data.length; alpha += 4) image.data[alpha] = 255;
  return image;
}

/** One channel on the colour scale, from 0 to its greatest value. The root keeps small values visible. */
export function toHeatMap({ data, width, height }: Pixels) {
  const image = new ImageData(width, height);
  let greatest = Number.MIN_VALUE;
  for (const value of data) greatest = Math.max(greatest, value);
  for (let at = 0; at < data.length; at++) image.data.set(colourOf(Math.sqrt(data[at] / greatest)), 4 * at);
  return image;
}
