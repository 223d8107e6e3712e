// Other libraries' objects: the tensor that each one is, or what to pass in its place.

import { type Fields, isInteger, readInteger, show, withArticle, wrongValue } from './errors.js';
import { isNested, nestedShape } from './nested.js';

/** A bare array. geotiff.js puts a `width` and a `height` on its rasters. */
export function fromArray(name: string, data: ArrayLike<unknown> & Fields): Fields {
  const { length = 1, width, height } = data;
  if (width === undefined && height === undefined)
    return { data, shape: isNested(data) ? nestedShape(data) : [length] };
  const sides = [readInteger(`${name}.height`, height, 1), readInteger(`${name}.width`, width, 1)];
  if (isNested(data)) return { data, shape: [length, ...sides], layout: 'CHW' };
  const bands = length / (sides[0] * sides[1]);
  if (!isInteger(bands, 1)) throw wrongValue(`${name}.length`, length, `whole bands of ${width} × ${height} pixels`);
  return { data, shape: [1, ...sides, bands], layout: 'NHWC', width, height, hasAlpha: false };
}

/** What sharp's `toBuffer({ resolveWithObject: true })` gives. */
export function fromInfo(name: string, tensor: Fields): Fields {
  const { data, info } = tensor;
  const { format = 'raw' } = info as Fields;
  if (format !== 'raw') throw wrongValue(`${name}.info.format`, format, "'raw': ask sharp for pixels with raw()");
  return { ...(info as Fields), ...tensor, data };
}

/** They have fields like those of CSR, with another meaning. */
export function checkSparseFormat(name: string, format: unknown): void {
  if (typeof format !== 'string' || !/^(cs[cf]|coo|bs[rc]|dia|dok|lil|gcxs)$/i.test(format)) return;
  throw new TypeError(
    `${name}.format is ${show(format)}, but a sparse tensor must be 'csr'. Call tocsr() in SciPy, or give its entries to csrFromTriplets`,
  );
}

/** Throws if a tensor without an array as `data` is an object that keeps its cells elsewhere. */
export function checkHoldsNoCells(name: string, tensor: Fields): void {
  const refuse = (kind: string, remedy: string) => new TypeError(`${name} is ${kind}. Pass ${remedy}`);
  if (tensor.getChannelData) throw refuse('an AudioBuffer', 'getChannelData(0), or a list of its channels');
  if (tensor.dataSync)
    throw refuse('a TensorFlow.js tensor', "{ data: await t.data(), shape: t.shape, layout: 'NHWC' }");
  if (tensor.getContext || tensor.close || tensor.nodeName)
    throw refuse('a canvas, or a picture to draw on one', "its pixels, from a 2D context's getImageData()");
}

/** sharp's names for the types of its cells, which it gives as bytes whatever they are. */
const DEPTHS = new Map([
  ['char', 'Int8Array'],
  ['ushort', 'Uint16Array'],
  ['short', 'Int16Array'],
  ['uint', 'Uint32Array'],
  ['int', 'Int32Array'],
  ['float', 'Float32Array'],
  ['double', 'Float64Array'],
]);

/**
 * Whether a typed array of the class `kind` has the bits of half floats, as the tensor's `type` or `dtype` says.
 * Throws if those, or its `depth`, say that the array's numbers are not the tensor's in any other way.
 */
export function statesHalves(name: string, { type, dtype, depth }: Fields, kind: string): boolean {
  const needed = depth !== undefined && DEPTHS.get(depth as string);
  if (needed && kind === 'Uint8Array')
    throw new TypeError(`${name}.depth is ${show(depth)}, but its data is bytes. Wrap them in ${withArticle(needed)}`);
  for (const stated of [type, dtype]) {
    if (typeof stated !== 'string') continue;
    if (kind === 'Uint16Array' && /^(half|(float|fp?)16|[<=]?f2)$/i.test(stated)) return true;
    if (/^(complex|[<>]?c\d)/.test(stated) || (!kind.startsWith('Float') && /^(b?float|[<>b]?f\d)/i.test(stated)))
      throw new TypeError(
        `${name}.data is ${withArticle(kind)} that holds ${show(stated)}, but must hold plain numbers. Convert them to a Float32Array`,
      );
  }
  return false;
}
