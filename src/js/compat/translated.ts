import type { Padding } from '../types.js';

/** Options for `maxPool`, `avgPool` or `lpPool` and their gradients. An operation's own option is there only if it was set. */
export interface TranslatedOptions {
  kernel: number[];
  stride: number[];
  dilation: number[];
  padding: Padding;
  ceilMode?: boolean;
  countIncludePad?: boolean;
  p?: number;
}
