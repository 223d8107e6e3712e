// Moves pixels between bitmaps and images that the library takes.

import { colourOf } from './colour-scale';

/** Like an ImageData, with as many channels as its length says. */
export interface Pixels<Data = Uint8ClampedArray | Float32Array | Float64Array> {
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

/** A copy in which one pixel in twelve is black or white, as a failing sensor would leave it. Alpha stays. */
export function speckled(picture: Rgba): Rgba {
  const data = picture.data.slice();
  for (let at = 0, seed = 7; at < data.length; at += 4) {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    if (seed < 2 ** 32 / 12) data.fill(seed & 0x10000 ? 255 : 0, at, at + 3);
  }
  return { ...picture, data };
}

/** One channel, from 0 to 1. */
export function brightnessOf({ data: rgba, width, height }: Rgba): Pixels<Float32Array> {
  const data = new Float32Array(height * width);
  for (let at = 0; at < data.length; at++)
    data[at] = (0.299 * rgba[4 * at] + 0.587 * rgba[4 * at + 1] + 0.114 * rgba[4 * at + 2]) / 255;
  return { data, width, height };
}

export const toImage = ({ data, width, height }: Pixels, dimming = 1) =>
  new ImageData(new Uint8ClampedArray(dimming === 1 ? data : data.map((level) => level / dimming)), width, height);

/** One channel on the colour scale, from 0 to its greatest value. The root keeps small values visible. */
export function toHeatMap({ data, width, height }: Pixels) {
  const image = new ImageData(width, height);
  let greatest = Number.MIN_VALUE;
  for (const value of data) greatest = Math.max(greatest, value);
  for (let at = 0; at < data.length; at++) image.data.set(colourOf(Math.sqrt(data[at] / greatest)), 4 * at);
  return image;
}
