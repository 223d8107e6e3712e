// Inputs of over 1 MB, which are cut into many tiles and shared among threads.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkEverywhere } from '../support/storages.mjs';
import { everyCall, LAYOUTS, testPool } from '../support/tensors.mjs';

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
  ['whole columns', [1, 2, 301, 703], { kernel: [301, 1] }, { ties: true }],
  ['tall windows', [1, 1, 207, 2003], { kernel: [70, 3], padding: [2, 1] }, { ...FLOAT64, special: 0.0001 }],
  ['uneven adaptive windows', [1, 7, 197, 199], { outputSize: [23, 10] }, {}],
  ['windows of one cell', [2, 5, 171, 173], { outputSize: [171, 173] }, { special: 0.001 }],
  ['few entries', [3, 4, 151, 153], { kernel: 3, stride: 2, padding: 1 }, { density: 0.004 }],
  ['bytes', [1, 4, 513, 515], { kernel: 4, ceilMode: true }, { Type: Uint8Array }],
  [
    'signed bytes in wide windows',
    [1, 3, 301, 307],
    { kernel: [9, 15], stride: [4, 3], padding: 4 },
    { Type: Int8Array },
  ],
  ['a raster of 16 bits', [1, 1, 523, 521], { kernel: 2, ceilMode: true }, { Type: Uint16Array, special: 0.3 }],
  ['samples of 16 bits', [1, 2, 150_001], { outputSize: 311 }, { Type: Int16Array }],
  ['counts of 32 bits', [1, 3, 211, 213], { kernel: 3, stride: 2, padding: 1 }, { Type: Uint32Array, special: 0.3 }],
  ['vast windows of 32 bits', [1, 1, 401, 403], { kernel: [390, 380], stride: [11, 24] }, { Type: Int32Array }],
];

for (const [name, shape, window, values] of CASES)
  for (const layout of LAYOUTS)
    test(`${name}, ${layout}: the reference's results, with the same bits on 1, 2 and 3 threads`, () => {
      for (const [method, ...args] of everyCall(shape, window, { ...values, layout }))
        checkEverywhere(pools, method, args);
    });

test('workers computed parts of those results', () => {
  assert.deepEqual(
    pools.map((pool) => pool.workerTasks > 0),
    [false, true, true],
  );
});
