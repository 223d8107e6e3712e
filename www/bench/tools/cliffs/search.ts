// A seeded search for the calls that cost most for the cells that they read and write.
import type { Outcome } from '../../cliff-timer.entry';
import { siteUrl } from '../../task';
import { type Call, randomCall } from './calls';

export interface SearchOptions {
  /** Terms of traits. A call needs every trait of one term. */
  only?: string[] | undefined;
  quick?: boolean | undefined;
  seed?: number | undefined;
}

const CALLS = { quick: 400, full: 4000 };
/** So that a search for traits that no call has comes to an end. */
const MOST_DRAWS = 1_000_000;
const PATIENCE_MS = 4000;
/** The fixed cost of a call is about that of this many cells. */
const CELLS_OF_A_CALL = 5000;
/** The slowest owe something to bad luck, so this many are timed again. */
const RETIMED = 40;

class Timer {
  #worker: Worker | undefined;

  /** Gives nothing for a call that it had to end. */
  time(call: Call) {
    this.#worker ??= new Worker(siteUrl('bench/cliff-timer.entry.js'), { type: 'module' });
    const worker = this.#worker;
    return new Promise<Outcome | undefined>((resolve, reject) => {
      const timeout = setTimeout(() => resolve(this.stop()), PATIENCE_MS);
      worker.onerror = (event) => reject(new Error(event.message || 'the timing worker did not load'));
      worker.onmessage = ({ data }) => {
        clearTimeout(timeout);
        resolve(data);
      };
      worker.postMessage(call);
    });
  }

  stop(): undefined {
    this.#worker?.terminate();
    this.#worker = undefined;
  }
}

function drawCalls({ only, quick, seed = 1 }: SearchOptions) {
  const terms = only?.map((term) => term.toLowerCase().trim().split(/\s+/));
  const calls: Call[] = [];
  for (let draw = 0; draw < MOST_DRAWS && calls.length < CALLS[quick ? 'quick' : 'full']; draw++) {
    const call = randomCall(seed * MOST_DRAWS + draw);
    const traits = call?.traits.map((trait) => trait.toLowerCase());
    if (call && (!terms || terms.some((words) => words.every((word) => traits?.includes(word))))) calls.push(call);
  }
  return calls;
}

export async function searchCliffs(options: SearchOptions) {
  const timer = new Timer();
  const rows: (Call & { ms: number; nsPerCell: number })[] = [];
  const failures: (Call & { error: string })[] = [];
  const costOf = ({ ms, cells }: { ms: number; cells: number }) => ({
    ms,
    nsPerCell: (1e6 * ms) / (cells + CELLS_OF_A_CALL),
  });
  const rank = () => rows.sort((a, b) => b.nsPerCell - a.nsPerCell);
  try {
    for (const call of drawCalls(options)) {
      const outcome = (await timer.time(call)) ?? { error: `two calls took over ${PATIENCE_MS / 1000} s` };
      if ('error' in outcome) failures.push({ ...call, ...outcome });
      else rows.push({ ...call, ...costOf(outcome) });
    }
    for (const row of rank().slice(0, RETIMED)) {
      const outcome = await timer.time(row);
      if (outcome && 'ms' in outcome && outcome.ms < row.ms) Object.assign(row, costOf(outcome));
    }
    return { rows: rank(), failures };
  } finally {
    timer.stop();
  }
}
