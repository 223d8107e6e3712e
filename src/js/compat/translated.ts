import type { Padding } from '../api/types.js';

/**
 * Options for `maxPool`, `avgPool` or `lpPool` and their gradients. They also hold `countIncludePad` or `p` where the
 * source sets one. The type leaves those out so that it fits every method, as a model's operator is known only at run time.
 */
export interface TranslatedOptions {
  kernel: number[];
  stride: number[];
  dilation: number[];
  padding: Padding;
  ceilMode?: boolean;
}
