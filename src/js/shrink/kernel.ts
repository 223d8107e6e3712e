// Runs src/area/standalone.rs, which reads an image and writes its result a few rows at a time.

import base64 from '#glue/shrink';

interface Exports {
  readonly memory: WebAssembly.Memory;
  shrink(...numbers: (number | boolean)[]): number;
}

/** Where the rows of a call come from and go to. */
export interface Rows {
  read(firstRow: number, to: Uint8Array): void;
  write(firstRow: number, from: Uint8Array): void;
}

/** An instance's memory never shrinks, so one that has grown past this is not kept. */
const MOST_KEPT_BYTES = 16 << 20;

let compiled: WebAssembly.Module | undefined;
let kept: Exports | undefined;
let current: Rows | undefined;

const bytesAt = (address: number, length: number) =>
  new Uint8Array((kept as Exports).memory.buffer, address >>> 0, length);

const IMPORTS = {
  host: {
    read: (row: number, address: number, length: number) => current?.read(row, bytesAt(address, length)),
    write: (row: number, address: number, length: number) => current?.write(row, bytesAt(address, length)),
  },
};

const binary = () => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

async function loadLater(): Promise<void> {
  try {
    kept = (await WebAssembly.instantiate(binary(), IMPORTS)).instance.exports as unknown as Exports;
  } catch (cause) {
    throw new Error("shrink needs WebAssembly with SIMD, and 'wasm-unsafe-eval' under a CSP", { cause });
  }
}

/**
 * Makes the kernel ready. It does so at once where it may, so that an image is read before its owner can change it.
 * Chrome before 115 allows that only in workers, and there the result is a promise.
 */
export function load(): Promise<void> | undefined {
  try {
    compiled ??= new WebAssembly.Module(binary());
    kept ??= new WebAssembly.Instance(compiled, IMPORTS).exports as unknown as Exports;
  } catch {
    return loadLater();
  }
}

export const isLoaded = (): boolean => kept !== undefined;

/** `numbers` are the arguments of `shrink` in standalone.rs. The kernel must be loaded. */
export function run(rows: Rows, numbers: (number | boolean)[]): void {
  const exports = kept as Exports;
  let isSound = false;
  current = rows;
  try {
    if (!exports.shrink(...numbers)) throw new RangeError('out of memory for the rows of so wide an image');
    isSound = true;
  } finally {
    current = undefined;
    if (!isSound || exports.memory.buffer.byteLength > MOST_KEPT_BYTES) kept = undefined;
  }
}
