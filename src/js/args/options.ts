// Which options each method takes, and what to say about any other.
import { Kind } from '#glue/enums';
import { type Fields, readFlag, readObject, show, wrongKind, wrongValue } from './errors.js';

export const WINDOW_OPTIONS = ['kernel', 'stride', 'dilation', 'padding', 'ceilMode', 'outputSize'];
/** Every method that returns a tensor takes these. */
export const RESULT_OPTIONS = ['layout', 'out', 'sparse', 'resident'];
export const REDUCTION_OPTIONS: Record<Kind, string[]> = {
  [Kind.Max]: ['relu'],
  [Kind.Average]: ['countIncludePad', 'divisor'],
  [Kind.Norm]: ['p'],
};

/** What other libraries call our options, in lower case and without underscores. */
const OTHER_NAMES: [RegExp, string][] = [
  [/format|layout/, 'layout'],
  [/^(k$|ksize|kernel|filter|pools|window|size$)/, 'kernel'],
  [/^(s$|strid|step)/, 'stride'],
  [/^(dilat|rate)/, 'dilation'],
  [/^(pad|autopad)/, 'padding'],
  [/ceil|round/, 'ceilMode'],
  [/^outp?u?t?(size|shape)/, 'outputSize'],
  [/includep|countp/, 'countIncludePad'],
  [/^div/, 'divisor'],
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
  const suggestion = WINDOW_OPTIONS.includes(name) ? undefined : suggest(name, allowed);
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
export interface Reduction {
  readonly kind: Kind;
  readonly relu: boolean;
  readonly countIncludePad: boolean;
  readonly divisor: number;
  readonly p: number;
}

function readNumber(name: string, value: unknown, isValid: (value: number) => boolean, expected: string): number {
  if (typeof value !== 'number') throw wrongKind(name, value, expected);
  if (!Number.isFinite(value) || !isValid(value)) throw wrongValue(name, value, expected);
  return value;
}

/** `options` has none that belongs to another kind. */
export function readReduction(kind: Kind, { relu, countIncludePad, divisor, p = 2 }: Fields): Reduction {
  return {
    kind,
    relu: readFlag('relu', relu),
    countIncludePad: readFlag('countIncludePad', countIncludePad),
    divisor:
      divisor === undefined
        ? 0
        : readNumber('divisor', divisor, (value) => value !== 0, 'a finite number other than 0'),
    p: kind === Kind.Norm ? readNumber('p', p, (value) => value > 0, 'a finite number above 0') : 0,
  };
}
