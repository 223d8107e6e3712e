// The bound on a call's memory, with windows far larger than a tile. The reference would take hours on these, so
// results are checked at a few windows, and gradients by an identity.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { outputShape } from 'wasm-pooling';
import { assertSameBits } from '../support/compare.mjs';
import { product } from '../support/reference.mjs';
import { MIB, randomTensor, seededRandom, testPool } from '../support/tensors.mjs';

const sliding = (kernel, stride = 1, dilation = 1) => ({
  kernel,
  stride,
  dilation,
  padding: kernel.map((size) => (size * dilation) >> 1),
});

/** Channels come last. */
const CASES = {
  'an image': [[1, 700, 800, 4], sliding([451, 501])],
  'a volume': [[1, 120, 130, 140, 1], sliding([81, 91, 101])],
  'a signal': [[1, 2_000_003, 1], sliding([700_001])],
  'a stereo signal with a stride': [[1, 1_500_000, 2], sliding([600_000], 3)],
  'a few long rows': [[1, 4, 600_000, 1], sliding([3, 400_001])],
  'a signal with a small dilation': [[1, 2_000_003, 1], sliding([250_001], 2, 3)],
  'a stereo signal with a vast dilation': [[1, 1_500_000, 2], sliding([21], 1, 50_021)],
  'a signal with a vast dilation and a stride': [[1, 2_500_000, 1], sliding([400], 3, 2500)],
  'a signal in a few dilated windows': [[1, 3_000_000, 1], { ...sliding([300_000], 1, 10), padding: [0] }],
  'channels shorter than their dilation': [[1, 130_000, 16], { ...sliding([2], 1, 130_000), padding: [65_000] }],
  'an image smaller than its dilation': [[1, 300, 400, 16], { ...sliding([3, 3], 1, 420), padding: [420, 420] }],
  'an image in as much padding': [[1, 1200, 1200, 1], { ...sliding([1200, 1200]), padding: [0, 3000] }],
};

/** A function that calls a new pool, and checks that its memory has stayed in proportion: to `x`, for a few
 * float64 tensors between steps, and to the longest line of a window, for the buffers of a tile that holds two. */
async function boundedPool({ data, shape }, { kernel, dilation }) {
  const line = Math.min(Math.max(...kernel) * dilation * shape.at(-1), data.length);
  const pool = await testPool();
  const before = pool.memoryBytes;
  return (method, ...args) => {
    const [result, grown] = [pool[method](...args), pool.memoryBytes - before];
    assert.ok(
      grown <= 64 * MIB + 48 * data.length + 256 * line,
      `${method}: ${grown / MIB} MiB for ${data.length} cells`,
    );
    return result;
  };
}

/** The offsets of the cells in an output's window, in order. */
function windowOf({ shape }, { kernel, stride, dilation, padding }, pooledShape, output) {
  let [offsets, rest, pitch] = [[output % shape.at(-1)], Math.floor(output / shape.at(-1)), shape.at(-1)];
  for (let axis = kernel.length - 1; axis >= 0; axis--) {
    const [size, start] = [shape[axis + 1], (rest % pooledShape[axis + 1]) * stride - padding[axis]];
    const longer = [];
    for (let cell = start; cell < Math.min(start + kernel[axis] * dilation, size); cell += dilation)
      if (cell >= 0) for (const offset of offsets) longer.push(cell * pitch + offset);
    [offsets, rest, pitch] = [longer, Math.floor(rest / pooledShape[axis + 1]), pitch * size];
  }
  return offsets;
}

function someWindows(x, window) {
  const [pooledShape, random] = [outputShape(x, window), seededRandom(3)];
  const outputs = [0, random(), 0.5, random(), 1].map((part) => Math.floor(part * (product(pooledShape) - 1)));
  const windows = outputs.map((output) => [output, windowOf(x, window, pooledShape, output)]);
  return windows.filter(([, offsets]) => offsets.length > 0);
}

const sum = (cells, term) => cells.reduce((total, cell, i) => total + term(cell, i), 0);
const assertClose = (actual, expected, magnitude) =>
  assert.ok(Math.abs(actual - expected) <= 1e-5 * magnitude, `${actual}, not ${expected}`);

const norm = (p) => (cells) => sum(cells, (cell) => Math.abs(cell) ** p) ** (1 / p);
const mean = (cells) => sum(cells, (cell) => cell) / cells.length;
const least = (cells) => cells.reduce((a, b) => Math.min(a, b));
const ignoringZeros = (reduce) => (cells) => (cells.some(Boolean) ? reduce(cells.filter(Boolean)) : 0);
/** The method, its options, and what a window of cells gives. */
const FORWARD = [
  ['maxPool', {}, (cells) => cells.reduce((a, b) => Math.max(a, b))],
  ['minPool', { ignore: 0 }, ignoringZeros(least)],
  ['avgPool', {}, mean],
  ['avgPool', { ignore: 0 }, ignoringZeros(mean)],
  ['lpPool', { p: 2 }, norm(2)],
  ['lpPool', { p: 3 }, norm(3)],
];

for (const [name, [shape, window]] of Object.entries(CASES)) {
  const options = { layout: 'NHWC', density: 0.9 };
  const [x, bytes] = [Float32Array, Uint8Array].map((Type) => randomTensor(shape, { ...options, Type }));
  x.data = x.data.map(Math.abs);

  test(`wide windows on ${name} are pooled within the bound`, async () => {
    const [call, windows] = [await boundedPool(x, window), someWindows(x, window)];
    for (const [input, calls] of [
      [x, FORWARD],
      [bytes, FORWARD.slice(0, 3)],
    ])
      for (const [method, own, reduce] of calls) {
        const { data } = call(method, input, { ...window, ...own });
        for (const [output, offsets] of windows) {
          const expected = reduce(offsets.map((offset) => input.data[offset]));
          assertClose(data[output], expected, expected);
        }
      }
    const { indices } = call('maxPoolWithIndices', bytes, window);
    for (const [output, offsets] of windows) {
      const winner = offsets.reduce((best, offset) => (bytes.data[offset] > bytes.data[best] ? offset : best));
      assert.equal(indices.data[output], Math.floor(winner / shape.at(-1)));
    }
  });

  test(`wide windows on ${name} give their gradients within the bound`, async () => {
    const [call, dy] = [
      await boundedPool(x, window),
      randomTensor(outputShape(x, window), { layout: 'NHWC', seed: 2 }),
    ];
    const { indices } = call('maxPoolWithIndices', x, window);
    const calls = [['maxPool'], ['maxPool', {}, { indices }], ['avgPool']];
    calls.push(['avgPool', { ignore: 0 }], ...[1, 2, 3].map((p) => ['lpPool', { p }]));
    for (const [method, own, saved] of calls) {
      const all = { ...window, ...own };
      const dx = call(`${method}Backward`, x, dy, { ...all, ...saved });
      // Each of these poolings scales with x, so by Euler's theorem dx·x is dy·y.
      const y = call(method, x, all).data.map((cell) => (cell === -Infinity ? 0 : cell));
      const [expected, size] = [sum(y, (cell, i) => cell * dy.data[i]), norm(2)(y.map((cell, i) => cell * dy.data[i]))];
      const actual = sum(x.data, (cell, i) => cell * dx.data[i]);
      assertClose(actual, expected, 10 * size);
    }
  });
}

test('under a cap that one thread needs, a pool of several still answers', async () => {
  const [x, window] = [randomTensor([1, 1, 1024, 1024]), sliding([201, 201])];
  const single = await testPool({ threads: 1 });
  const expected = single.avgPool(x, window);
  const pool = await testPool({ threads: 3, maxMemoryBytes: single.memoryBytes + 2 * MIB });
  assertSameBits(pool.avgPool(x, window), expected);
});

test('a norm of vast order shares the gradient of a wide window evenly among its greatest cells', async () => {
  const x = { data: new Float32Array(600 * 600).fill(0.5), shape: [600, 600], layout: 'HW' };
  const [greatest, window] = [[300 * 600 + 290, 300 * 600 + 310, 310 * 600 + 300], sliding([301, 301])];
  const dy = { ...x, data: new Float32Array(x.data.length) };
  for (const cell of greatest) x.data[cell] = 2;
  dy.data[300 * 600 + 300] = 3;
  const { data } = (await testPool()).lpPoolBackward(x, dy, { ...window, p: 1e18 });
  for (const cell of greatest) assertClose(data[cell], 1, 1);
});

test('many channels give the same cells, whether tiles, two steps or strips pool them', async () => {
  const pool = await testPool();
  for (const window of [sliding([3, 3], 1, 12), sliding([3, 3], 2, 18), sliding([13, 13]), sliding([7, 7])]) {
    const x = randomTensor([1, 61, 67, 300], { layout: 'NHWC' });
    const dy = randomTensor(outputShape(x, window), { layout: 'NHWC', seed: 2 });
    dy.data = dy.data.map((cell) => Math.round(cell * 16));
    // With the channels first, each plane is one tile.
    const [planes, dyPlanes] = [x, dy].map((tensor) => pool.toLayout(tensor, 'NCHW'));
    assertSameBits(pool.maxPool(x, window), pool.toLayout(pool.maxPool(planes, window), 'NHWC'));
    const expected = pool.toLayout(pool.maxPoolBackward(planes, dyPlanes, window), 'NHWC');
    assert.deepEqual(
      pool.maxPoolBackward(x, dy, window).data.map((cell) => cell + 0),
      expected.data.map((cell) => cell + 0),
    );
  }
});

test('a large input whose windows fit a tile needs no tensor between two steps', async () => {
  const x = { data: new Float32Array(260 * 260 * 512).fill(2), shape: [1, 260, 260, 512], layout: 'NHWC' };
  const pool = await testPool({ maxMemoryBytes: 64 * MIB });
  assert.ok(pool.maxPool(x, sliding([25, 25], 2)).data.every((cell) => cell === 2));
});
