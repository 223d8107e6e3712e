// Reads the integers of other frameworks. They are 64 bits wide there, so a parser may deliver them as bigints.
import { readInteger, wrongKind, wrongValue } from '../args/errors.js';

export type Integer = number | bigint;

const asNumber = (value: unknown) => (typeof value === 'bigint' ? Number(value) : value);

export const integer = (name: string, value: unknown, least: number) => readInteger(name, asNumber(value), least);

export function flag(name: string, value: unknown) {
  const number = asNumber(value);
  if (number === 0 || number === 1) return number === 1;
  throw (typeof number === 'number' ? wrongValue : wrongKind)(name, value, '0 or 1');
}

/** The entries of an array or typed array, of which there must be from `least` to `most`. */
export function list(name: string, value: unknown, least: number, most = least): unknown[] {
  if (!Array.isArray(value) && !ArrayBuffer.isView(value)) throw wrongKind(name, value, 'a list of integers');
  const entries = value as ArrayLike<unknown>;
  if (entries.length >= least && entries.length <= most) return Array.from(entries);
  throw wrongValue(name, value, `of length ${least === most ? least : `${least} to ${most}`}`);
}
