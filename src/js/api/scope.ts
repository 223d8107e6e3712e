// `pool.scope`: disposes of the resident tensors that a function makes and does not return.

import { wrongKind } from '../args/errors.js';
import { type Block, blockOf, blockOfView } from '../args/tensor.js';
import type { Kernels } from '../runtime/instance.js';
import type { ResidentBlock } from './resident.js';

/** Also one of another realm. */
const isPlain = (value: object): boolean => Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null;

/** The items of a Map are arrays of a key and a value. */
const isCollection = (value: object): value is Iterable<unknown> =>
  /^\[object (Map|Set)]$/.test(Object.prototype.toString.call(value));

/** A returned `.data`, or a subarray of it, counts as its tensor, or it would show freed memory. */
function blocksIn(result: unknown): Set<Block> {
  const [blocks, found] = [new Set<Block>(), new Set([result])];
  // A set is iterated to its end as it grows, so neither depth nor cycles matter.
  for (const value of found) {
    if (typeof value !== 'object' || value === null) continue;
    const block = blockOf(value) ?? blockOfView.get(value);
    if (block) blocks.add(block);
    else if (isCollection(value)) for (const item of value) found.add(item);
    else if (Array.isArray(value) || isPlain(value))
      for (const item of Object.values(value)) if (typeof item === 'object') found.add(item);
  }
  return blocks;
}

const notSynchronous = () => new TypeError('fn is async or returns a promise, but must not: await outside the scope');

export function runInScope<T>(kernels: Kernels, fn: () => T): T {
  if (typeof fn !== 'function') throw wrongKind('fn', fn, 'a function');
  if (/^Async/.test((fn as { [Symbol.toStringTag]?: string })[Symbol.toStringTag] ?? '')) throw notSynchronous();
  const [outer, made] = [kernels.scope, new Set<ResidentBlock>()];
  let returned: Set<Block> | undefined;
  kernels.scope = made;
  try {
    const result = fn();
    if (typeof (result as PromiseLike<T> | undefined)?.then === 'function') throw notSynchronous();
    returned = blocksIn(result);
    return result;
  } finally {
    kernels.scope = outer;
    for (const block of made)
      if (returned?.has(block)) block.scope = outer?.add(block);
      else block.dispose();
  }
}
