// Says in a formula and a sentence what happens in one window.
import { type PoolWindow, placeOf } from './lesson-model';
import { formatValue } from './numbers';
import type { Settings } from './settings';

type Words = [formula: string, explanation: string];

export const operationName = ({ operation, p }: Settings) => ({ max: 'max', avg: 'average', lp: `L${p}` })[operation];

function forwardWords({ taps, value }: PoolWindow, settings: Settings): Words {
  const { operation, grid, relu, countIncludePad, p } = settings;
  const places = taps.map((tap) => placeOf(tap, settings));
  const countsPadding = operation === 'avg' && countIncludePad;
  const terms = places.flatMap((place) => {
    if (typeof place === 'number') return [grid[place]];
    return place === 'padding' && countsPadding ? [0] : [];
  });
  const inner = `${operationName(settings)}(${terms.join(', ')})`;
  const formula = `${operation === 'max' && relu ? `relu(${inner})` : inner} = ${formatValue(value)}`;
  if (!places.some((place) => typeof place === 'number')) return [formula, 'This window holds no cell of the input.'];

  const [rule, paddingRule] = {
    max: [`The greatest value in the window wins${relu ? ', if it is above zero' : ''}.`, 'Padding never wins.'],
    avg: ['Every value in the window counts the same.', `Padding ${countsPadding ? 'counts as zero' : 'is left out'}.`],
    lp: [`Magnitudes are raised to the power ${p} and added up, and the root is taken.`, 'Padding adds nothing.'],
  }[operation];
  return [formula, places.includes('padding') ? `${rule} ${paddingRule}` : rule];
}

function backwardWords({ gradient, shares }: PoolWindow, { operation }: Settings): Words {
  const received = [...shares].filter((share) => share !== 0).map(formatValue);
  if (received.length === 0) return [`gradient ${gradient} → nowhere`, 'No cell of the input affects this output.'];
  const rule = {
    max: 'The winner takes the whole gradient.',
    avg: 'Every cell of the window takes an equal share.',
    lp: 'Each cell takes a share that follows its sign and its effect on the norm.',
  }[operation];
  return [
    `gradient ${gradient} → ${received.join(', ')}`,
    `${rule} Where windows overlap, a cell adds up what it gets.`,
  ];
}

export const describe = (window: PoolWindow, settings: Settings) =>
  (settings.backward ? backwardWords : forwardWords)(window, settings);
