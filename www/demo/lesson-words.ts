// Works out one window's result in a formula, and says in a sentence why.
import { addend, outcome, powerSum, superscript, total } from './arithmetic';
import type { PoolWindow } from './lesson-model';
import { formatValue } from './numbers';
import type { Settings } from './settings';

export type Words = [formula: string, explanation: string];

export const operationName = ({ operation, p }: Settings) => ({ max: 'max', avg: 'average', lp: `L${p}` })[operation];

/** The cells of padding that count as zeros in an average. */
export const countedPadding = (window: PoolWindow, { countIncludePad }: Settings) =>
  countIncludePad ? window.paddingTaps : 0;

function extremeWords({ cells, value, paddingTaps }: PoolWindow, { grid, relu }: Settings): Words {
  const values = cells.map((at) => grid[at]);
  const call = `max(${values.join(', ')})`;
  const rule = `The greatest value in the window wins${relu ? ', if it is above zero' : ''}.`;
  return [
    `${relu ? `relu(${call})` : call} = ${formatValue(value)}`,
    paddingTaps ? `${rule} Padding never wins.` : rule,
  ];
}

function averageWords(window: PoolWindow, settings: Settings): Words {
  const values = window.cells.map((at) => settings.grid[at]);
  const zeros = countedPadding(window, settings);
  const [sum, count] = [Number(total(values).toFixed(2)), values.length + zeros];
  const terms = `${values.map(addend).join(' + ')}${zeros ? ` + ${zeros} × 0` : ''}`;
  const padding = zeros ? ` Padding counts as zeros: ${zeros} here.` : ' Padding is left out.';
  return [
    `(${terms}) / ${count} = ${sum} / ${count} ${outcome(window.value, sum / count)}`,
    `Add the values up, and divide by how many there are.${window.paddingTaps ? padding : ''}`,
  ];
}

function normWords({ cells, value, paddingTaps }: PoolWindow, { grid, p }: Settings): Words {
  const values = cells.map((at) => grid[at]);
  const terms = values.map((each) => `${each < 0 ? `|${each}|` : each}${p > 1 ? superscript(p) : ''}`).join(' + ');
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
  if (window.cells.length === 0)
    return [
      `${operationName(settings)} of nothing = ${formatValue(window.value)}`,
      'This window holds no cell of the input.',
    ];
  return { max: extremeWords, avg: averageWords, lp: normWords }[settings.operation](window, settings);
}
