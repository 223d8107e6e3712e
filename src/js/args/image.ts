// Images: tensors with a `width` and a `height`, and what they say of their last channel.

import { type Fields, isInteger, readFlag, readInteger, wrongValue } from './errors.js';
import type { Frame } from './layout.js';

/** What an image says of itself. Its crops, its resident copies and the results of pooling it say the same. */
export interface Image {
  /** Whether the last of two or four channels is alpha, as it is unless the image says otherwise. */
  readonly hasAlpha: boolean;
  /** Whether the colours have been multiplied by alpha already. */
  readonly premultiplied: boolean;
}

/** The shape of an image that states none. */
export function imageShape(name: string, tensor: Fields): number[] {
  const { width, height, channels, data, indptr } = tensor;
  const [rows, columns] = [readInteger(`${name}.height`, height, 1), readInteger(`${name}.width`, width, 1)];
  // The data of a view may have any length, so only `channels` can tell.
  const isView = tensor.stride || tensor.strides || tensor.offset;
  const stated = channels === undefined && !isView ? undefined : readInteger(`${name}.channels`, channels, 1);
  const isWhole = !isView && indptr === undefined && typeof data === 'object';
  const length = isWhole ? (data as unknown[] | null)?.length : undefined;
  const found = length === undefined ? (stated ?? 4) : length / (rows * columns);
  if (stated && found !== stated)
    throw wrongValue(
      `${name}.data.length`,
      length,
      `${rows * columns * stated}, as ${name}.channels is ${stated}. Cells wider than a byte need their own typed array`,
    );
  if (!isInteger(found, 1) || found > 4)
    throw wrongValue(`${name}.data.length`, length, `1 to 4 channels of ${columns} × ${rows} pixels`);
  return [1, rows, columns, found];
}

/** Undefined unless the tensor is an image. */
export function readImage(name: string, tensor: Fields, { shape, layout }: Frame): Image | undefined {
  if (layout !== 'NHWC' || shape.length !== 4 || shape[0] !== 1) return undefined;
  if (tensor.height !== shape[1] || tensor.width !== shape[2]) return undefined;
  return {
    hasAlpha: readFlag(`${name}.hasAlpha`, tensor.hasAlpha ?? true),
    premultiplied: readFlag(`${name}.premultiplied`, tensor.premultiplied ?? false),
  };
}

/** The fields from which `readImage` reads `image` again. */
export const imageFields = (image: Image | undefined, shape: readonly number[]) =>
  image && {
    width: shape[2],
    height: shape[1],
    ...(!image.hasAlpha && { hasAlpha: false }),
    ...(image.premultiplied && { premultiplied: true }),
  };
