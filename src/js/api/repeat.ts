// A call on resident tensors that equals the one before it needs no checks and no set-up: the engine still holds both.
// They would be a fifth of a tiny call.

import type { Kind } from '#glue/enums';
import type { Fields } from '../args/errors.js';
import { blockOf } from '../args/tensor.js';
import type { Kernels } from '../runtime/instance.js';

/** An address stands for one tensor until that is freed, which enters wasm. */
function addressOf(kernels: Kernels, tensor: unknown): number | undefined {
  const block = blockOf(tensor);
  return block?.kernels === kernels && !block.disposed ? block.address : undefined;
}

/** All that decides a forward call from a resident tensor into another, without a mask or edges; or undefined for any other. */
export function signatureOf(
  kernels: Kernels,
  kind: Kind,
  isGlobal: boolean,
  x: unknown,
  options: Fields,
): unknown[] | undefined {
  const to = addressOf(kernels, options.out);
  if (to === undefined || options.mask !== undefined || options.edges !== undefined) return undefined;
  const { kernel, stride, dilation, padding, ceilMode, outputSize, bins, layout, sparse, resident } = options;
  const { relu, countIncludePad, divisor, keepType, p, ignore, alpha } = options;
  const from = addressOf(kernels, x);
  // biome-ignore format: one line for each group of options
  return from === undefined ? undefined : [
    kind, isGlobal, from, to,
    kernel, stride, dilation, padding, ceilMode, outputSize, bins, layout, sparse, resident,
    relu, countIncludePad, divisor, keepType, p, ignore, alpha,
  ];
}
