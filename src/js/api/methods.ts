// The arguments of each method: checks them all, then dispatches.

import { Kind } from '#glue/enums';
import { ALL_TYPES, type CellType, FLOAT32, FLOATS, INT32, POOLABLE, readCellType, realType } from '../args/dtype.js';
import { type Fields, MAX_INT, readFlag, readObject, show, wrongKind, wrongValue } from '../args/errors.js';
import { checkSameType, dataOf, type Operand, readDenseOperand, readOperand } from '../args/operand.js';
import { REDUCTION_OPTIONS, RESULT_OPTIONS, readOptions, readReduction, WINDOW_OPTIONS } from '../args/options.js';
import {
  channelsOf,
  checkFrame,
  checkLimits,
  denseCells,
  type Frame,
  firstSpatial,
  planeCells,
  readFrame,
  readLayout,
  readShape,
  readTensorObject,
} from '../args/shape.js';
import { readWindows } from '../args/windows.js';
import { denseCopy } from '../csr/convert.js';
import { BadIndex, type Kernels } from '../runtime/instance.js';
import * as dispatch from './dispatch.js';
import { ResidentTensor } from './resident.js';
import { Target } from './target.js';

const optionsOf = (kind: Kind) => [...WINDOW_OPTIONS, ...REDUCTION_OPTIONS[kind], ...RESULT_OPTIONS];
const POOL_OPTIONS = {
  [Kind.Max]: optionsOf(Kind.Max),
  [Kind.Average]: optionsOf(Kind.Average),
  [Kind.Norm]: optionsOf(Kind.Norm),
};
const BACKWARD_OPTIONS = { ...POOL_OPTIONS, [Kind.Max]: [...POOL_OPTIONS[Kind.Max], 'indices'] };
const METHOD_NAMES = { [Kind.Max]: 'maxPool', [Kind.Average]: 'avgPool', [Kind.Norm]: 'lpPool' };

const ANY_POOLABLE = { types: POOLABLE };

const targetOf = ({ heap }: Kernels, type: CellType, frame: Frame, options: Fields, inputs: (Operand | undefined)[]) =>
  new Target(heap, type, frame, readFlag('sparse', options.sparse), 'out', options.out, inputs);

export function pool(kernels: Kernels, kind: Kind, given: unknown, givenOptions: unknown): unknown {
  const x = readOperand('x', given, ANY_POOLABLE);
  const options = readOptions(METHOD_NAMES[kind], givenOptions, POOL_OPTIONS[kind]);
  const [windows, reduction] = [readWindows(x, options), readReduction(kind, options)];
  const y = targetOf(kernels, kind === Kind.Max ? x.type : realType(x.type), windows.output, options, [x]);
  dispatch.forward(kernels, windows, reduction, x, y);
  return y.finish();
}

export function globalPool(kernels: Kernels, kind: Kind, x: unknown, givenOptions: unknown): unknown {
  const allowed = [...REDUCTION_OPTIONS[kind], ...RESULT_OPTIONS];
  const options = readOptions(kind === Kind.Max ? 'globalMaxPool' : 'globalAvgPool', givenOptions, allowed);
  const withSize: Record<string, unknown> = { outputSize: 1 };
  for (const name of allowed) withSize[name] = options[name];
  return pool(kernels, kind, x, withSize);
}

export function poolWithIndices(kernels: Kernels, given: unknown, givenOptions: unknown): unknown {
  const x = readOperand('x', given, ANY_POOLABLE);
  const options = readOptions('maxPoolWithIndices', givenOptions, POOL_OPTIONS[Kind.Max]);
  const [windows, reduction] = [readWindows(x, options), readReduction(Kind.Max, options)];
  const out = options.out === undefined ? undefined : readObject('out', options.out, '{ values, indices }');
  if (out && (out.values === undefined || out.indices === undefined))
    throw wrongKind('out', out, '{ values, indices }, with both tensors');

  const { output } = windows;
  const values = new Target(
    kernels.heap,
    x.type,
    output,
    readFlag('sparse', options.sparse),
    'out.values',
    out?.values,
    [x],
  );
  const indices = new Target(kernels.heap, INT32, output, false, 'out.indices', out?.indices, [x, values.out]);
  dispatch.forwardWithIndices(kernels, windows, reduction, x, [values, indices]);
  return out ?? { values: values.finish(), indices: indices.finish() };
}

/** Runs `scatter`, and names the index that the kernels refuse, if they do. */
function withIndices(indices: Operand | undefined, result: Frame, scatter: () => void): void {
  try {
    scatter();
  } catch (error) {
    if (!(error instanceof BadIndex) || !indices) throw error;
    const [data, limit] = [dataOf('indices', indices.given) as Int32Array, planeCells(result)];
    const i = data.findIndex((index) => index < -1 || index >= limit);
    throw wrongValue(`indices.data[${i}]`, data[i], `-1, or a spatial position from 0 to ${limit - 1}`);
  }
}

function readIndices(given: unknown, frame: Frame): Operand {
  const indices = readDenseOperand('indices', given, { types: [INT32], layout: frame.layout });
  checkFrame('indices', indices, frame);
  return indices;
}

export function poolBackward(
  kernels: Kernels,
  kind: Kind,
  givenX: unknown,
  givenDy: unknown,
  givenOptions: unknown,
): unknown {
  const options = readOptions(`${METHOD_NAMES[kind]}Backward`, givenOptions, BACKWARD_OPTIONS[kind]);
  const [xFields, dyFields] = [readTensorObject('x', givenX), readTensorObject('dy', givenDy)];
  const needsX = kind === Kind.Norm || (kind === Kind.Max && options.indices === undefined);
  const xData = dataOf('x', xFields);
  const xType = xData === undefined && !needsX ? undefined : readCellType('x.data', xData, FLOATS);
  const plainType = xType ?? readCellType('dy.data', dataOf('dy', dyFields), FLOATS);

  const x = needsX ? readOperand('x', xFields, { types: FLOATS, plainType }) : undefined;
  const [windows, reduction] = [readWindows(x ?? readFrame('x', xFields), options), readReduction(kind, options)];
  const dy = readOperand('dy', dyFields, { types: FLOATS, plainType, layout: windows.input.layout });
  checkSameType('dy', dy.type, xType ?? dy.type, 'x');
  checkFrame('dy', dy, windows.output);
  const indices = options.indices === undefined ? undefined : readIndices(options.indices, windows.output);

  // An x that is not read must still not be overwritten.
  const unread = x || !xType ? undefined : ({ data: xData } as Operand);
  const dx = targetOf(kernels, dy.type, windows.input, options, [x ?? unread, dy, indices]);
  withIndices(indices, windows.input, () => dispatch.backward(kernels, windows, reduction, { x, indices, dy }, dx));
  return dx.finish();
}

export function unpool(kernels: Kernels, givenValues: unknown, givenIndices: unknown, givenOptions: unknown): unknown {
  const values = readOperand('values', givenValues, ANY_POOLABLE);
  const indices = readIndices(givenIndices, values);
  const options = readOptions('maxUnpool', givenOptions, ['shape', ...RESULT_OPTIONS]);
  const frame = { shape: readShape('options', options.shape, values.layout, false), layout: values.layout };
  if (
    frame.shape.length !== values.shape.length ||
    frame.shape[0] !== values.shape[0] ||
    channelsOf(frame) !== channelsOf(values)
  )
    throw wrongValue(
      'options.shape',
      frame.shape,
      `of the rank, batch and channels of values, whose shape is ${show(values.shape)}`,
    );
  const result = targetOf(kernels, values.type, frame, options, [values, indices]);
  withIndices(indices, frame, () => dispatch.scatter(kernels, values, indices, result, false));
  return result.finish();
}

function rearrange(kernels: Kernels, x: Operand, swap: dispatch.Swap, frame: Frame, options: Fields): unknown {
  const y = targetOf(kernels, x.type, frame, options, [x]);
  dispatch.swapAxes(kernels, swap, x, y);
  return y.finish();
}

export function toLayout(kernels: Kernels, given: unknown, givenLayout: unknown, givenOptions: unknown): unknown {
  const [x, layout] = [readOperand('x', given, { types: ALL_TYPES }), readLayout('layout', givenLayout)];
  const options = readOptions('toLayout', givenOptions, RESULT_OPTIONS);
  const [batch, channels, cells, first] = [x.shape[0], channelsOf(x), planeCells(x), firstSpatial(x.layout)];
  const spatial = x.shape.slice(first, first + x.shape.length - 2);
  const frame = { shape: layout === 'NCHW' ? [batch, channels, ...spatial] : [batch, ...spatial, channels], layout };
  checkLimits('the output', frame);
  const [rows, columns] =
    layout === x.layout ? [1, channels * cells] : layout === 'NHWC' ? [channels, cells] : [cells, channels];
  return rearrange(kernels, x, [batch, rows, columns, 1], frame, options);
}

export function rotate180(kernels: Kernels, given: unknown, givenOptions: unknown): unknown {
  const x = readOperand('x', given, { types: ALL_TYPES });
  const options = readOptions('rotate180', givenOptions, ['transpose', ...RESULT_OPTIONS]);
  const transpose = readFlag('transpose', options.transpose);
  const [batch, channels, cells] = [x.shape[0], channelsOf(x), planeCells(x)];
  const pixels = batch * cells;
  if (pixels > MAX_INT)
    throw new RangeError(`the output is too large: a side of the matrix is ${pixels}, and the limit is ${MAX_INT}`);
  const swaps: Record<string, dispatch.Swap> = transpose
    ? { NCHW: [1, batch, channels, cells], NHWC: [1, pixels, channels, 1] }
    : { NCHW: [batch, channels, cells, 1], NHWC: [pixels, 1, channels, 1] };
  return rearrange(
    kernels,
    x,
    swaps[x.layout],
    { shape: transpose ? [channels, pixels] : [pixels, channels], layout: 'NCHW' },
    options,
  );
}

export const countNonZeros = (kernels: Kernels, x: unknown): number =>
  dispatch.countNonZeros(kernels, readOperand('x', x, { types: POOLABLE, mayBeMatrix: true }));

function readDtype(dtype: unknown): CellType | undefined {
  const type = ALL_TYPES.find((each) => each.dtype === dtype);
  if (type || dtype === undefined) return type;
  throw (typeof dtype === 'string' ? wrongValue : wrongKind)(
    'dtype',
    dtype,
    "'float32', 'float64', 'uint8', 'int8' or 'int32'",
  );
}

export function makeResident(kernels: Kernels, given: unknown): ResidentTensor {
  const fields = readTensorObject('tensor', given);
  const stated = readDtype(fields.dtype);
  const statedLayout = ({ layout }: Frame) => (fields.layout === undefined && layout === 'NCHW' ? undefined : layout);
  if (dataOf('tensor', fields) === undefined) {
    // With data it may be another library's tensor, with any other fields.
    const frame = readFrame(
      'tensor',
      readOptions('tensor', fields, ['shape', 'dims', 'layout', 'dtype', 'data', 'width', 'height']),
      'NCHW',
      true,
    );
    const tensor = new ResidentTensor(
      kernels,
      stated ?? FLOAT32,
      frame.shape.slice(),
      statedLayout(frame),
      denseCells('tensor', frame.shape),
    );
    tensor.view('tensor').fill(0);
    return tensor;
  }
  const source = readOperand('tensor', fields, { types: ALL_TYPES, plainType: stated, mayBeMatrix: true });
  checkSameType('tensor', source.type, stated ?? source.type, 'its dtype');
  const cells = denseCells('tensor', source.shape);
  // Making room may detach a view of wasm memory.
  const data = source.csr || kernels.heap.holds(source.data) ? denseCopy(source) : source.data;
  const tensor = new ResidentTensor(kernels, source.type, source.shape.slice(), statedLayout(source), cells);
  if (cells > 0) tensor.view('tensor').set(data);
  return tensor;
}
