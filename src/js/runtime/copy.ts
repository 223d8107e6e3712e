// Copies to and from wasm memory as fast as the engine can.
//
// `set` copies shared memory a word at a time, which in V8 takes up to twice as long as the processor's own block
// copy. `slice` uses the block copy whenever its source is not shared, and writes into any array that the source's
// species gives it.

import { blockCopy, LEAST_BLOCK_BYTES } from './block-copy.js';

/** Below this, making the objects for `slice` costs more than it saves. */
export const LEAST_SLICED_BYTES = 4096;

let destination: Uint8Array | undefined;

function giveDestination() {
  return destination;
}

/** Made at the first need, so that importing the package does nothing. */
let Source: typeof Uint8Array | undefined;

/** The two have one length, and do not overlap. */
export function copyBytes(to: Uint8Array, from: Uint8Array): void {
  const { length } = to;
  const isToShared = length >= LEAST_BLOCK_BYTES && !(to.buffer instanceof ArrayBuffer);
  const isFromShared = length >= LEAST_BLOCK_BYTES && !(from.buffer instanceof ArrayBuffer);
  if ((isToShared || isFromShared) && blockCopy(to, from)) return;
  if (!isToShared || length < LEAST_SLICED_BYTES) {
    to.set(from);
    return;
  }
  Source ??= Object.defineProperty(class extends Uint8Array {}, Symbol.species, { value: giveDestination }) as never;
  destination = to;
  new Source(from.buffer as ArrayBuffer, from.byteOffset, length).slice();
  // It would keep the memory of a disposed pool alive.
  destination = undefined;
}

/** Fills `to` with the bytes of `from` that start at `offset`. */
export const copyInto = (to: Uint8Array, from: ArrayBufferLike, offset: number): void =>
  copyBytes(to, new Uint8Array(from, offset, to.length));
