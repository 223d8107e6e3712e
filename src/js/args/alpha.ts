// What the channels of a pixel mean to an average: the options `alpha` and `linear`.

import { type Fields, readFlag, show } from './errors.js';
import type { Operand } from './operand.js';
import { innerOf } from './shape.js';

type Pixels = Pick<Operand, 'shape' | 'layout' | 'type' | 'image'>;

/** Whether the last channel is alpha without the call saying so. */
const hasAlpha = (x: Pixels): boolean => x.image?.hasAlpha === true && x.shape[3] % 2 === 0 && x.type.dtype === 'uint8';

/** Whether the last channel weights the others. */
export function readAlpha({ alpha, divisor, ignore }: Fields, x: Pixels): boolean {
  const clash = divisor !== undefined ? 'divisor' : ignore !== undefined && ignore !== null && 'ignore';
  if (alpha === undefined) return hasAlpha(x) && x.shape[3] === 4 && !x.image?.premultiplied && !clash;
  if (!readFlag('alpha', alpha)) return false;
  if (clash) throw new TypeError(`alpha: true weights the colours, so ${clash} must not be given with it`);
  if (x.type.dtype !== 'uint8' && x.type.dtype !== 'uint16')
    throw new TypeError(`x is ${x.type.dtype}, but alpha: true needs uint8 or uint16`);
  if (innerOf(x) !== 2 && innerOf(x) !== 4)
    throw new RangeError(
      `x has the shape ${show(x.shape)} in ${x.layout}, but alpha: true needs 2 or 4 channels, which lie last`,
    );
  return true;
}

/** As the kernels of `shrink` take them: whether the last channel is alpha, whether it weights, and `linear`. */
export function readColours(options: Fields, x: Pixels): [boolean, boolean, boolean] {
  const [isWeighted, isLinear] = [readAlpha(options, x), readFlag('linear', options.linear)];
  if (isLinear && x.type.dtype !== 'uint8')
    throw new TypeError(`x is ${x.type.dtype}, but linear: true needs the unsigned bytes of sRGB`);
  return [isWeighted || hasAlpha(x), isWeighted, isLinear];
}
