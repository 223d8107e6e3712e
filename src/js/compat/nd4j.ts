// The integer arguments of libnd4j's 2-D pooling operations.

import type { Layout } from '../api/types.js';
import { wrongKind, wrongValue } from '../args/errors.js';
import { flag, type Integer, integer, list } from './integers.js';
import type { TranslatedOptions } from './translated.js';

export type Nd4jOp = 'maxpool2d' | 'avgpool2d' | 'pnormpool2d';

const OPS: readonly unknown[] = ['maxpool2d', 'avgpool2d', 'pnormpool2d'];

/**
 * The options and layout that give the results of a libnd4j pooling operation.
 *
 * @param integerArguments Height first: kernel (0, 1), stride (2, 3), padding (4, 5), dilation (6, 7), SAME mode (8),
 * an extra (9: unused for max, 1 to count padding for average, p for pnorm) and layout (10: 1 is NHWC).
 */
export function fromNd4j(
  op: Nd4jOp,
  integerArguments: ArrayLike<Integer>,
): { options: TranslatedOptions; layout: Layout } {
  if (!OPS.includes(op))
    throw (typeof op === 'string' ? wrongValue : wrongKind)('op', op, "'maxpool2d', 'avgpool2d' or 'pnormpool2d'");
  const args = list('integerArguments', integerArguments, op === 'maxpool2d' ? 9 : 10, 11);
  const name = (index: number, meaning: string) => `integerArguments[${index}] (${meaning})`;
  const pair = (first: number, meaning: string, least: number) =>
    [first, first + 1].map((index) => integer(name(index, meaning), args[index], least));
  const isSet = (index: number, meaning: string) => index < args.length && flag(name(index, meaning), args[index]);
  return {
    options: {
      kernel: pair(0, 'kernel', 1),
      stride: pair(2, 'stride', 1),
      // In SAME mode libnd4j, too, replaces the padding that it is given.
      padding: isSet(8, 'SAME mode') ? 'same' : pair(4, 'padding', 0),
      dilation: pair(6, 'dilation', 1),
      ...(op === 'avgpool2d' && { countIncludePad: isSet(9, 'count padding') }),
      ...(op === 'pnormpool2d' && { p: integer(name(9, 'p'), args[9], 1) }),
    },
    layout: isSet(10, 'layout') ? 'NHWC' : 'NCHW',
  };
}
