// The argument of `wasm-pooling/shrink`. The package's readers take every kind of tensor, and would double this entry,
// so this one takes just images of bytes, and refuses by name whatever else would change the meaning of their data.

import { type CellType, UINT8 } from '../args/dtype.js';
import { type Fields, isInteger, readObject, typedArrayName, wrongKind, wrongValue } from '../args/errors.js';
import { checkHoldsNoCells, fromArray, fromInfo } from '../args/foreign.js';
import { imageShape, readImage } from '../args/image.js';
import { denseCells } from '../args/shape.js';

const AN_IMAGE = 'an image: { data, width, height }';

/** Where the first row of a view such as a crop starts, and how far apart its rows are. */
function readRows(fields: Fields, [, height, width, channels]: readonly number[], length: number): [number, number] {
  const { offset = 0 } = fields;
  const [strides, row] = [fields.stride ?? fields.strides, width * channels];
  const [, pitch, ofPixel, ofChannel] =
    strides === undefined ? [0, row, channels, 1] : Array.isArray(strides) ? strides : [];
  if (!Number.isInteger(pitch) || ofPixel !== channels || ofChannel !== 1)
    throw wrongKind('x.stride', strides, 'four strides, with the cells of a row adjacent. pool.shrink takes any view');
  if (!isInteger(offset, 0)) throw wrongValue('x.offset', offset, 'an index into x.data');
  const last = offset + (height - 1) * pitch;
  const isView = strides !== undefined || fields.offset !== undefined;
  if (last < 0 || (isView ? Math.max(offset, last) + row > length : length !== height * row))
    throw wrongValue(
      'x.data.length',
      length,
      `${isView ? 'enough for' : 'that of'} ${width} × ${height} × ${channels}`,
    );
  return [offset, pitch];
}

export function readSource(given: unknown) {
  const own = ArrayBuffer.isView(given) ? fromArray('x', given as never) : readObject('x', given, AN_IMAGE);
  const fields = own.info && own.width === undefined ? fromInfo('x', own) : own;
  const { data } = fields;
  if (typeof data !== 'object') checkHoldsNoCells('x', fields);
  if (data === undefined || fields.width === undefined) throw wrongKind('x', given, AN_IMAGE);
  const isClamped = typedArrayName(data) === 'Uint8ClampedArray';
  if (!isClamped && typedArrayName(data) !== 'Uint8Array')
    throw wrongKind('x.data', data, 'a Uint8Array or a Uint8ClampedArray. pool.shrink takes other types');
  // sharp gives wider cells as bytes too.
  if (typeof fields.depth === 'string' && fields.depth !== 'uchar') throw wrongKind('x.depth', fields.depth, "'uchar'");
  for (const name of ['indptr', 'indices', 'fortranOrder', 'order'])
    if (fields[name] && (name !== 'order' || fields.order === 'F'))
      throw wrongKind(`x.${name}`, fields[name], 'left out of an image. pool.shrink takes any tensor');

  const stated = fields.shape ?? fields.dims;
  const shape = stated === undefined ? imageShape('x', fields) : Array.isArray(stated) ? [...stated] : [];
  const { layout = stated === undefined ? 'NHWC' : undefined } = fields;
  if (!/^(nhwc|channels_?last)$/i.test(layout as string)) throw wrongValue('x.layout', layout, "'NHWC' for an image");
  const frame = { shape: shape as number[], layout: 'NHWC' as const };
  const image = shape.every((size) => isInteger(size, 1)) && shape[3] <= 4 && readImage('x', fields, frame);
  if (!image) throw wrongValue('x.shape', stated, '[1, height, width, channels], with 1 to 4 channels');
  denseCells('x', shape);
  const bytes = data as Uint8Array;
  const type: CellType = isClamped ? { ...UINT8, Class: Uint8ClampedArray } : UINT8;
  return { ...frame, image, type, bytes, rows: readRows(fields, shape, bytes.length) };
}
