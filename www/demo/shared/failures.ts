// Puts failures into words for a visitor. The library's own advice is for developers.
import { Pooling } from 'wasm-pooling';

/** Each engine has its own wording, and Firefox throws a bare string. */
const LACK_OF_MEMORY = /out.of.memory|allocat\w+ (failed|memory)|memory was refused|invalid .*array .*length/i;

export function explain(failure: unknown, remedyForMemory: string, otherwise?: string) {
  const message = failure instanceof Error ? failure.message : String(failure);
  return LACK_OF_MEMORY.test(message) ? `This browser ran out of memory. ${remedyForMemory}` : (otherwise ?? message);
}

export const startPool = (threads: number) =>
  Pooling.create({ threads }).catch((failure) => {
    const remedy = /SIMD/.test(failure.message) ? 'Use a newer browser.' : 'Check the connection, and reload the page.';
    throw new Error(
      explain(failure, 'Close other tabs.', `The library did not download or could not start. ${remedy}`),
    );
  });
