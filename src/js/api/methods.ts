// The arguments of each pooling method: checks them all, then dispatches.

import { Kind } from '#glue/enums';
import { readAlpha } from '../args/alpha.js';
import { plainCells, readSource } from '../args/cells.js';
import { ALL_TYPES, FLOATS, INT32, realType } from '../args/dtype.js';
import { type Fields, readObject, show, wrongKind, wrongValue } from '../args/errors.js';
import { checkSameType, type Operand, readDenseOperand, readInput, readOperand } from '../args/operand.js';
import {
  MISSING_OPTIONS,
  REDUCTION_OPTIONS,
  RESULT_OPTIONS,
  readOptions,
  readReduction,
  WINDOW_OPTIONS,
} from '../args/options.js';
import {
  batchOf,
  channelsOf,
  checkFrame,
  checkIndexable,
  type Frame,
  planeCells,
  readShape,
  UNNAMED,
} from '../args/shape.js';
import { dataOf, readTensorObject } from '../args/tensor.js';
import { copyOf, isSame, readOutline, readWindows } from '../args/windows.js';
import { BadIndex, type Kernels } from '../runtime/instance.js';
import * as dispatch from './dispatch.js';
import { signatureOf } from './repeat.js';
import { readOut, readStorage, Target, targetOf } from './target.js';

/** The names of one kind's methods, and the options of each. One that picks a cell keeps its type, and has indices. */
function family(kind: Kind, prefix: string, globalName: string, picksCell: boolean) {
  const shared = [...REDUCTION_OPTIONS[kind], ...MISSING_OPTIONS, ...RESULT_OPTIONS];
  // Only integers have alpha, and they have no gradient.
  const globalOptions = kind === Kind.Average ? [...shared, 'alpha'] : shared;
  const options = [...WINDOW_OPTIONS, ...globalOptions];
  return {
    name: `${prefix}Pool`,
    globalName,
    globalOptions,
    options,
    backwardOptions: [...WINDOW_OPTIONS, ...shared, ...(picksCell ? ['indices'] : [])],
    picksCell,
  };
}

const FAMILIES: Record<Kind, ReturnType<typeof family>> = {
  [Kind.Max]: family(Kind.Max, 'max', 'globalMaxPool', true),
  [Kind.Min]: family(Kind.Min, 'min', 'globalMinPool', true),
  [Kind.Average]: family(Kind.Average, 'avg', 'globalAvgPool', false),
  [Kind.Norm]: family(Kind.Norm, 'lp', '', false),
};

const ANY_TYPE = { types: ALL_TYPES };
const GLOBAL = { outputSize: 1 };

export function pool(kernels: Kernels, kind: Kind, given: unknown, givenOptions: unknown, isGlobal = false): unknown {
  const names = FAMILIES[kind];
  const options = isGlobal
    ? readOptions(names.globalName, givenOptions, names.globalOptions)
    : readOptions(names.name, givenOptions, names.options);
  const { latest } = kernels;
  const signature = signatureOf(kernels, kind, isGlobal, given, options);
  // A getter among the options may have used the pool.
  if (latest && isSame(signature, latest) && kernels.latest === latest) {
    kernels.enter();
    kernels.run((engine) => engine.poolForwardAgain());
    kernels.latest = latest;
    return options.out;
  }
  const x = readInput('x', given, ANY_TYPE, options);
  const windows = readWindows(x, isGlobal ? GLOBAL : options);
  const out = readOut('out', options.out, windows.output);
  const reduction = readReduction(kind, options, x, out?.operand.type);
  const type = names.picksCell || reduction.keepsType ? x.type : realType(x.type);
  const y = new Target(kernels, type, windows.output, readStorage(options), out, [x, reduction.mask]);
  const byAlpha = kind === Kind.Average && readAlpha(options, x);
  (byAlpha ? dispatch.averageByAlpha : dispatch.forward)(kernels, windows, reduction, x, y);
  if (y.cells > 0 && !byAlpha) kernels.latest = signature?.map((item) => copyOf(item));
  return y.finish(x.image);
}

export function poolWithIndices(kernels: Kernels, kind: Kind, given: unknown, givenOptions: unknown): unknown {
  const options = readOptions(`${FAMILIES[kind].name}WithIndices`, givenOptions, FAMILIES[kind].options);
  const x = readInput('x', given, ANY_TYPE, options);
  checkIndexable('x', x);
  const [windows, reduction] = [readWindows(x, options), readReduction(kind, options, x)];
  const out: Fields | undefined =
    options.out === undefined ? undefined : readObject('out', options.out, '{ values, indices }');
  if (out && (out.values === undefined || out.indices === undefined))
    throw wrongKind('out', out, '{ values, indices }, with both tensors');

  const [{ output }, storage] = [windows, readStorage(options)];
  const valuesOut = readOut('out.values', out?.values, output);
  const indicesOut = readOut('out.indices', out?.indices, output);
  const denseStorage = storage === 'sparse' ? 'plain' : storage;
  const targets = [
    new Target(kernels, x.type, output, storage, valuesOut, [x, reduction.mask]),
    new Target(kernels, INT32, output, denseStorage, indicesOut, [x, reduction.mask, valuesOut?.operand]),
  ];
  dispatch.forwardWithIndices(kernels, windows, reduction, x, targets);
  const [values, indices] = targets.map((target) => target.finish(x.image));
  return out && out.values === values && out.indices === indices ? out : { values, indices };
}

/** Runs `scatter`, and names the index that the kernels refuse, if they do. */
function withIndices(indices: Operand | undefined, result: Frame, scatter: () => void): void {
  try {
    scatter();
  } catch (error) {
    if (!(error instanceof BadIndex) || !indices) throw error;
    const [data, limit] = [plainCells(indices), planeCells(result)];
    const i = data.findIndex((index) => index < -1 || index >= limit);
    throw wrongValue(`indices.data[${i}]`, data[i], `-1, or a spatial position from 0 to ${limit - 1}`);
  }
}

function readIndices(given: unknown, frame: Frame): Operand {
  const indices = readDenseOperand('indices', given, { types: [INT32], plainType: INT32 }, frame.layout);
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
  const options = readOptions(`${FAMILIES[kind].name}Backward`, givenOptions, FAMILIES[kind].backwardOptions);
  const xFields = readTensorObject('x', givenX);
  const dyFields = readTensorObject('dy', givenDy);
  const { indices: givenIndices, ignore } = options;
  const needsX = kind === Kind.Average ? ignore !== undefined && ignore !== null : givenIndices === undefined;
  const xData = dataOf('x', xFields);
  if (needsX && kind === Kind.Average && xData === undefined)
    throw wrongKind('x.data', xData, 'given with ignore, since it says which cells are missing');
  const xType = xData === undefined && !needsX ? undefined : readSource('x', xFields, xData, FLOATS).type;
  const plainType = xType ?? readSource('dy', dyFields, dataOf('dy', dyFields), FLOATS).type;

  const x = needsX ? readInput('x', xFields, { types: FLOATS, plainType }, options) : undefined;
  const windows = readWindows(x ?? readOutline(xFields, options), options);
  const dy = readOperand('dy', dyFields, { types: FLOATS, plainType }, windows.input.layout);
  checkSameType('dy', dy.type, xType ?? dy.type, 'x');
  checkFrame('dy', dy, windows.output);
  const reduction = readReduction(kind, options, x ?? { ...windows.input, type: dy.type, isHalf: false });
  if (givenIndices !== undefined) checkIndexable('x', windows.input);
  const indices = givenIndices === undefined ? undefined : readIndices(givenIndices, windows.output);

  // An x that is not read must still not be overwritten.
  const unread = x || !xType ? undefined : ({ data: xData, given: xFields } as Operand);
  const dx = targetOf(kernels, dy.type, windows.input, options, [x ?? unread, dy, indices, reduction.mask]);
  withIndices(indices, windows.input, () => dispatch.backward(kernels, windows, reduction, { x, indices, dy }, dx));
  return dx.finish();
}

export function unpool(kernels: Kernels, givenValues: unknown, givenIndices: unknown, givenOptions: unknown): unknown {
  const options = readOptions('maxUnpool', givenOptions, ['shape', ...RESULT_OPTIONS]);
  const values = readInput('values', givenValues, ANY_TYPE, options);
  const indices = readIndices(givenIndices, values);
  const frame = { shape: readShape('options', options.shape, values.layout, false), layout: values.layout };
  if (
    frame.shape.length !== values.shape.length ||
    batchOf(frame) !== batchOf(values) ||
    channelsOf(frame) !== channelsOf(values)
  )
    throw wrongValue(
      'options.shape',
      frame.shape,
      `of the rank, batch and channels of values, whose shape is ${show(values.shape)}`,
    );
  checkIndexable('the output', frame);
  const result = targetOf(kernels, values.type, frame, options, [values, indices]);
  withIndices(indices, frame, () => dispatch.scatter(kernels, values, indices, result, false));
  return result.finish();
}

export const countNonZeros = (kernels: Kernels, x: unknown): number =>
  dispatch.countNonZeros(kernels, readOperand('x', x, { types: ALL_TYPES, ...UNNAMED }));
