// What each kernel earns: a row's time with that kernel off, over its time with all of them on.
import { timeCalls } from '../batch';
import { type Method, TUNING_METHODS, timeOf } from '../measure';
import type { Row } from '../plan';
import { chosenRows, paceOf, plannedRows, type RunOptions } from '../run';
import type { Prepared } from '../task';
import { type Kernel, startWithSwitches } from './switches';

const BEST_ROWS = 5;
const WORST_ROWS = 2;

function kernelsReached(prepared: Prepared, kernels: Kernel[]) {
  const before = kernels.map((kernel) => kernel.runs());
  prepared.call();
  return kernels.filter((kernel, id) => kernel.runs() !== before[id]);
}

/** The gain of each of `kernels`, from batches taken in turn. */
async function gainsOf({ call }: Prepared, kernels: Kernel[], method: Method) {
  const variants = [undefined, ...kernels].map((off) => ({ off, times: [] as number[] }));
  for (let round = 0; round < method.batches; round++)
    for (const { off, times } of variants) {
      off?.turn(false);
      const runs = off?.runs();
      times.push(await timeCalls(call, method.batchMs));
      if (off?.runs() !== runs) throw new Error(`${off?.name} ran though it was switched off`);
      off?.turn(true);
    }
  const [allOn, ...eachOff] = variants.map(({ times }) => timeOf(times, method));
  return eachOff.map((ms) => ms / allOn);
}

export async function weighKernels(options: RunOptions) {
  const { runtime, kernels } = await startWithSwitches();
  async function withPrepared<Result>({ ours }: Row, use: (prepared: Prepared) => Promise<Result>) {
    const prepared = await runtime.prepare(ours);
    const result = await use(prepared);
    await prepared.dispose?.();
    return result;
  }

  // A row with a pool of its own would run on another instance, whose switches are all on.
  const rows = chosenRows(plannedRows(options), options).filter(
    ({ ours }) => ours.library === 'ours' && ours.mode !== 'own-pool',
  );
  const reached = new Map(kernels.map((kernel) => [kernel, [] as { row: Row; gain: number }[]]));
  for (const [done, row] of rows.entries()) {
    options.onProgress?.({ done, total: rows.length, next: row, rows: [] });
    await withPrepared(row, async (prepared) => {
      const running = kernelsReached(prepared, kernels);
      const switched = running.filter(({ hasSwitch }) => hasSwitch);
      const gains = switched.length > 0 ? await gainsOf(prepared, switched, TUNING_METHODS[paceOf(options)]) : [];
      for (const kernel of running) reached.get(kernel)?.push({ row, gain: gains[switched.indexOf(kernel)] ?? NaN });
    });
  }

  const earnings = [];
  for (const [kernel, gains] of reached) {
    const byGain = (a: { gain: number }, b: { gain: number }) => b.gain - a.gain;
    const ranked = kernel.hasSwitch ? gains.toSorted(byGain) : [];
    const best = ranked.splice(0, BEST_ROWS);
    const worst = ranked.slice(-WORST_ROWS);
    // The extremes of many rough gains owe much to luck, so they are taken again, with care.
    if (paceOf(options) !== 'full')
      for (const each of [...best, ...worst])
        [each.gain] = await withPrepared(each.row, (prepared) => gainsOf(prepared, [kernel], TUNING_METHODS.full));
    const { name, hasSwitch } = kernel;
    earnings.push({ name, hasSwitch, gains, best: best.sort(byGain), worst: worst.sort(byGain) });
  }
  return { rows: rows.map(({ name }) => name), earnings };
}
