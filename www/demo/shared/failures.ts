// Puts a failure of the heavy work into words for a visitor.

/** Each engine has its own wording, and Firefox throws a bare string. */
const LACK_OF_MEMORY = /out of memory|out_of_memory|allocation failed|memory was refused|invalid .*array .*length/i;

export function explain(failure: unknown, remedyForMemory: string) {
  const message = failure instanceof Error ? failure.message : String(failure);
  return LACK_OF_MEMORY.test(message) ? `This browser ran out of memory. ${remedyForMemory}` : message;
}
