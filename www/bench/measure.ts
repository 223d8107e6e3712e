// Times a group of tasks against each other: compare, warm up, then batches in turn.
import { median } from './batch';
import type { Contender, Contenders } from './contenders';
import { jobOf } from './jobs';
import { wrongShare } from './sample';
import { isOurs } from './sets.mjs';
import type { Task } from './task';

export interface Method {
  batches: number;
  batchMs: number;
  warmUpMs: number;
  /** A task whose batches would take longer than this in all gets fewer, but at least three. */
  budgetMs: number;
  /** Which batch counts. */
  pick: 'median' | 'fastest';
}

export const METHODS = {
  full: { batches: 15, batchMs: 10, warmUpMs: 50, budgetMs: 15_000, pick: 'median' },
  quick: { batches: 5, batchMs: 4, warmUpMs: 20, budgetMs: 200, pick: 'median' },
  sweep: { batches: 3, batchMs: 2, warmUpMs: 3, budgetMs: 50, pick: 'median' },
} satisfies Record<string, Method>;

/**
 * For the tools, which look for differences of a tenth between like code. A busy machine only ever adds time, so the
 * fastest of many short batches is steadier than a median.
 */
export const TUNING_METHODS = {
  full: { batches: 31, batchMs: 2, warmUpMs: 10, budgetMs: 1000, pick: 'fastest' },
  quick: { batches: 11, batchMs: 1, warmUpMs: 5, budgetMs: 150, pick: 'fastest' },
  sweep: { batches: 4, batchMs: 0.7, warmUpMs: 1, budgetMs: 20, pick: 'fastest' },
} satisfies Record<keyof typeof METHODS, Method>;

export const timeOf = (times: number[], { pick }: Method) => (pick === 'median' ? median(times) : Math.min(...times));

const LEAST_BATCHES = 3;
/** A woken thread can take a few milliseconds to get a core of its own. */
const LEAST_THREADED_MS = 8;

/**
 * Idle threads spin before they sleep, and would take a core from the next contender, so the page waits for them.
 * Those of ONNX Runtime were seen to spin for 50 ms, and cannot be told to stop.
 */
const spinDownMs = ({ library }: Task) => (library === 'onnx' ? 80 : 10);

/** A peer that is wrong in places is still timed. Past this share of cells, it has not done the work. */
const MOST_WRONG_PEER = 0.5;

export interface Timing {
  /** The time of a call. Absent if the task failed, or asked for threads and got none. */
  ms?: number;
  batches?: number;
  /** It got only the first batches, because another peer was far ahead and so sets the ratio. */
  isOutrun?: boolean;
  /** May be fewer than the task asks for: TensorFlow.js takes at most half of the logical cores. */
  threadsUsed?: number;
  /** The share of compared cells that differ from the reference. */
  wrong?: number;
  memoryGrowth?: number | undefined;
  error?: string;
}

interface Entrant {
  task: Task;
  timing: Timing;
  contender: Contender;
  id: number;
  expectedMs: number;
  times: number[];
}

async function timeBatch({ task, timing, contender, id, expectedMs }: Entrant, leastMs: number) {
  const isThreaded = timing.threadsUsed !== 1;
  const ms = await contender.ask('batch', id, Math.max(leastMs, isThreaded ? LEAST_THREADED_MS : 0), expectedMs);
  if (isThreaded) await new Promise((resolve) => setTimeout(resolve, spinDownMs(task)));
  return ms;
}

const isNetworkPeer = ({ task }: Entrant) => task.library === 'tfjs' || task.library === 'onnx';

/** Even its best batch took twice as long as the usual one of another peer. */
const isOutrun = (entrant: Entrant, entrants: Entrant[]) =>
  isNetworkPeer(entrant) &&
  entrants.some((other) => isNetworkPeer(other) && 2 * other.expectedMs < Math.min(...entrant.times));

/** Returns a function that gives the right answer for a task, computed once for all tasks that share it. */
function expectations(contenders: Contenders, used: Set<Contender>) {
  const known = new Map<string, Float32Array>();
  return async (task: Task) => {
    const [library, key] =
      task.mode === 'job'
        ? (['loop' in jobOf(task) ? 'loop' : 'reference', String(task.job)] as const)
        : (['reference', JSON.stringify([task.problem, task.mode === 'backward'])] as const);
    let expected = known.get(key);
    if (!expected) {
      const judging = { ...task, library, threads: 1 };
      const judge = await contenders.for(judging);
      used.add(judge);
      expected = (await judge.ask('sample', await judge.ask('prepare', judging))) as Float32Array;
      known.set(key, expected);
    }
    return expected;
  };
}

/** One timing for each task, in order. A task that fails gets an error, and the others go on. */
export async function measure(tasks: Task[], contenders: Contenders, method: Method) {
  const timings = tasks.map((): Timing => ({}));
  const used = new Set<Contender>();
  const expectedFor = expectations(contenders, used);
  const entrants: Entrant[] = [];

  for (const [index, task] of tasks.entries()) {
    const timing = timings[index];
    try {
      const contender = await contenders.for(task);
      timing.threadsUsed = (await contender.ask('describe')).threads;
      // This would only repeat the task that asks for one thread.
      if (task.threads > 1 && timing.threadsUsed === 1) continue;
      used.add(contender);
      const id = await contender.ask('prepare', task);
      const sample = await contender.ask('sample', id);
      if (sample) timing.wrong = wrongShare(task, sample, await expectedFor(task));
      if (timing.wrong && (isOurs(task.library) || timing.wrong > MOST_WRONG_PEER))
        throw new Error(`wrong in ${Number((100 * timing.wrong).toPrecision(2))}% of cells`);
      const entrant = { task, timing, contender, id, expectedMs: Infinity, times: [] };
      entrant.expectedMs = await timeBatch(entrant, method.warmUpMs);
      entrants.push(entrant);
    } catch (error) {
      timing.error = (error as Error).message;
    }
  }

  for (let round = 0; round < method.batches; round++)
    for (const entrant of entrants) {
      if (round === LEAST_BATCHES && isOutrun(entrant, entrants)) entrant.timing.isOutrun = true;
      const isOverBudget = round >= LEAST_BATCHES && (round + 1) * entrant.expectedMs > method.budgetMs;
      if (isOverBudget || entrant.timing.isOutrun) continue;
      entrant.times.push(await timeBatch(entrant, method.batchMs));
      entrant.expectedMs = median(entrant.times);
    }

  for (const { timing, contender, id, times } of entrants) {
    timing.ms = timeOf(times, method);
    timing.batches = times.length;
    timing.memoryGrowth = await contender.ask('memoryGrowth', id);
  }
  for (const contender of used) await contender.ask('disposeAll');
  return timings;
}
