// Several statistics of each window: the types of `statsPool`, and the checks of its arguments.

import { Slot, Statistic } from '#glue/enums';
import { ALL_TYPES, type CellType, FLOAT64, INT32, isFloat, realType } from '../args/dtype.js';
import { readObject, show, wrongKind, wrongValue } from '../args/errors.js';
import { readMissing } from '../args/missing.js';
import { readInput } from '../args/operand.js';
import { MISSING_OPTIONS, readOptions, WINDOW_OPTIONS } from '../args/options.js';
import { checkIndexable } from '../args/shape.js';
import { readWindows } from '../args/windows.js';
import type { Kernels } from '../runtime/instance.js';
import { runDense } from './dispatch.js';
import type { ImageSize, Result } from './results.js';
import { readOut, readStorage, Target } from './target.js';
import type {
  DenseInput,
  FloatArray,
  MissingOptions,
  Real,
  ResultOptions,
  Same,
  TypedArray,
  WindowOptions,
} from './types.js';

/** The array type of each statistic of a tensor of `D`. */
export interface StatArrays<D> {
  min: Same<D>;
  max: Same<D>;
  argmin: Int32Array<ArrayBuffer>;
  argmax: Int32Array<ArrayBuffer>;
  mean: Real<D>;
  rms: Real<D>;
  variance: Real<D>;
  std: Real<D>;
  sum: D extends FloatArray ? Same<D> : Float64Array<ArrayBuffer>;
  count: Int32Array<ArrayBuffer>;
}

export type StatName = keyof StatArrays<unknown>;

export interface StatsOptions extends WindowOptions, MissingOptions, Omit<ResultOptions, 'out' | 'sparse'> {
  /** The statistics to compute. */
  stats: readonly StatName[];
  /** `variance` and `std` divide by the count less this. Defaults to 0. */
  ddof?: 0 | 1 | undefined;
  /** A dense or resident tensor to overwrite for each name in `stats`. The object is returned. */
  out?: { readonly [Name in StatName]?: DenseInput<TypedArray> | undefined } | undefined;
}

/** What `statsPool` returns for options `O`: its `out`, or else a tensor for each name in its `stats`. */
export type StatsResult<D, O, X = unknown> = O extends { out: infer Out extends object }
  ? Out
  : O extends { stats: readonly (infer Names extends StatName)[] }
    ? { [Name in Names]: Result<StatArrays<D>[Name], O> & ImageSize<X, O> }
    : never;

const sameType = (type: CellType) => type;
const int32 = () => INT32;

/** What the kernels call each statistic, and its type for a type of x. */
const STATISTICS: Record<StatName, { code: Statistic; typeFor: (type: CellType) => CellType }> = {
  min: { code: Statistic.Min, typeFor: sameType },
  max: { code: Statistic.Max, typeFor: sameType },
  argmin: { code: Statistic.ArgMin, typeFor: int32 },
  argmax: { code: Statistic.ArgMax, typeFor: int32 },
  mean: { code: Statistic.Mean, typeFor: realType },
  rms: { code: Statistic.Rms, typeFor: realType },
  variance: { code: Statistic.Variance, typeFor: realType },
  std: { code: Statistic.Std, typeFor: realType },
  sum: { code: Statistic.Sum, typeFor: (type) => (isFloat(type) ? type : FLOAT64) },
  count: { code: Statistic.Count, typeFor: int32 },
};

const NAMES = /* @__PURE__ */ Object.keys(STATISTICS) as StatName[];
const OPTIONS = /* @__PURE__ */ WINDOW_OPTIONS.concat('stats', 'ddof', MISSING_OPTIONS, 'layout', 'out', 'resident');
const ANY_TYPE = { types: ALL_TYPES };

const anyName = () => NAMES.map((name) => show(name)).join(', ');

/** Each name once, in the order given. */
function readNames(stats: unknown): StatName[] {
  if (!Array.isArray(stats) || stats.length === 0)
    throw (Array.isArray(stats) ? wrongValue : wrongKind)('stats', stats, `a list of one or more of ${anyName()}`);
  const names: StatName[] = [];
  for (let i = 0; i < stats.length; i++) {
    const name = stats[i];
    if (!NAMES.includes(name)) {
      const hint = ['median', 'quantile', 'mode'].includes(name) ? `. Use ${name}Pool for that` : '';
      throw (typeof name === 'string' ? wrongValue : wrongKind)(`stats[${i}]`, name, `one of ${anyName()}${hint}`);
    }
    if (!names.includes(name)) names.push(name);
  }
  return names;
}

function readDdof(ddof: unknown = 0): number {
  if (ddof === 0 || ddof === 1) return ddof;
  throw (typeof ddof === 'number' ? wrongValue : wrongKind)('ddof', ddof, '0 or 1');
}

/** The tensor that `out` has for each name. */
function readOutTensors(given: unknown, names: readonly StatName[]): unknown[] {
  const out = readObject('out', given, `{ ${names.join(', ')} }`);
  return names.map((name) => {
    const tensor = out[name];
    if (tensor === undefined) throw wrongKind(`out.${name}`, tensor, 'a tensor: out has one for each name in stats');
    return tensor;
  });
}

/** @internal */
export function statistics(kernels: Kernels, given: unknown, givenOptions: unknown): unknown {
  const options = readOptions('statsPool', givenOptions, OPTIONS);
  const x = readInput('x', given, ANY_TYPE, options);
  const names = readNames(options.stats);
  const ddof = readDdof(options.ddof);
  if (names.includes('argmin') || names.includes('argmax')) checkIndexable('x', x);
  const windows = readWindows(x, options);
  const missing = readMissing(options, x);
  const { out } = options;
  const outTensors = out === undefined ? [] : readOutTensors(out, names);
  const outs = outTensors.map((tensor, i) => readOut(`out.${names[i]}`, tensor, windows.output));

  const storage = readStorage(options);
  const others = [x, missing.mask];
  const codes: Statistic[] = [];
  const targets: Target[] = [];
  for (let i = 0; i < names.length; i++) {
    const { code, typeFor } = STATISTICS[names[i]];
    const own = outs[i];
    codes.push(code);
    targets.push(new Target(kernels, typeFor(x.type), windows.output, storage, own, others));
    if (own) others.push(own.operand);
  }
  if (targets[0].cells > 0) {
    let wanted = 0;
    const ordered: Target[] = [];
    for (let code = 0; code < NAMES.length; code++) {
      const i = codes.indexOf(code);
      if (i < 0) continue;
      wanted |= 1 << code;
      ordered.push(targets[i]);
    }
    kernels.setCells(windows, missing);
    runDense(kernels, [x], ordered, (engine) => engine.poolStatistics(wanted, ddof), Slot.Statistic);
  }

  const results: Record<string, unknown> = {};
  for (let i = 0; i < names.length; i++) results[names[i]] = targets[i].finish(x.image);
  return out && names.every((name, i) => results[name] === outTensors[i]) ? out : results;
}
