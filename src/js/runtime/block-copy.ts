// V8's `set` copies to and from shared memory a word at a time, or a byte at a time if the two ends are not aligned alike.
// Node's `Buffer.prototype.fill` uses the processor's block copy, which is 2 to 15 times as fast.
import { nodeModule } from './platform.js';

/** Below this, the call into Node costs more than it saves. */
export const LEAST_BLOCK_BYTES = 1024;

type Fill = (this: Uint8Array, from: Uint8Array) => unknown;
/** Looked up at the first need, so that importing the package does nothing. Deno's is a loop in JavaScript. */
let fill: Fill | false | undefined;

/** Copies between arrays of one length that do not overlap, and says whether this platform could. */
export function blockCopy(to: Uint8Array, from: Uint8Array): boolean {
  fill ??= (!('Deno' in globalThis) && nodeModule('node:buffer')?.Buffer.prototype.fill) || false;
  if (fill) fill.call(to, from);
  return fill !== false;
}
