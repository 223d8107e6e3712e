// Moves pixels between bitmaps and NHWC tensors.
import type { DenseTensor } from 'wasm-pooling';
import { colourOf } from './colour-scale';
import type { Point } from './dom';
import { clamp } from './numbers';

export type Pixels = DenseTensor<Uint8Array | Float32Array>;

const STRIP_ROWS = 256;

/** Reads and closes a bitmap. Transparency becomes black. It goes by strips, since phones refuse a very large canvas. */
export function readPixels(bitmap: ImageBitmap): DenseTensor<Uint8Array> {
  const { width, height } = bitmap;
  const data = new Uint8Array(width * height * 4);
  const strip = new OffscreenCanvas(width, STRIP_ROWS).getContext('2d', { willReadFrequently: true });
  if (!strip) throw new Error('The picture is too wide for this browser.');
  for (let top = 0; top < height; top += STRIP_ROWS) {
    strip.fillRect(0, 0, width, STRIP_ROWS);
    strip.drawImage(bitmap, 0, -top);
    data.set(strip.getImageData(0, 0, width, Math.min(STRIP_ROWS, height - top)).data, top * width * 4);
  }
  bitmap.close();
  return { data, shape: [1, height, width, 4], layout: 'NHWC' };
}

/** One channel, from 0 to 1. */
export function brightnessOf({ data: rgba, shape: [, height, width] }: Pixels): DenseTensor<Float32Array> {
  const data = new Float32Array(height * width);
  for (let at = 0; at < data.length; at++)
    data[at] = (0.299 * rgba[4 * at] + 0.587 * rgba[4 * at + 1] + 0.114 * rgba[4 * at + 2]) / 255;
  return { data, shape: [1, height, width, 1], layout: 'NHWC' };
}

/** A part of a picture. Its centre and size are fractions, so that one region fits pictures of any resolution. */
export interface Region extends Point {
  width: number;
  height: number;
}

export function crop({ data, shape: [, height, width, channels] }: Pixels, region: Region): Pixels {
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
  return { data: part, shape: [1, rows, columns, channels], layout: 'NHWC' };
}

/** RGBA values as an opaque image, in which `white` is the brightest value. */
export function toImage({ data, shape: [, height, width] }: Pixels, white = 255) {
  const image = new ImageData(width, height);
  for (let at = 0; at < data.length; at++) image.data[at] = at % 4 === 3 ? 255 : (data[at] * 255) / white;
  return image;
}

/** One channel on the colour scale, from 0 to its greatest value. The root keeps small values visible. */
export function toHeatMap({ data, shape: [, height, width] }: Pixels) {
  const image = new ImageData(width, height);
  let greatest = Number.MIN_VALUE;
  for (const value of data) greatest = Math.max(greatest, value);
  for (let at = 0; at < data.length; at++) image.data.set(colourOf(Math.sqrt(data[at] / greatest)), 4 * at);
  return image;
}
