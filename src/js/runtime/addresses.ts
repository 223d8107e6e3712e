// Where the package's files are, unless the caller says.
import { resolveUrl } from './platform.js';

export type File = 'singleWasm' | 'threadsWasm' | 'worker';

/**
 * Bundlers recognise exactly this form, and copy the files. It throws in a bundle that has lost its own address.
 * The worker of an `AsyncPooling` replaces these with the page's, since only the page's script is bundled.
 */
export const BESIDE_SCRIPT: Record<File, () => URL> = {
  singleWasm: () => new URL('./single.wasm', import.meta.url),
  threadsWasm: () => new URL('./threads.wasm', import.meta.url),
  worker: () => new URL('./worker.js', import.meta.url),
};

/**
 * Before version 8, Vite's dev server moves this script to its cache, and leaves the other files behind.
 * In Next.js, the `href` is relative.
 */
export const asServed = ({ href }: URL): URL => resolveUrl(href.replace('/.vite/deps/', '/wasm-pooling/dist/'));
