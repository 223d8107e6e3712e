// Corners of the contract, with results written out in full. They check the reference as well as the package.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as reference from '../support/reference.mjs';
import { csrOf, FLOAT_TYPES, LAYOUTS, testPool } from '../support/tensors.mjs';

const pool = await testPool();
const INF = Infinity;

/** Each is one channel of a signal, unless it states its `sizes`. */
const CASES = {
  'ceilMode drops a window that starts past the data': {
    maxPool: { kernel: 2, padding: 1, ceilMode: true },
    x: [4, 7, 2],
    y: [4, 7],
  },
  'what ceilMode overhangs is never counted': {
    avgPool: { kernel: 3, stride: 2, padding: 1, ceilMode: true, countIncludePad: true },
    x: [3, 6, 9, 12],
    y: [3, 9, 6],
    dy: [6, 6, 6],
    dx: [2, 4, 2, 5],
  },
  'ceilMode allows a kernel larger than the input': {
    maxPool: { kernel: 3, stride: 2, ceilMode: true },
    x: [1, 2],
    y: [2],
  },
  'same padding allows for dilation': {
    maxPool: { kernel: 3, stride: 1, dilation: 2, padding: 'same' },
    x: [5, 1, 4, 2, 3],
    y: [5, 2, 5, 2, 4],
  },
  'same padding puts the odd cell at the end': {
    avgPool: { kernel: 3, stride: 2, padding: 'same' },
    x: [3, 6, 9, 18],
    y: [6, 13.5],
    dy: [3, 2],
    dx: [1, 1, 2, 1],
  },
  'same-lower padding puts the odd cell at the beginning': {
    avgPool: { kernel: 3, stride: 2, padding: 'same-lower' },
    x: [3, 6, 9, 18],
    y: [4.5, 11],
  },
  'a NaN wins wherever it is in its window': {
    maxPool: { kernel: 3 },
    x: [NaN, 1, 2, 1, NaN, 2, 1, 2, NaN, 1, 2, 3, NaN, 5, NaN],
    y: [NaN, NaN, NaN, 3, NaN],
    indices: [0, 4, 8, 11, 12],
    dy: [1, 2, 3, 4, 5],
    dx: [1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 4, 5, 0, 0],
  },
  'NaN and Infinity stay in their own windows': {
    avgPool: { kernel: 2, stride: 1 },
    x: [1, NaN, 1, 3, INF, 5, 7],
    y: [NaN, NaN, 2, INF, INF, 6],
  },
  'a window of only -Infinity has a winner': {
    maxPool: { kernel: 2 },
    x: [1, 2, -INF, -INF],
    y: [2, -INF],
    indices: [1, 2],
    dy: [10, 20],
    dx: [0, 10, 20, 0],
  },
  'the maximum of no cell is -Infinity, and passes no gradient': {
    maxPool: { kernel: 2, dilation: 2, padding: 1 },
    x: [7],
    y: [-INF],
    indices: [-1],
    dy: [3],
    dx: [0],
  },
  'the average of no cell is 0': {
    avgPool: { kernel: 1, padding: 1 },
    x: [7],
    y: [0, 7, 0],
    dy: [1, 2, 4],
    dx: [2],
  },
  'padding never wins': {
    maxPool: { kernel: 2, stride: 1, padding: 1 },
    x: [-3, -5],
    y: [-3, -3, -5],
    indices: [0, 0, 1],
    dy: [1, 2, 4],
    dx: [3, 4],
  },
  'a tie goes to the first cell': {
    maxPool: { kernel: 2, stride: 1 },
    x: [5, 5, 5],
    y: [5, 5],
    indices: [0, 1],
    dy: [1, 10],
    dx: [1, 10, 0],
  },
  'first means first in row-major order': {
    maxPool: { kernel: 2 },
    sizes: [2, 2],
    x: [0, 5, 5, 0],
    y: [5],
    indices: [1],
    dy: [1],
    dx: [0, 1, 0, 0],
  },
  'the absent cells of a CSR tensor are zeros that can win': {
    maxPool: { kernel: 2 },
    x: [-2, 0, -4, -1, 0, 0],
    y: [0, -1, 0],
    indices: [1, 3, 4],
    dy: [1, 2, 3],
    dx: [0, 1, 0, 2, 3, 0],
  },
  'relu passes no gradient at or below zero': {
    maxPool: { kernel: 2, relu: true },
    x: [-2, -1, 0, 0, -1, 3],
    y: [0, 0, 3],
    indices: [-1, -1, 5],
    dy: [1, 2, 4],
    dx: [0, 0, 0, 0, 0, 4],
  },
  'a kernel of one only samples': { maxPool: { kernel: 1, stride: 2 }, x: [1, 2, 3], y: [1, 3] },
  'a dilated average skips the cells between its taps': {
    avgPool: { kernel: 2, stride: 1, dilation: 2 },
    x: [2, 4, 6, 8],
    y: [4, 6],
    dy: [2, 4],
    dx: [1, 2, 1, 2],
  },
  'uneven adaptive windows overlap': { avgPool: { outputSize: 3 }, x: [2, 4, 6, 8, 10], y: [3, 6, 9] },
  'the norm of zeros has a gradient of zeros': {
    lpPool: { kernel: 2 },
    x: [0, 0, -3, 4],
    y: [0, 5],
    dy: [1, 5],
    dx: [0, 0, -3, 4],
  },
};

/** These results are small, exact numbers once rounded to float32. Adding 0 turns -0 into 0. */
const assertCells = (tensor, cells) =>
  assert.deepEqual(
    Array.from(tensor.data, (value) => Math.fround(value) + 0),
    cells,
  );

function checkCase(library, { x, y, dy, dx, indices, sizes = [x.length], ...call }, Type, layout, store) {
  const [[method, options]] = Object.entries(call);
  const tensor = (cells, shape) => store({ data: Type.from(cells), shape, layout });
  const input = tensor(x, reference.frame(1, 1, sizes, layout).shape);
  const output = library[method](input, options);
  assertCells(output, y);
  if (dy) assertCells(library[`${method}Backward`](input, tensor(dy, output.shape), options), dx);
  if (indices) assertCells(library.maxPoolWithIndices(input, options).indices, indices);
}

for (const [name, edge] of Object.entries(CASES))
  test(name, () => {
    for (const library of [reference, pool])
      for (const Type of FLOAT_TYPES)
        for (const layout of LAYOUTS)
          for (const store of [(dense) => dense, csrOf]) checkCase(library, edge, Type, layout, store);
  });
