// Works out one window's result in a formula, and says in a sentence why.
import type { Settings } from '../settings/values';
import { formatValue } from '../shared/numbers';
import { addend, cut, decimalsFor, outcome, relation, superscript, total } from './arithmetic';
import type { PoolWindow } from './model';

/** In a formula, a term in curly brackets is left out, and one in square brackets is picked. */
export type Words = [formula: string, explanation: string];

export const operationName = ({ operation, p }: Settings) =>
  operation === 'lp' ? `L${p}` : operation.replace('avg', 'average');

/** The cells of padding that count as zeros in an average. */
export const countedPadding = (window: PoolWindow, { countIncludePad }: Settings) =>
  countIncludePad ? window.paddingTaps : 0;

export const tieWords = ({ cells, winner }: PoolWindow, { grid }: Settings) =>
  cells.some((at) => at !== winner && grid[at] === grid[winner]) ? ' Of equal values, the first wins, row by row.' : '';

const termsOf = ({ covered }: PoolWindow, { grid, missing }: Settings, write: typeof addend) =>
  covered.map((at, order) => (missing.includes(at) ? `{${grid[at]}}` : write(grid[at], order)));

function extremeWords(window: PoolWindow, settings: Settings): Words {
  const relu = settings.operation === 'max' && settings.relu;
  const call = `${settings.operation}(${termsOf(window, settings, String).join(', ')})`;
  const rule = `The ${settings.operation === 'max' ? 'greatest' : 'least'} value in the window wins${relu ? ', if it is above zero' : ''}.`;
  return [`${relu ? `relu(${call})` : call} = ${formatValue(window.value)}`, rule + tieWords(window, settings)];
}

function averageWords(window: PoolWindow, settings: Settings): Words {
  const zeros = countedPadding(window, settings);
  const [sum, count] = [cut(total(window.cells.map((at) => settings.grid[at])), 2), window.cells.length + zeros];
  const terms = `${termsOf(window, settings, addend).join(' + ')}${zeros ? ` + ${zeros} × 0` : ''}`;
  const formula = `(${terms}) / ${count} = ${sum} / ${count} ${outcome(window.value, sum / count)}`;
  return [formula, 'Add the values up, and divide by how many there are.'];
}

function normWords(window: PoolWindow, settings: Settings): Words {
  const [{ cells, value }, { grid, p }] = [window, settings];
  const [power, root] = [p > 1 ? superscript(p) : '', `${p > 2 ? superscript(p) : ''}√`];
  const terms = termsOf(window, settings, (each) => `${each < 0 ? `|${each}|` : each}${power}`).join(' + ');
  if (p === 1) return [`${terms} ${outcome(value)}`, 'Drop the signs, and add the values up.'];
  // A sum of powers can be huge or tiny.
  const sum = total(cells.map((at) => Math.abs(grid[at]) ** p));
  const isPlain = sum === 0 || (sum >= 1e-4 && sum < 1e7);
  const decimals = decimalsFor(value, (count) => Number(sum.toExponential(count)) ** (1 / p));
  const shown = Number(sum.toExponential(isPlain ? Math.max(6, decimals) : decimals));
  const [digits, exponent] = shown.toExponential().split('e');
  const figure = isPlain ? shown : `(${digits} × 10${superscript(Number(exponent))})`;
  return [
    `${root}(${terms}) ${sum ? relation(shown / sum, 1) : '='} ${root}${figure} ${outcome(value, shown ** (1 / p))}`,
    `Drop the signs, raise each value to the power ${p}, add them up, and take that root.`,
  ];
}

function sortedWords({ cells, value }: PoolWindow, { grid, operation }: Settings): Words {
  const sorted = cells.map((at) => grid[at]).sort((a, b) => a - b);
  const isPicked = (each: number, at: number) =>
    operation === 'mode' ? each === value : Math.abs(2 * at + 1 - sorted.length) <= 1;
  const list = `sorted: ${sorted.map((each, at) => (isPicked(each, at) ? `[${each}]` : each)).join(', ')} → ${operation}`;
  if (operation === 'mode') return [`${list} = ${value}`, 'The most frequent value wins, or the least of several.'];
  if (sorted.length % 2) return [`${list} = ${value}`, 'Sort the values, and take the middle one.'];
  const mean = `(${sorted.filter(isPicked).map(addend).join(' + ')}) / 2 ${outcome(value)}`;
  return [`${list} = ${mean}`, 'Sort the values, and average the middle two.'];
}

/** For each operation its words, and what becomes of padding and of a missing cell. */
const WORDS = {
  max: [extremeWords, 'never wins'],
  min: [extremeWords, 'never wins'],
  avg: [averageWords, 'is neither added nor counted'],
  lp: [normWords, 'adds nothing'],
  median: [sortedWords, 'is left out'],
  mode: [sortedWords, 'is left out'],
} as const;

export function resultWords(window: PoolWindow, settings: Settings): Words {
  const { covered, cells, value, paddingTaps } = window;
  const emptiness = covered.length
    ? 'Every cell of this window is missing.'
    : 'This window holds no cell of the input.';
  if (cells.length === 0) return [`${operationName(settings)} of nothing = ${formatValue(value)}`, emptiness];
  const [words, fate] = WORDS[settings.operation];
  const [formula, rule] = words(window, settings);
  const isCounted = settings.operation === 'avg' && settings.countIncludePad;
  const padding = paddingTaps ? ` Padding ${isCounted ? `counts as zeros: ${paddingTaps} here` : fate}.` : '';
  return [formula, `${rule}${padding}${cells.length < covered.length ? ` A missing cell ${fate}.` : ''}`];
}
