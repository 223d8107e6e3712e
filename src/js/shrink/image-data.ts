// An `ImageData` gives an `ImageData`, which is all that a canvas takes.

import type { Fields } from '../args/errors.js';

/** A fresh plain result as an `ImageData` in the colour space of `source`, if that is one of bytes; or else as it is. */
export function likeSource(source: unknown, result: Fields): unknown {
  // The tag is also that of one from another realm.
  const isImageData = (source as Record<symbol, unknown>)[Symbol.toStringTag] === 'ImageData';
  const { data, width, height, ...more } = result as unknown as ImageData;
  if (!isImageData || !(data instanceof Uint8ClampedArray) || !width || typeof ImageData !== 'function') return result;
  return Object.assign(new ImageData(data, width, height, { colorSpace: (source as ImageData).colorSpace }), more);
}
