// The options that say which cells are missing: `ignore` and `mask`.

import type { TypedArray } from '../api/types.js';
import { plainCells } from './cells.js';
import { ALL_TYPES, isFloat, MASK_TYPES } from './dtype.js';
import { type Fields, show, wrongKind, wrongValue } from './errors.js';
import { roundToHalf } from './half.js';
import { hasBatch, hasChannelsFirst, hasChannelsLast } from './layout.js';
import { isCsr, type Operand, readInFrame } from './operand.js';
import { type Frame, readFrame, sameShape, UNNAMED } from './shape.js';
import { dataOf, readTensorObject } from './tensor.js';

export interface Missing {
  /** As a cell of x holds it. */
  readonly ignore: number | undefined;
  readonly mask: Operand | undefined;
}

/** What must be known of a tensor to say which of its cells are missing. */
export type Masked = Frame & Pick<Operand, 'type' | 'isHalf'>;

export const readMissing = ({ ignore, mask }: Fields, x: Masked): Missing => ({
  ignore: readIgnore(ignore, x),
  mask: readMask(mask, x),
});

function readIgnore(value: unknown, { type, isHalf }: Masked): number | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value !== 'number') throw wrongKind('ignore', value, 'a number');
  if (isHalf) return roundToHalf(value);
  const [held] = new type.Class([value]);
  if (isFloat(type) || held === value) return held;
  throw wrongValue('ignore', value, `a value that ${type.dtype} can hold, or be left out`);
}

/** Weights, or 0 and -10000 to add to scores, would be misread as present and missing. */
function checkWholeNumbers(cells: TypedArray): void {
  for (let i = 0; i < cells.length; i++)
    if (!(cells[i] >= 0 && Number.isInteger(cells[i])))
      throw wrongValue(
        `cell ${i} of mask`,
        cells[i],
        'a whole number from 0 up. A mask holds no weights and is not added: 0 means missing, and any other present',
      );
}

const MASK = { types: /* @__PURE__ */ ALL_TYPES.concat(MASK_TYPES), isMask: true };

const withoutOnes = (shape: readonly unknown[]) => shape.filter((size) => size !== 1) as number[];

/** The mask of `x`. Its own layout is passed over. */
function readMask(given: unknown, x: Frame): Operand | undefined {
  if (given === undefined) return undefined;
  const tensor = readTensorObject('mask', given);
  const data = dataOf('mask', tensor);
  if (isCsr(tensor)) throw new TypeError('mask is a CSR tensor, but must be dense');
  const shape = tensor.shape ?? tensor.dims ?? readFrame('mask', tensor, undefined, UNNAMED).shape;
  const channelAxis = hasChannelsFirst(x.layout)
    ? +hasBatch(x.layout)
    : hasChannelsLast(x.layout) && x.shape.length - 1;
  const expected = x.shape.filter((_, axis) => axis !== channelAxis);
  if (!Array.isArray(shape) || !sameShape(withoutOnes(shape), withoutOnes(expected)))
    throw wrongValue(
      'mask.shape',
      shape,
      `${show(expected)}, that of x less its channels in ${x.layout}. Nothing is broadcast. If x has other axes, give its layout, such as 'NWC' for [batch, tokens, hidden]`,
    );

  const mask = readInFrame('mask', tensor, data, { shape: shape.slice(), layout: 'NCHW' }, MASK);
  if (isFloat(mask.type)) checkWholeNumbers(plainCells(mask));
  return mask;
}
