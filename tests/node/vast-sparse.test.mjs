// CSR tensors far too large to expand, up to the limit of 2^31 - 1 cells an item.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { csrFromTriplets } from 'wasm-pooling';
import { assertCanonicalCsr, assertSameBits, isClose } from '../support/compare.mjs';
import * as reference from '../support/reference.mjs';
import { windowAt } from '../support/reference-windows.mjs';
import { LAYOUTS, MIB, seededRandom, testPool } from '../support/tensors.mjs';

const pools = await Promise.all([1, 2, 3].map((threads) => testPool({ threads })));

/** Entries at both ends of each item, where arithmetic would overflow, and in small clusters between. */
function scattered({ shape, layout }, count, seed) {
  const [random, width] = [seededRandom(seed), reference.product(shape.slice(1))];
  const cells = new Map();
  for (let i = 0; i < count; i++) {
    const column = [0, width - 1, Math.floor(random() * width)][Math.min(i % 20, 2)];
    const row = Math.floor(random() * shape[0]);
    for (const step of [0, -1, 2])
      cells.set(row * width + Math.min(width - 1, Math.max(0, column + step)), Math.fround(random() * 8 - 4));
  }
  const offsets = [...cells.keys()];
  const [rows, columns] = [offsets.map((at) => Math.floor(at / width)), offsets.map((at) => at % width)];
  return { cells, csr: csrFromTriplets({ rows, columns, values: Float32Array.from(cells.values()), shape, layout }) };
}

function planeAndPosition({ layout, cells, channels }, offset) {
  if (layout === 'NCHW') return [Math.floor(offset / cells), offset % cells];
  const pixel = Math.floor(offset / channels);
  return [Math.floor(pixel / cells) * channels + (offset % channels), pixel % cells];
}

/** The outputs within `reach` of a position's own share of each axis: among them are all whose windows hold it. */
function outputsNear(axes, position, strides, reach) {
  let outputs = [0];
  for (const [i, { size, outputs: count }] of axes.entries()) {
    const coordinate = Math.floor(position / reference.product(axes.slice(i + 1).map((axis) => axis.size))) % size;
    const middle = Math.floor(strides ? coordinate / strides : (coordinate / size) * count);
    const near = Array.from({ length: 2 * reach + 1 }, (_, j) => middle - reach + j).filter((o) => o >= 0 && o < count);
    outputs = outputs.flatMap((outer) => near.map((o) => outer * count + o));
  }
  return outputs;
}

/** `expected` maps offsets to a value and its magnitude; every other cell is 0. */
function assertEntries(actual, shape, expected) {
  assertCanonicalCsr(actual);
  assert.deepEqual(actual.shape, shape);
  const [width, cells] = [reference.product(shape.slice(1)), new Map()];
  for (let row = 0; row < shape[0]; row++)
    for (let i = actual.indptr[row]; i < actual.indptr[row + 1]; i++)
      cells.set(row * width + actual.indices[i], actual.data[i]);
  for (const offset of new Set([...cells.keys(), ...expected.keys()])) {
    const [value, magnitude] = expected.get(offset) ?? [0, 0];
    if (!isClose(cells.get(offset) ?? 0, value, magnitude, 'Float32Array'))
      assert.fail(`cell ${offset} is ${cells.get(offset)}, but should be ${value}`);
  }
}

function checkAllMethods(outline, options, { entries, seed, reach }) {
  const { input, axes, output } = reference.geometry(outline, options);
  const [x, dy] = [scattered(input, entries, seed), scattered(output, entries, seed + 1)];
  const windowOf = (plane, o) => {
    const window = windowAt(axes, o);
    const offsets = window.positions.map((position) => input.at(plane, position));
    return { ...window, offsets, values: offsets.map((offset) => x.cells.get(offset) ?? 0) };
  };
  const call = (method, ...args) => {
    const [first, ...others] = pools.map((pool) => pool[method](...args, { ...options, sparse: true }));
    for (const other of others) assertSameBits(first, other, method);
    return first;
  };

  const touched = new Map();
  for (const offset of x.cells.keys()) {
    const [plane, position] = planeAndPosition(input, offset);
    for (const o of outputsNear(axes, position, options.stride, reach))
      if (!touched.has(output.at(plane, o))) touched.set(output.at(plane, o), windowOf(plane, o));
  }
  for (const kind of ['max', 'avg', 'lp']) {
    const expected = new Map([...touched].map(([offset, window]) => [offset, reference.reduce[kind](window, options)]));
    assertEntries(call(`${kind}Pool`, x.csr), output.shape, expected);
  }
  for (const kind of ['max', 'avg']) {
    const expected = new Map();
    for (const [offset, gradient] of dy.cells) {
      const window = windowOf(...planeAndPosition(output, offset));
      reference.slopes[kind](window, options).forEach((slope, i) => {
        const [sum, magnitude] = expected.get(window.offsets[i]) ?? [0, 0];
        expected.set(window.offsets[i], [sum + slope * gradient, magnitude + Math.abs(slope * gradient)]);
      });
    }
    assertEntries(call(`${kind}PoolBackward`, x.csr, dy.csr), input.shape, expected);
  }

  const other = reference.frame(input.batch, input.channels, input.sizes, input.layout === 'NCHW' ? 'NHWC' : 'NCHW');
  const moved = [...x.cells].map(([offset, value]) => [other.at(...planeAndPosition(input, offset)), [value, 0]]);
  assertEntries(pools[1].toLayout(x.csr, other.layout, { sparse: true }), other.shape, new Map(moved));
}

for (const layout of LAYOUTS)
  test(`a tensor whose dense form would be 51 GB is pooled in little memory, ${layout}`, () => {
    const outline = reference.frame(200, 4, [4000, 4000], layout);
    checkAllMethods(outline, { kernel: 2, stride: 2, padding: 1 }, { entries: 3000, seed: 1, reach: 1 });
    for (const pool of pools) assert.ok(pool.memoryBytes < 64 * MIB);
  });

test('a handful of entries is sorted across a whole vast item', () => {
  for (let entries = 1; entries <= 12; entries++)
    for (const sizes of [[2 ** 31 - 1], [46340, 46341], [9000, 9000]]) {
      const outline = reference.frame(1, 1, sizes, 'NCHW');
      checkAllMethods(outline, { kernel: 2, stride: 1 }, { entries, seed: entries, reach: 2 });
    }
});

test('positions just below 2^31 do not overflow', () => {
  const small = (max) => fc.integer({ min: 1, max });
  const items = fc.constantFrom(
    [1, [2 ** 31 - 1]],
    [1, [2 ** 31 - 2]],
    [2, [2 ** 30 - 1]],
    [1, [46340, 46341]],
    [1, [3, 715827882]],
    [3, [238609294, 3]],
    [2 ** 24, [127]],
  );
  const windows = fc.oneof(
    fc.record({
      kernel: small(3),
      stride: small(3),
      padding: fc.constantFrom('valid', 'same', 'same-lower'),
      ceilMode: fc.boolean(),
    }),
    fc.record({ share: fc.constantFrom(0.999, 0.7, 0.31) }),
  );
  const holds = ([channels, sizes], layout, window, seed) => {
    const options = window.share ? { outputSize: sizes.map((size) => Math.ceil(size * window.share)) } : window;
    checkAllMethods(reference.frame(3, channels, sizes, layout), options, { entries: 6, seed, reach: 3 });
  };
  const settings = { seed: 1, numRuns: 100, includeErrorInReport: true };
  fc.assert(fc.property(items, fc.constantFrom(...LAYOUTS), windows, fc.nat(), holds), settings);
});
