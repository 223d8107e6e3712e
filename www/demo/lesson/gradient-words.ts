// Works out the backward pass: how an output shares its gradient out, and how an input adds up what it gets.

import type { Settings } from '../settings/values';
import { formatValue } from '../shared/numbers';
import { addend, cut, decimalsFor, outcome, superscript, total } from './arithmetic';
import type { PoolWindow, Share } from './model';
import { countedPadding, tieWords, type Words } from './result-words';

const MOST_EXAMPLES = 3;
const MOST_ADDENDS = 16;

function winnerWords(window: PoolWindow, settings: Settings): Words {
  const { gradient, winner } = window;
  return [
    `${gradient} × 1 = ${gradient} for the winner (${settings.grid[winner]}), ${gradient} × 0 = 0 for the rest`,
    `Only the winner moves this output, so it takes the whole gradient.${tieWords(window, settings)}`,
  ];
}

function averageWords(window: PoolWindow, settings: Settings): Words {
  const { gradient, cells, shares } = window;
  const zeros = countedPadding(window, settings);
  const count = cells.length + zeros;
  return [
    `${gradient} / ${count} ${outcome(shares[cells[0]], gradient / count)} for each cell`,
    `Every cell that was averaged takes an equal share.${zeros ? ' The shares of the padding are lost.' : ''}`,
  ];
}

function normWords({ gradient, cells, shares, value }: PoolWindow, { grid, p }: Settings): Words {
  const shareOf = new Map(cells.filter((at) => grid[at] !== 0).map((at) => [grid[at], shares[at]]));
  const largestFirst = [...shareOf].sort(([a], [b]) => Math.abs(b) - Math.abs(a));
  const power = p > 2 ? superscript(p - 1) : '';
  const examples = largestFirst.slice(0, MOST_EXAMPLES).map(([x, share]) => {
    const signed = Math.sign(x) * gradient;
    const stepsGive = (decimals: number) => signed * (Math.abs(x) / cut(value, decimals)) ** (p - 1);
    const decimals = decimalsFor(share, stepsGive);
    const steps =
      p === 1 ? `${gradient} × sign(${x})` : `${signed} × (${Math.abs(x)} / ${cut(value, decimals)})${power}`;
    return `${steps} ${outcome(share, stepsGive(decimals))}`;
  });
  return [
    [...examples, ...(shareOf.size > MOST_EXAMPLES ? ['…'] : [])].join(';  '),
    p === 1
      ? 'A cell takes the whole gradient, with the sign of its value.'
      : `A cell takes gradient × (its size / the result)${power}, with the sign of its value. The largest come first.`,
  ];
}

export function sharingWords(window: PoolWindow, settings: Settings): Words {
  if (window.shares.every((share) => share === 0))
    return [`${window.gradient} × 0 = 0 for every cell`, 'No cell of the input moves this output.'];
  const words = settings.operation === 'avg' ? averageWords : settings.operation === 'lp' ? normWords : winnerWords;
  const [formula, rule] = words(window, settings);
  return [formula, window.cells.length < window.covered.length ? `${rule} A missing cell gets none.` : rule];
}

export function gatheringWords(shares: Share[], sum: number): Words {
  if (shares.length === 0) return ['0', 'This cell moves no output, so it gets no gradient.'];
  if (shares.length === 1) return [formatValue(sum), 'This cell gets a share from the one output that is lit.'];
  const amountsTo = (decimals: number) => shares.map(({ amount }) => cut(amount, decimals));
  const amounts = amountsTo(decimalsFor(sum, (decimals) => total(amountsTo(decimals))));
  const terms = [...amounts.slice(0, MOST_ADDENDS).map(addend), ...(shares.length > MOST_ADDENDS ? ['…'] : [])];
  return [
    `${terms.join(' + ')} ${outcome(sum, total(amounts))}`,
    `Windows overlap, so this cell adds up its shares from the ${shares.length} outputs that are lit.`,
  ];
}
