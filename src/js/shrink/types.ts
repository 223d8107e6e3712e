// The public types that `pool.shrink` and `wasm-pooling/shrink` share.

/** How to shrink. Give `fit` or `outputSize`. */
export interface ShrinkImageOptions {
  /** The most cells of every axis, or of each, height first. Proportions are kept, and nothing is enlarged. */
  fit?: number | readonly number[] | undefined;
  /** The size of every axis, or of each, height first. None may be larger than it is in the input. */
  outputSize?: number | readonly number[] | undefined;
  /** Average the light that bytes of sRGB stand for, which keeps fine bright detail as bright as it looks. */
  linear?: boolean | undefined;
  /** Weight colours by the last of two or four channels. The default for an RGBA image that is not premultiplied. */
  alpha?: boolean | undefined;
}

/** The platform's `ImageData` of bytes, in a program that has the types of the DOM. */
type PlatformImageData = typeof globalThis extends { ImageData: { prototype: infer T } } ? T : never;

/** What the fresh result of shrinking `X` is besides, if `X` is an `ImageData`. */
export type LikeSource<X> = [X] extends [PlatformImageData] ? PlatformImageData : unknown;
