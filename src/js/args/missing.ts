// The options that say which cells are missing: `ignore` and `mask`.

import type { TypedArray } from '../api/types.js';
import { ALL_TYPES, isFloat, MASK_TYPES, newArray, UINT8 } from './dtype.js';
import { type Fields, show, typedArrayName, wrongKind, wrongValue } from './errors.js';
import { roundToHalf } from './half.js';
import { hasBatch, hasChannelsFirst, hasChannelsLast } from './layout.js';
import { type Operand, readOperand } from './operand.js';
import { denseCells, type Frame, readFrame, sameShape } from './shape.js';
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

function toFlags(values: ArrayLike<unknown>): TypedArray {
  const flags = newArray(UINT8, values.length);
  for (let i = 0; i < flags.length; i++) {
    const value = values[i];
    if (typeof value !== 'number' && typeof value !== 'boolean' && typeof value !== 'bigint')
      throw wrongKind(`mask.data[${i}]`, value, 'a number or a boolean');
    flags[i] = +(Number(value) !== 0);
  }
  return flags;
}

const MASK = { types: /* @__PURE__ */ ALL_TYPES.concat(MASK_TYPES), mayBeMatrix: true };

const withoutOnes = (shape: readonly unknown[]) => shape.filter((size) => size !== 1) as number[];

/** The mask of `x`, as one line of cells. Its own layout is passed over. */
function readMask(given: unknown, x: Frame): Operand | undefined {
  if (given === undefined) return undefined;
  const tensor = readTensorObject('mask', given);
  if (tensor.indptr !== undefined) throw new TypeError('mask is a CSR tensor, but must be dense');
  const shape = tensor.shape ?? tensor.dims ?? readFrame('mask', tensor).shape;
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

  let data = dataOf('mask', tensor);
  if (Array.isArray(data) || typedArrayName(data) === 'Float16Array') data = toFlags(data as unknown[]);
  // A matrix has the fewest rules: either side may be 0.
  return readOperand('mask', { data, shape: [1, denseCells('mask', expected)] }, MASK);
}
