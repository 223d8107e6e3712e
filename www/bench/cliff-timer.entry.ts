// The worker that times the calls of the search for cliffs, so that one that would take minutes can be ended.
import { Pooling, toCsr } from 'wasm-pooling';
import type { Call } from './tools/cliffs/calls';

export type Outcome = { ms: number; cells: number } | { error: string };

/** The first call also grows memory. A slow one is not worth many more. */
const CALLS = { least: 2, most: 6, budgetMs: 15 };

/** The cells of a tensor, or of an object of tensors. CSR counts its entries. */
const cellsIn = (value: object): number =>
  'data' in value
    ? (value.data as ArrayLike<number>).length
    : Object.values(value).reduce((sum, each) => sum + cellsIn(each), 0);

const pool = Pooling.create({ threads: 1 });

async function time({ setUp, source, inputs }: Call) {
  const make = new Function('pool', 'toCsr', `${setUp.join('\n')}\nreturn [() => ${source}, { ${inputs} }];`);
  const [call, tensors]: [() => object, object] = make(await pool, toCsr);
  const started = performance.now();
  let [ms, cells] = [Infinity, 0];
  for (let calls = 0; calls < CALLS.most; calls++) {
    const before = performance.now();
    if (calls >= CALLS.least && before - started > CALLS.budgetMs) break;
    const result = call();
    ms = Math.min(ms, performance.now() - before);
    cells = cellsIn(tensors) + cellsIn(result);
  }
  return { ms, cells };
}

addEventListener('message', async ({ data }: MessageEvent<Call>) =>
  postMessage(await time(data).catch((error): Outcome => ({ error: String(error) }))),
);
