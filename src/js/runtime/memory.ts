// Makes a pool's wasm memory, of a kind whose views stay valid when it grows.
//
// Shared memory is of that kind, and so is unshared memory with a resizable buffer. One thread takes the second where
// the engine has it, because V8 copies out of shared memory several times more slowly.
import { reasonOf } from '../args/errors.js';
import { tagOf } from './platform.js';

export const PAGE_BYTES = 65536;
/** Holds the stack and the data of either build. */
const INITIAL_PAGES = 8;

/** A memory, and the bytes that it may grow to. */
export type CappedMemory = [memory: WebAssembly.Memory, maxBytes: number];
type Resizable = WebAssembly.Memory & { toResizableBuffer?(): ArrayBuffer };

export const isShared = (memory: WebAssembly.Memory) => tagOf(memory.buffer) === 'SharedArrayBuffer';

/** Some engines, as on iOS, refuse a large maximum, so this halves it until one is granted. */
export function createMemory(pages: number, shared: boolean): CappedMemory {
  try {
    return [new WebAssembly.Memory({ initial: INITIAL_PAGES, maximum: pages, shared }), pages * PAGE_BYTES];
  } catch (cause) {
    if (pages >= 2048) return createMemory(pages >> 1, shared);
    throw new RangeError(
      `${shared ? 'Shared' : 'Wasm'} memory was refused: ${reasonOf(cause)}. Dispose of other pools, or lower maxMemoryBytes`,
    );
  }
}

/** The memory of one thread. A build that is already compiled cannot be changed, and asks for shared memory. */
export function createSingleMemory(pages: number, isCompiled: boolean): CappedMemory {
  if (isCompiled) return createMemory(pages, true);
  if ('toResizableBuffer' in WebAssembly.Memory.prototype) return createMemory(pages, false);
  try {
    return createMemory(pages, true);
  } catch {
    // An engine with neither kind empties the views when memory grows.
    return createMemory(pages, false);
  }
}

/**
 * Call it before users get a view. It empties earlier views once, as growth does. Loops over a resizable buffer are
 * slower, so a pool that has only seen plain arrays goes without.
 */
export function keepViewsValid(memory: Resizable): void {
  if (!isShared(memory)) memory.toResizableBuffer?.();
}

/** In a .wasm file: the name "memory", that it is an imported memory, and the flags for "shared, with a maximum". */
const SHARED_IMPORT = [6, 109, 101, 109, 111, 114, 121, 2, 3];
const UNSHARED_FLAGS = 1;

/** A copy of a build that imports unshared memory. Other bytes stay as they are, for the engine to refuse. */
export function withUnsharedImport(build: BufferSource): BufferSource {
  const bytes = new Uint8Array(
    ArrayBuffer.isView(build)
      ? new Uint8Array(build.buffer, build.byteOffset, build.byteLength)
      : new Uint8Array(build),
  );
  const at = bytes.findIndex((_, start) => SHARED_IMPORT.every((byte, i) => bytes[start + i] === byte));
  if (at >= 0) bytes[at + SHARED_IMPORT.length - 1] = UNSHARED_FLAGS;
  return bytes;
}
