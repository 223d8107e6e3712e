import { Dtype as Code } from '#glue/enums';
import type { Dtype, TypedArray } from '../api/types.js';
import { typedArrayName, wrongKind } from './errors.js';

export interface ArrayClass {
  new (length: number): TypedArray;
  new (values: ArrayLike<number>): TypedArray;
  new (buffer: ArrayBufferLike, byteOffset?: number, length?: number): TypedArray;
  readonly name: string;
}

/** A class of typed array. Two of them have the dtype `uint8`. */
export interface CellType {
  readonly Class: ArrayClass;
  readonly dtype: Dtype;
  /**
   * What the kernels call it. Users' compilers read this file's declarations, and cannot find that enum.
   * @internal
   */
  readonly code: Code;
  readonly bytes: number;
}

export const FLOAT32: CellType = { Class: Float32Array, dtype: 'float32', code: Code.Float32, bytes: 4 };
export const FLOAT64: CellType = { Class: Float64Array, dtype: 'float64', code: Code.Float64, bytes: 8 };
export const UINT8: CellType = { Class: Uint8Array, dtype: 'uint8', code: Code.Uint8, bytes: 1 };
export const INT32: CellType = { Class: Int32Array, dtype: 'int32', code: Code.Int32, bytes: 4 };

export const FLOATS = [FLOAT32, FLOAT64];
export const ALL_TYPES: CellType[] = [
  FLOAT32,
  FLOAT64,
  UINT8,
  { Class: Uint8ClampedArray, dtype: 'uint8', code: Code.Uint8, bytes: 1 },
  { Class: Int8Array, dtype: 'int8', code: Code.Int8, bytes: 1 },
  { Class: Uint16Array, dtype: 'uint16', code: Code.Uint16, bytes: 2 },
  { Class: Int16Array, dtype: 'int16', code: Code.Int16, bytes: 2 },
  { Class: Uint32Array, dtype: 'uint32', code: Code.Uint32, bytes: 4 },
  INT32,
];

/** Only a mask may have these. Its cells are copied and never read here, so it does not matter that they are BigInts. */
export const MASK_TYPES = [
  { Class: BigInt64Array, code: Code.Int64, bytes: 8 },
  { Class: BigUint64Array, code: Code.Int64, bytes: 8 },
] as unknown as CellType[];

export const isFloat = (type: CellType): boolean => type === FLOAT32 || type === FLOAT64;

/** The type of an average or a norm: the float that holds every value of `type`. */
export const realType = (type: CellType): CellType => (type.bytes < 4 || type === FLOAT32 ? FLOAT32 : FLOAT64);

/** The type of `data`, which must be one of `allowed`; or undefined for a plain array. */
export function readCellType(name: string, data: unknown, allowed: readonly CellType[]): CellType | undefined {
  for (const type of allowed) if (data instanceof type.Class) return type;
  if (Array.isArray(data)) return undefined;
  const foreign = allowed.find((type) => type.Class.name === typedArrayName(data));
  if (foreign) return foreign;
  if (typedArrayName(data)?.startsWith('Big'))
    throw new TypeError(
      `${name} is a ${typedArrayName(data)}, but 64-bit integers are only for masks. Pass ${allowed.includes(FLOAT64) ? 'Float64' : 'Int32'}Array.from(data, Number)`,
    );
  throw wrongKind(name, data, `one of ${allowed.map((type) => type.Class.name).join(', ')} or an array of numbers`);
}

/** A zeroed array. A lack of memory is a RangeError in every engine. */
export function newArray(type: CellType, length: number): TypedArray {
  try {
    return new type.Class(length);
  } catch (cause) {
    throw new RangeError(`out of memory for an array of ${length * type.bytes} bytes`, { cause });
  }
}

export const newIndexArray = (length: number) => newArray(INT32, length) as Int32Array<ArrayBuffer>;
