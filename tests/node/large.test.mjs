// Inputs of over 1 MB, which are cut into many tiles and shared among threads.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { toCsr } from 'wasm-pooling';
import { assertMatches, assertSameBits } from '../support/compare.mjs';
import * as reference from '../support/reference.mjs';
import { convertTensors, everyCall, LAYOUTS, testPool, withOptions } from '../support/tensors.mjs';

const pools = await Promise.all([1, 2, 3].map((threads) => testPool({ threads })));

const FLOAT64 = { Type: Float64Array };
const CASES = [
  ['a network stem', [2, 19, 83, 85], { kernel: 3, stride: 2, padding: 1 }, { special: 0.001 }],
  ['wide pixels', [2, 131, 35, 37], { kernel: 2 }, { special: 0.0001 }],
  ['many tiny planes', [9, 601, 7, 7], { kernel: 2, ceilMode: true }, { ties: true }],
  ['one image of one channel', [1, 1, 367, 371], { kernel: [2, 3], stride: 2, dilation: [3, 2], padding: 2 }, FLOAT64],
  ['one long signal', [1, 2, 140_001], { kernel: 5, stride: 3, padding: 'same-lower' }, { special: 0.001 }],
  ['a volume', [1, 3, 33, 37, 39], { kernel: [3, 2, 3], stride: 2, padding: 'same' }, FLOAT64],
  ['windows wide in a row', [1, 5, 31, 901], { kernel: [1, 19], stride: [2, 1], padding: [0, 9] }, FLOAT64],
  ['windows wide both ways', [1, 6, 211, 213], { kernel: [13, 11], stride: [5, 4], padding: 5 }, { special: 0.0002 }],
  ['vast windows', [1, 2, 401, 403], { kernel: [390, 380], stride: [11, 24] }, { ties: true }],
  ['vast windows on a signal', [1, 1, 270_007], { kernel: 200_000, stride: 120_000, padding: 30_000 }, {}],
  ['uneven adaptive windows', [1, 7, 197, 199], { outputSize: [23, 10] }, {}],
  ['windows of one cell', [2, 5, 171, 173], { outputSize: [171, 173] }, { special: 0.001 }],
  ['few entries', [3, 4, 151, 153], { kernel: 3, stride: 2, padding: 1 }, { density: 0.004 }],
  ['bytes', [1, 4, 513, 515], { kernel: 4, ceilMode: true }, { Type: Uint8Array }],
];

/** Each makes a call with the tensors stored in its own way. */
const STORAGES = {
  plain: (pool, method, args) => pool[method](...args),
  resident(pool, method, args, residents) {
    const resident = (tensor) => residents[residents.push(pool.tensor(tensor)) - 1];
    const stored = convertTensors(args, resident);
    const fresh = pool[method](...stored);
    if (!fresh.data) return fresh;
    const out = resident({ ...fresh, data: fresh.data.fill(77) });
    return pool[method](...withOptions(stored, { out }));
  },
  CSR: (pool, method, args) => pool[method](...withOptions(convertTensors(args, toCsr), { sparse: true })),
};

for (const [name, shape, window, values] of CASES)
  for (const layout of LAYOUTS)
    test(`${name}, ${layout}: the reference's results, with the same bits on 1, 2 and 3 threads`, () => {
      for (const [method, ...args] of everyCall(shape, window, { ...values, layout })) {
        const expected = reference.call(method, args);
        for (const [storage, call] of Object.entries(STORAGES)) {
          const [label, residents] = [`${method} on ${storage} tensors`, []];
          const [first, ...others] = pools.map((pool) => call(pool, method, args, residents));
          assertMatches(first, expected, label);
          for (const other of others) assertSameBits(first, other, label);
          for (const tensor of residents) tensor.dispose();
        }
      }
    });

test('workers computed parts of those results', () => {
  assert.deepEqual(
    pools.map((pool) => pool.workerTasks > 0),
    [false, true, true],
  );
});
