// Which options each method takes, and what to say about any other.
import { Kind } from '#glue/enums';
import { type CellType, isFloat } from './dtype.js';
import { type Fields, readFlag, readObject, show, wrongKind, wrongValue } from './errors.js';
import { type Masked, type Missing, readMissing } from './missing.js';

export const WINDOW_OPTIONS = ['kernel', 'stride', 'dilation', 'padding', 'ceilMode', 'outputSize', 'bins', 'edges'];
/** Every method that returns a tensor takes these. */
export const RESULT_OPTIONS = ['layout', 'out', 'sparse', 'resident'];
export const MISSING_OPTIONS = ['ignore', 'mask'];
export const REDUCTION_OPTIONS: Record<Kind, string[]> = {
  [Kind.Max]: ['relu'],
  [Kind.Min]: [],
  [Kind.Average]: ['countIncludePad', 'divisor', 'keepType'],
  [Kind.Norm]: ['p'],
};

export const anyPoolingOption = () => [
  ...WINDOW_OPTIONS,
  ...MISSING_OPTIONS,
  ...RESULT_OPTIONS,
  ...Object.values(REDUCTION_OPTIONS).flat(),
  'indices',
  'alpha',
  'q',
  'stats',
  'ddof',
];

/** What other libraries call our options, in lower case and without underscores. */
const OTHER_NAMES: [RegExp, string][] = [
  [/format|layout/, 'layout'],
  [/^(k$|ksize|kernel|filter|pools|window|size$)/, 'kernel'],
  [/^(s$|strid|step)/, 'stride'],
  [/^(dilat|rate)/, 'dilation'],
  [/^(pad|autopad)/, 'padding'],
  [/ceil|round/, 'ceilMode'],
  [/^outp?u?t?(size|shape)/, 'outputSize'],
  [/bucket|bins$/, 'bins'],
  [/bound|break|segment/, 'edges'],
  [/includep|countp/, 'countIncludePad'],
  [/^div/, 'divisor'],
  [/mask|valid/, 'mask'],
  [/nodata|missing|nan|fill/, 'ignore'],
  [/type$/, 'keepType'],
  [/norm/, 'p'],
  [/^(activ|fused)/, 'relu'],
  [/^(output|dst|result)/, 'out'],
  [/thread|worker(s|count)/, 'threads'],
  [/memory/, 'maxMemoryBytes'],
];

function suggest(name: string, allowed: readonly string[]): string | undefined {
  const plain = name.toLowerCase().replace(/[_-]/g, '');
  const letters = (word: string) => [...new Set(word.toLowerCase())].sort().join('');
  return (
    allowed.find((option) => letters(option) === letters(plain)) ??
    OTHER_NAMES.find(([pattern, option]) => pattern.test(plain) && allowed.includes(option))?.[1] ??
    allowed.find((option) => option.slice(0, 3) === plain.slice(0, 3))
  );
}

function unknownOption(method: string, name: string, allowed: readonly string[]): TypeError {
  const suggestion = anyPoolingOption().includes(name) ? undefined : suggest(name, allowed);
  const hint = `${suggestion ? `Did you mean '${suggestion}'? ` : ''}It takes ${allowed.join(', ')}`;
  return new TypeError(`${method} has no option ${show(name)}. ${hint}`);
}

const NO_OPTIONS: Fields = {};

export function readOptions(method: string, given: unknown, allowed: readonly string[]): Fields {
  if (given === undefined) return NO_OPTIONS;
  const options = readObject('options', given, 'an object');
  for (const name in options)
    if (!allowed.includes(name) && options[name] !== undefined) throw unknownOption(method, name, allowed);
  return options;
}

/** What a window gives. A setting that its kind does not have is false or 0. */
export interface Reduction extends Missing {
  readonly kind: Kind;
  readonly relu: boolean;
  readonly countIncludePad: boolean;
  readonly divisor: number;
  readonly p: number;
  /** Whether an average of integers is rounded to their type. */
  readonly keepsType: boolean;
}

function readNumber(name: string, value: unknown, isValid: (value: number) => boolean, expected: string): number {
  if (typeof value !== 'number') throw wrongKind(name, value, expected);
  if (!Number.isFinite(value) || !isValid(value)) throw wrongValue(name, value, expected);
  return value;
}

/** `options` has none that belongs to another kind. `outType` is the type of `out`. */
export function readReduction(kind: Kind, options: Fields, x: Masked, outType?: CellType): Reduction {
  const { relu, countIncludePad, divisor, p = 2, keepType } = options;
  const { type } = x;
  const { ignore, mask } = readMissing(options, x);
  const keepsType = readFlag('keepType', keepType) || outType?.dtype === type.dtype;
  return {
    kind,
    relu: readFlag('relu', relu),
    countIncludePad: readFlag('countIncludePad', countIncludePad),
    divisor:
      divisor === undefined
        ? 0
        : readNumber('divisor', divisor, (value) => value !== 0, 'a finite number other than 0'),
    p: kind === Kind.Norm ? readNumber('p', p, (value) => value > 0, 'a finite number above 0') : 0,
    keepsType: keepsType && kind === Kind.Average && !isFloat(type),
    ignore,
    mask,
  };
}
