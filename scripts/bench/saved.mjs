// Reads saved runs, and joins them, so that one set can be measured again without the rest.
import { readFileSync } from 'node:fs';
import { StepError } from '../toolchain/shell.mjs';

/** @typedef {import('./browser.mjs').Report} Report */

/** Each set that `later` has replaces that of `earlier`. @param {Report} earlier @param {Report} later @returns {Report} */
export function joinRuns(earlier, later) {
  for (const trait of /** @type {const} */ (['browser', 'machine', 'pace']))
    if (earlier[trait] !== later[trait])
      throw new StepError(
        `The runs cannot be joined: the ${trait} of one is ${earlier[trait]}, and of another ${later[trait]}.`,
      );
  const isRenewed = (/** @type {string} */ set) => later.rows.some((row) => row.set === set);
  const contenders = [...earlier.contenders, ...later.contenders];
  return {
    ...later,
    rows: [...earlier.rows.filter(({ set }) => !isRenewed(set)), ...later.rows],
    partialSets: [...earlier.partialSets.filter((set) => !isRenewed(set)), ...later.partialSets.filter(isRenewed)],
    contenders: [...new Map(contenders.map((each) => [`${each.library} ${each.threadsAsked}`, each])).values()],
    downloads: later.downloads.length > 0 ? later.downloads : earlier.downloads,
    seconds: earlier.seconds + later.seconds,
  };
}

/** @param {string[]} files @returns {Report} */
export const readRuns = (files) => files.map((file) => JSON.parse(readFileSync(file, 'utf8'))).reduce(joinRuns);
