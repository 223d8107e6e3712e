// Works out one window's result in a formula, and says in a sentence why.

import type { Settings } from '../settings/values';
import { formatValue } from '../shared/numbers';
import { addend, outcome, powerSum, superscript, total } from './arithmetic';
import type { PoolWindow } from './model';

/** In a formula, a term in curly brackets is left out. */
export type Words = [formula: string, explanation: string];

export const operationName = ({ operation, p }: Settings) =>
  ({ max: 'max', min: 'min', avg: 'average', lp: `L${p}` })[operation];

/** The cells of padding that count as zeros in an average. */
export const countedPadding = (window: PoolWindow, { countIncludePad }: Settings) =>
  countIncludePad ? window.paddingTaps : 0;

function termsOf(
  { covered }: PoolWindow,
  { grid, missing }: Settings,
  write: (value: number, order: number) => string,
) {
  return covered.map((at, order) => (missing.includes(at) ? `{${grid[at]}}` : write(grid[at], order)));
}

function extremeWords(window: PoolWindow, settings: Settings): Words {
  const { value, paddingTaps } = window;
  const relu = settings.operation === 'max' && settings.relu;
  const call = `${settings.operation}(${termsOf(window, settings, String).join(', ')})`;
  const rule = `The ${settings.operation === 'max' ? 'greatest' : 'least'} value in the window wins${relu ? ', if it is above zero' : ''}.`;
  return [
    `${relu ? `relu(${call})` : call} = ${formatValue(value)}`,
    paddingTaps ? `${rule} Padding never wins.` : rule,
  ];
}

function averageWords(window: PoolWindow, settings: Settings): Words {
  const values = window.cells.map((at) => settings.grid[at]);
  const zeros = countedPadding(window, settings);
  const [sum, count] = [Number(total(values).toFixed(2)), values.length + zeros];
  const terms = `${termsOf(window, settings, addend).join(' + ')}${zeros ? ` + ${zeros} × 0` : ''}`;
  const padding = zeros ? ` Padding counts as zeros: ${zeros} here.` : ' Padding is left out.';
  return [
    `(${terms}) / ${count} = ${sum} / ${count} ${outcome(window.value, sum / count)}`,
    `Add the values up, and divide by how many there are.${window.paddingTaps ? padding : ''}`,
  ];
}

function normWords(window: PoolWindow, settings: Settings): Words {
  const [{ cells, value, paddingTaps }, { grid, p }] = [window, settings];
  const values = cells.map((at) => grid[at]);
  const terms = termsOf(
    window,
    settings,
    (each) => `${each < 0 ? `|${each}|` : each}${p > 1 ? superscript(p) : ''}`,
  ).join(' + ');
  const sum = total(values.map((each) => Math.abs(each) ** p));
  const result = outcome(value, sum ** (1 / p));
  const padding = paddingTaps ? ' Padding adds nothing.' : '';
  if (p === 1) return [`${terms} ${result}`, `Drop the signs, and add the values up.${padding}`];
  const root = `${p > 2 ? superscript(p) : ''}√`;
  const [relation, figure] = powerSum(sum);
  return [
    `${root}(${terms}) ${relation} ${root}${figure} ${result}`,
    `Drop the signs, raise each value to the power ${p}, add them up, and take that root.${padding}`,
  ];
}

export function resultWords(window: PoolWindow, settings: Settings): Words {
  const { covered, cells, value } = window;
  if (cells.length === 0)
    return [
      `${operationName(settings)} of nothing = ${formatValue(value)}`,
      covered.length ? 'Every cell of this window is missing.' : 'This window holds no cell of the input.',
    ];
  const words = { max: extremeWords, min: extremeWords, avg: averageWords, lp: normWords }[settings.operation];
  const [formula, explanation] = words(window, settings);
  const fate = { max: 'cannot win', min: 'cannot win', avg: 'is neither added nor counted', lp: 'adds nothing' }[
    settings.operation
  ];
  return [formula, cells.length < covered.length ? `${explanation} A missing cell ${fate}.` : explanation];
}
