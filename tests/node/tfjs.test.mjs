// The TensorFlow.js plug-in: the faults that it mends, registering and restoring, and training.
import assert from 'node:assert/strict';
import { after, beforeEach, describe, test } from 'node:test';
import { Pooling } from 'wasm-pooling';
import { registerPoolingKernels } from 'wasm-pooling/tfjs';
import { trainer } from '../../www/bench/libraries/network.mjs';
import { BACKENDS, tf, useBackend, withPlugin } from '../support/tfjs-setup.mjs';

const pool = await Pooling.create({ threads: 2 });
after(() => pool.dispose());

const valuesOf = (tensor) => [...tensor.dataSync()];
const counting = (shape) => tf.reshape(tf.range(1, 1 + tf.util.sizeFromShape(shape)), shape);
const negatives = () => tf.tensor([-4, -3, -2, -1], [1, 2, 2, 1]);
const gradientOf = (pooled, x) => valuesOf(tf.grad(pooled)(x));

/** Calls that the wasm backend of TensorFlow.js 4.22 gets wrong, with dy of ones. */
const MENDED = [
  [
    'the max gradient of negative values',
    () => gradientOf((x) => tf.maxPool(x, 2, 2, 'valid'), negatives()),
    [0, 0, 0, 1],
  ],
  [
    'the argmax of negative values',
    () => Object.values(tf.maxPoolWithArgmax(negatives(), 2, 2, 'valid')).flatMap(valuesOf),
    [-1, 3],
  ],
  ['3-D max of negative values', () => valuesOf(tf.maxPool3d(tf.neg(counting([1, 2, 2, 2, 1])), 2, 2, 'valid')), [-1]],
  [
    "the average gradient with 'same'",
    () => gradientOf((x) => tf.avgPool(x, 2, 1, 'same'), negatives()),
    [0.25, 0.75, 0.75, 2.25],
  ],
  ["max with 'ceil'", () => valuesOf(tf.maxPool(counting([1, 3, 3, 1]), 2, 2, 0, 'ceil')), [5, 6, 8, 9]],
  [
    "the max gradient with 'ceil'",
    () => gradientOf((x) => tf.maxPool(x, 2, 2, 0, 'ceil'), counting([1, 3, 3, 1])),
    [0, 0, 0, 0, 1, 1, 0, 1, 1],
  ],
  [
    "3-D 'same' with a stride past the window",
    () => valuesOf(tf.maxPool3d(counting([1, 1, 1, 6, 1]), 1, 3, 'same')),
    [1, 4],
  ],
];

test('TensorFlow.js alone is still wrong on each mended call', async () => {
  await useBackend('wasm');
  for (const [what, call, right] of MENDED) assert.notDeepEqual(tf.tidy(call), right, what);
});

for (const backend of BACKENDS)
  describe(`on the ${backend} backend`, () => {
    beforeEach(() => useBackend(backend));

    for (const [what, call, right] of MENDED)
      test(`${what} is right`, () => assert.deepEqual(withPlugin(pool, call), right));

    // An undisposed pool shows nothing of itself, but a disposed one throws whenever it is called.
    test(`2-D forward pooling is ${backend === 'wasm' ? 'left to XNNPACK only where that is faster' : 'always ours'}`, async () => {
      const disposed = await Pooling.create({ threads: 1 });
      disposed.dispose();
      const pooling = (shape, window, strides) => () =>
        withPlugin(disposed, () => tf.maxPool(tf.zeros(shape), window, strides, 'same').shape);
      assert.throws(pooling([1, 512, 512, 1], 2, 2), /dispose/);
      assert.throws(pooling([1, 20, 20, 256], 5, 1), /dispose/);
      if (backend === 'wasm') assert.deepEqual(pooling([1, 56, 56, 64], 3, 2)(), [1, 28, 28, 64]);
      else assert.throws(pooling([1, 56, 56, 64], 3, 2), /dispose/);
    });

    test('a tiny tensor is left to TensorFlow.js only where that is right', async () => {
      const disposed = await Pooling.create({ threads: 1 });
      disposed.dispose();
      const run = (call) => () => withPlugin(disposed, () => valuesOf(call()));
      const cube = (value) => tf.fill([1, 2, 2, 2, 1], value);
      assert.deepEqual(run(() => tf.avgPool3d(cube(3), 2, 2, 'valid'))(), [3]);
      assert.deepEqual(run(() => tf.grad((x) => tf.avgPool3d(x, 2, 2, 'same'))(cube(3)))(), Array(8).fill(0.125));
      if (backend === 'cpu') assert.deepEqual(run(() => tf.maxPool3d(cube(-3), 2, 2, 0))(), [-3]);
      for (const call of [
        () => tf.avgPool3d(cube(3), 2, 1, 'same'),
        () => tf.avgPool3d(tf.ones([1, 2, 32, 32, 8]), 2, 2, 'valid'),
        () => tf.maxPool3d(cube(NaN), 2, 2, 'valid'),
        () => tf.maxPool3d(cube(-Infinity), 2, 2, 'valid'),
      ])
        assert.throws(run(call), /dispose/);
    });

    test('integers and empty tensors are left to TensorFlow.js', () => {
      const calls = () =>
        [
          tf.maxPool3d(tf.cast(counting([1, 2, 2, 2, 1]), 'int32'), 2, 2, 'valid'),
          tf.maxPool3d(tf.zeros([0, 2, 2, 2, 1]), 2, 2, 'valid'),
          tf.maxPool3d(tf.zeros([1, 2, 2, 2, 1]), 3, 1, 'valid'),
        ].map((y) => [y.dtype, y.shape, valuesOf(y)]);
      assert.deepEqual(withPlugin(pool, calls), tf.tidy(calls));
    });

    for (const dtype of ['int32', 'bool'])
      test(`a tensor that was cast from ${dtype} is pooled as its floats are, and may be dy`, () => {
        const calls = (made) => () => {
          const tensor = (shape) => made(tf.mod(counting(shape), dtype === 'bool' ? 2 : 7));
          const [x, volume] = [tensor([1, 16, 18, 9]), tensor([1, 2, 16, 18, 9])];
          const results = Object.values(tf.maxPoolWithArgmax(x, 2, 2, 'valid'));
          for (const [op, input] of Object.entries({ maxPool: x, avgPool: x, maxPool3d: volume, avgPool3d: volume })) {
            const pooled = (cells) => tf[op](cells, 2, 2, 'valid');
            results.push(pooled(input), tf.grad(pooled)(input, tensor(pooled(input).shape)));
          }
          return results.map((y) => [y.dtype, y.dataSync().slice()]);
        };
        const cast = (floats) => tf.cast(tf.tensor(valuesOf(floats), floats.shape, dtype), 'float32');
        const expected = withPlugin(
          pool,
          calls((floats) => floats),
        );
        assert.deepEqual(withPlugin(pool, calls(cast)), expected);
      });

    test('a call that fails leaves no memory behind', async () => {
      const disposed = await Pooling.create({ threads: 1 });
      disposed.dispose();
      const before = tf.backend().numDataIds();
      assert.throws(
        () => withPlugin(disposed, () => tf.maxPoolWithArgmax(tf.ones([1, 32, 32, 1]), 2, 2, 'valid')),
        /dispose/,
      );
      assert.equal(tf.backend().numDataIds(), before);
    });

    test("an output that grows the backend's memory is still filled", () => {
      const greatest = withPlugin(pool, () =>
        valuesOf(tf.max(tf.maxPool(tf.fill([1, 2048, 2048, 2], 3), 2, 1, 'same'))),
      );
      assert.deepEqual(greatest, [3]);
    });

    test('a convolutional network learns, as it does without the plug-in', async () => {
      async function losses(steps) {
        const { step, dispose } = trainer(tf, [2, 16, 16, 1]);
        const history = [];
        while (history.length < steps) history.push(await step());
        dispose();
        return history;
      }
      // The wasm backend's own max gradient is wrong, so there only the forward pass can agree.
      const without = await losses(backend === 'cpu' ? 12 : 1);
      const restore = registerPoolingKernels(tf, pool);
      const history = await losses(12).finally(restore);
      assert.ok(history.at(-1) < 0.8 * history[0], `the loss went ${history}`);
      for (const [step, loss] of history.slice(0, without.length).entries())
        assert.ok(Math.abs(loss - without[step]) < 1e-4, `step ${step}: ${loss} against ${without[step]}`);
    });
  });

const registered = () => new Set(BACKENDS.flatMap((backend) => tf.getKernelsForBackend(backend)));
const addedSince = (before) => [...registered()].filter((config) => !before.has(config));

test('nine kernels of each backend are replaced, and the very same ones come back', () => {
  const before = registered();
  const restore = registerPoolingKernels(tf, pool);
  assert.equal(addedSince(before).length, 18);
  restore();
  restore();
  assert.deepEqual([addedSince(before), registered().size], [[], before.size]);
});

test('two registrations may be restored in either order', async () => {
  await useBackend('cpu');
  const disposed = await Pooling.create({ threads: 1 });
  const restores = [registerPoolingKernels(tf, disposed), registerPoolingKernels(tf, pool)];
  const [, call, right] = MENDED[3];
  restores[0]();
  disposed.dispose();
  assert.deepEqual(tf.tidy(call), right);
  restores[1]();
  assert.deepEqual(tf.tidy(call), [0.25, 0.5, 0.5, 1]);
});

test('wrong arguments are refused with what to pass instead', () => {
  assert.throws(() => registerPoolingKernels(pool, tf), { name: 'TypeError', message: /^tf is an object/ });
  assert.throws(() => registerPoolingKernels(tf, Promise.resolve(pool)), {
    name: 'TypeError',
    message: /await Pooling.create/,
  });
  assert.throws(() => registerPoolingKernels({ ...tf, getKernel() {} }, pool), {
    name: 'RangeError',
    message: /import one/,
  });
});
