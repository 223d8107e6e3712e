// `wasm-pooling/shrink`: `pool.shrink` for images of bytes, in one small file.

import { readColours } from './args/alpha.js';
import { newArray } from './args/dtype.js';
import { readShrunkSize } from './args/fit.js';
import { imageFields } from './args/image.js';
import { readOptions } from './args/options.js';
import { likeSource } from './shrink/image-data.js';
import { isLoaded, load, run } from './shrink/kernel.js';
import { readSource } from './shrink/source.js';
import type { LikeSource, ShrinkImageOptions } from './shrink/types.js';

export type { ShrinkImageOptions };

/** Interleaved pixels of one to four channels. */
interface Pixels<D = Uint8Array | Uint8ClampedArray> {
  readonly data: D;
  readonly width: number;
  readonly height: number;
}

/** An `ImageData` or anything like it, or what sharp gives with `resolveWithObject`. */
export type ByteImage = Pixels | { readonly data: Uint8Array; readonly info: Omit<Pixels, 'data'> };

export type ShrunkImage<X extends ByteImage = ByteImage> = LikeSource<X> &
  Pixels<X['data'] extends Uint8ClampedArray ? Uint8ClampedArray<ArrayBuffer> : Uint8Array<ArrayBuffer>> & {
    shape: number[];
    layout: 'NHWC';
  };

/** A smaller copy of an image, in which each pixel counts by the share of it that a result covers, and by its alpha. */
export async function shrink<X extends ByteImage>(image: X, options: ShrinkImageOptions): Promise<ShrunkImage<X>> {
  const fields = readOptions('shrink', options, ['fit', 'outputSize', 'linear', 'alpha']);
  const x = readSource(image);
  const [, height, width, channels] = x.shape;
  const [size, colours] = [readShrunkSize(fields, [height, width]), readColours(fields, x)];
  // Another call may drop the kernel while this one waits.
  while (!isLoaded()) {
    const loading = load();
    if (loading) await loading;
  }
  if (x.bytes.length === 0) throw new TypeError('a buffer was detached while the arguments were read');

  const [[offset, pitch], row, shrunkRow] = [x.rows, width * channels, size[1] * channels];
  const [data, shape] = [newArray(x.type, size[0] * shrunkRow), [1, ...size, channels]];
  run(
    {
      read(firstRow, to) {
        const step = pitch === row ? to.length : row;
        for (let done = 0, from = offset + firstRow * pitch; done < to.length; done += step, from += pitch)
          to.set(x.bytes.subarray(from, from + step), done);
      },
      write: (firstRow, from) => data.set(from, firstRow * shrunkRow),
    },
    [height, width, channels, ...size, ...colours],
  );
  return likeSource(image, { data, shape, layout: x.layout, ...imageFields(x.image, shape) }) as ShrunkImage<X>;
}
