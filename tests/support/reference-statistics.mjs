// A naive `statsPool`, in the form of reference.mjs. Its `variance` is the root of that, in which its accuracy is stated.
import * as reference from './reference.mjs';

/** Neumaier's sum, so that the reference's own error does not grow with the window. */
function sumOf(values) {
  let [total, lost] = [0, 0];
  for (const value of values) {
    const next = total + value;
    lost += Math.abs(total) >= Math.abs(value) ? total - next + value : value - next + total;
    total = next;
  }
  return Number.isFinite(total) ? total + lost : total;
}

const rmsOf = (values) => Math.sqrt(sumOf(values.map((value) => value * value)) / values.length);

function stdOf(values, { ddof = 0 }, real) {
  // Differences from a cell are exact where the cells are close.
  const differences = values.map((value) => value - values[0]);
  const mean = sumOf(differences) / values.length;
  const std = Math.sqrt(sumOf(differences.map((difference) => (difference - mean) ** 2)) / (values.length - ddof));
  return [std, std === 0 ? 0 : real === 'Float32Array' ? std + rmsOf(values) / 100 : rmsOf(values)];
}

/** Each gives a window's value, and the magnitude that its error is measured against. */
const OF_VALUES = {
  rms: (values) => [rmsOf(values), rmsOf(values)],
  std: stdOf,
  variance: stdOf,
  sum: (values) => [sumOf(values), sumOf(values.map(Math.abs))],
  count: (values) => [values.length, 0],
};

function ofValues(name, x, options) {
  const [windows, type] = [reference.geometry(x, options), (x.data ?? x)[Symbol.toStringTag]];
  const isInteger = type in reference.RANGES;
  const real = /8|16|Float32/.test(type) ? 'Float32Array' : 'Float64Array';
  const { shape, layout } = windows.output;
  const [data, magnitude] = [0, 1].map(() => new Float64Array(reference.product(shape)));
  const isAdditive = name === 'sum' || name === 'count';
  reference.forEachWindow(windows, reference.cellsOf(x), type, options, ({ values }, offset) => {
    [data[offset], magnitude[offset]] =
      values.length > 0 || isAdditive ? OF_VALUES[name](values, options, real) : [options.ignore ?? 0, 0];
  });
  if (name === 'sum' && isInteger) return { data, shape, layout, type: 'Float64Array' };
  return { data, shape, layout, magnitude, type: name === 'count' ? 'Int32Array' : real };
}

export function statistic(name, x, options) {
  if (name === 'mean') return reference.avgPool(x, options);
  if (name in OF_VALUES) return ofValues(name, x, options);
  const { values, indices } = reference.call(`${name.slice(-3)}PoolWithIndices`, [x, options]);
  return name.startsWith('arg') ? indices : values;
}
