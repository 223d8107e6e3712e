// Copies into wasm memory as fast as the engine can.
//
// `set` writes shared memory a word at a time, which in V8 takes up to twice as long as the processor's own block
// copy. `slice` uses the block copy whenever its source is not shared, and writes into any array that the source's
// species gives it.

/** Below this, making the objects for `slice` costs more than it saves. */
const LEAST_SLICED_BYTES = 4096;

let destination: Uint8Array | undefined;

function giveDestination() {
  return destination;
}

/** Made at the first need, so that importing the package does nothing. */
let Source: typeof Uint8Array | undefined;

export function copyInto(to: Uint8Array, from: ArrayBufferLike, offset: number): void {
  if (to.length < LEAST_SLICED_BYTES || to.buffer instanceof ArrayBuffer) {
    to.set(new Uint8Array(from, offset, to.length));
    return;
  }
  Source ??= Object.defineProperty(class extends Uint8Array {}, Symbol.species, { value: giveDestination }) as never;
  destination = to;
  new Source(from, offset, to.length).slice();
  // It would keep the memory of a disposed pool alive.
  destination = undefined;
}
