// `crop`: a part of a tensor. It needs no wasm.

import { locateCells, readSource } from '../args/cells.js';
import { ALL_TYPES, MASK_TYPES } from '../args/dtype.js';
import { isInteger, isList, wrongKind, wrongValue } from '../args/errors.js';
import { imageFields } from '../args/image.js';
import { firstSpatial } from '../args/layout.js';
import { nestedShape } from '../args/nested.js';
import { imageOf, isCsr } from '../args/operand.js';
import { readOptions } from '../args/options.js';
import { checkLayoutOption, type Frame, readFrame, readLayoutOption, spatialOf } from '../args/shape.js';
import { dataOf, readTensorObject } from '../args/tensor.js';
import { rowMajor } from '../args/view.js';
import { cropCsr } from '../csr/crop.js';
import type { Cropped, Inferred } from './results.js';
import type { AnyValues, Input, LayoutName, Region } from './types.js';

/** The first cell and the size of the region on every axis of `x`. */
function readRegion(region: unknown, x: Frame): [starts: number[], shape: number[]] {
  const [sizes, first] = [spatialOf(x), firstSpatial(x.layout)];
  const forms = `a [begin, end] pair for each of the ${sizes.length} spatial axes of x in '${x.layout}'`;
  if (!isList(region)) throw wrongKind('region', region, forms);
  const standsAlone = sizes.length === 1 && !isList(region[0]);
  if (!standsAlone && region.length !== sizes.length) throw wrongValue('region', region, forms);
  const [starts, shape] = [x.shape.map(() => 0), x.shape.slice()];
  sizes.forEach((size, axis) => {
    const [name, pair] = standsAlone ? ['region', region] : [`region[${axis}]`, region[axis]];
    if (!isList(pair)) throw wrongKind(name, pair, 'a [begin, end] pair');
    const [begin, end] = [pair[0], pair[1]];
    if (pair.length !== 2 || !isInteger(begin, 0) || !isInteger(end, begin + 1) || end > size)
      throw wrongValue(name, pair, `whole numbers [begin, end], with 0 <= begin < end <= ${size}`);
    [starts[first + axis], shape[first + axis]] = [begin, end - begin];
  });
  return [starts, shape];
}

/**
 * The part of `x` within `region`, which has `[begin, end]` for each spatial axis, end excluded. Of a dense or resident
 * tensor it is a view, so nothing is copied. Of CSR it is a copy.
 */
export function crop<D extends AnyValues, X = unknown>(
  x: Input<D> | Inferred<X>,
  region: Region,
  options?: { layout?: LayoutName | undefined },
): Cropped<D, X> {
  const option = readLayoutOption(readOptions('crop', options, ['layout']));
  const tensor = readTensorObject('x', x);
  const data = dataOf('x', tensor);
  // Two pairs for two axes leave no doubt that both are spatial.
  const isMatrix =
    isList(region) &&
    isList(region[1]) &&
    ((tensor.shape ?? tensor.dims ?? nestedShape(data)) as number[]).length === 2;
  const frame = checkLayoutOption('x', readFrame('x', tensor, option ?? (isMatrix ? 'HW' : undefined)), option);
  const [starts, shape] = readRegion(region, frame);
  const described = { shape, layout: frame.layout, ...imageFields(imageOf('x', tensor, frame), shape) };
  if (isCsr(tensor)) return { ...cropCsr(tensor, frame, starts, shape), ...described } as never;

  // A mask is cropped along with its tensor.
  const source = readSource('x', tensor, data, ALL_TYPES.concat(MASK_TYPES));
  const { strides, offset } = locateCells('x', tensor, source, frame.shape) ?? rowMajor(frame.shape);
  const first = starts.reduce((sum, start, axis) => sum + start * strides[axis], offset);
  return { data, ...described, stride: strides, offset: first, ...(source.isHalf && { dtype: 'float16' }) } as never;
}
