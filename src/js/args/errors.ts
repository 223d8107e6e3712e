/** A short rendering of any value, for an error message. It runs none of the value's own code. */
export function show(value: unknown, depth = 0): string {
  if (typeof value === 'string') return `'${value.length > 40 ? `${value.slice(0, 40)}…` : value}'`;
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  if (!Array.isArray(value))
    return ArrayBuffer.isView(value) ? withArticle(typedArrayName(value) ?? 'DataView') : 'an object';
  if (depth > 1) return '[…]';
  return `[${Array.from(value.slice(0, 8), (item) => show(item, depth + 1)).join(', ')}${value.length > 8 ? ', …' : ''}]`;
}

export const withArticle = (noun: string): string => `${noun.startsWith('I') ? 'an' : 'a'} ${noun}`;

/** The class of a typed array, also of one from another realm. */
export const typedArrayName = (value: unknown): string | undefined =>
  ArrayBuffer.isView(value) ? (value as Uint8Array)[Symbol.toStringTag] : undefined;

/** A plain or typed array. */
export const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || typedArrayName(value) !== undefined;

export const wrongKind = (name: string, value: unknown, expected: string): TypeError =>
  new TypeError(`${name} is ${show(value)}, but must be ${expected}`);

export const wrongValue = (name: string, value: unknown, expected: string): RangeError =>
  new RangeError(`${name} is ${show(value)}, but must be ${expected}`);

/** The greatest size, count or position: indices are 32-bit. */
export const MAX_INT = 2 ** 31 - 1;

export const isInteger = (value: unknown, least: number): value is number =>
  typeof value === 'number' && (value | 0) === value && value >= least;

export const notAnInteger = (name: string, value: unknown, least: number): Error =>
  (typeof value === 'number' ? wrongValue : wrongKind)(name, value, `an integer from ${least} to ${MAX_INT}`);

export function readInteger(name: string, value: unknown, least: number): number {
  if (isInteger(value, least)) return value | 0;
  throw notAnInteger(name, value, least);
}

export function readFlag(name: string, value: unknown): boolean {
  if (value === undefined || typeof value === 'boolean') return value === true;
  throw wrongKind(name, value, 'true or false');
}

export type Fields = Readonly<Record<string, unknown>>;

export function readObject(name: string, value: unknown, expected: string): Fields {
  if (typeof value !== 'object' || value === null || Array.isArray(value) || ArrayBuffer.isView(value))
    throw wrongKind(name, value, expected);
  return value as Fields;
}

export const reasonOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
