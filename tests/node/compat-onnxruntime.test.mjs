// Random valid ONNX nodes, run by ONNX Runtime Web and by this package on the very same tensor.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import fc from 'fast-check';
import * as ort from 'onnxruntime-web';
import { Pooling } from 'wasm-pooling';
import { fromOnnx } from 'wasm-pooling/compat';
import { encodeModel } from '../../www/bench/libraries/onnx-model.mjs';

ort.env.wasm.numThreads = 1;
ort.env.logLevel = 'error';
const pool = await Pooling.create({ threads: 1 });
after(() => pool.dispose());

const METHODS = { MaxPool: 'maxPool', AveragePool: 'avgPool', LpPool: 'lpPool' };
const ARRAYS = { float32: Float32Array, float64: Float64Array, uint8: Uint8Array, int8: Int8Array };

async function runNode(op, attributes, x) {
  const nodes = [{ op, input: 'x', output: 'y', attributes }];
  const [inputs, outputs] = [[{ name: 'x', type: x.type }], [{ name: 'y', type: x.type }]];
  const session = await ort.InferenceSession.create(encodeModel({ opset: 22, nodes, inputs, outputs }));
  try {
    return (await session.run({ x })).y;
  } finally {
    await session.release();
  }
}

const upTo = (min, max) => fc.integer({ min, max });
const anAxis = fc.record({
  kernel: upTo(1, 4),
  stride: upTo(1, 3),
  dilation: upTo(1, 2),
  begin: upTo(0, 3),
  end: upTo(0, 3),
  spare: upTo(0, 6),
});

/** An input shape and attributes that ONNX Runtime accepts, and for which it follows the specification. */
function nodeFrom({ axes, autoPad, omitted, planes, ...flags }) {
  const isSame = autoPad.startsWith('SAME');
  // Under SAME it ignores dilation, and a stride longer than the kernel gives it negative padding.
  if (isSame) axes = axes.map((axis) => ({ ...axis, dilation: 1, stride: Math.min(axis.stride, axis.kernel) }));
  const all = {
    kernel_shape: axes.map(({ kernel }) => kernel),
    strides: axes.map(({ stride }) => stride),
    dilations: axes.map(({ dilation }) => dilation),
    auto_pad: autoPad,
    ...(autoPad === 'NOTSET' && {
      pads: ['begin', 'end'].flatMap((side) => axes.map((axis) => axis[side] % axis.kernel)),
    }),
    ...flags,
  };
  const attributes = Object.fromEntries(Object.entries(all).filter(([name]) => !omitted.includes(name)));
  return {
    attributes,
    dims: [...planes, ...axes.map(({ kernel, dilation, spare }) => (kernel - 1) * dilation + 1 + spare)],
  };
}

const aNode = (ownAttributes) =>
  fc
    .record({
      axes: fc.array(anAxis, { minLength: 1, maxLength: 3 }),
      planes: fc.tuple(upTo(1, 2), upTo(1, 5)),
      autoPad: fc.constantFrom('NOTSET', 'NOTSET', 'VALID', 'SAME_UPPER', 'SAME_LOWER'),
      omitted: fc.subarray(['strides', 'dilations', 'pads', 'ceil_mode', ...Object.keys(ownAttributes)], {
        maxLength: 2,
      }),
      ceil_mode: upTo(0, 1),
      ...ownAttributes,
    })
    .map(nodeFrom);

function randomTensor(type, dims, seed) {
  const length = dims.reduce((cells, size) => cells * size);
  const scale = type.startsWith('float') ? 1 : 127;
  return new ort.Tensor(
    type,
    ARRAYS[type].from({ length }, (_, i) => scale * Math.sin(seed + i * i)),
    dims,
  );
}

for (const [op, type, ownAttributes, numRuns] of [
  ['MaxPool', 'float32', { storage_order: upTo(0, 1) }, 200],
  ['MaxPool', 'float64', {}, 40],
  ['MaxPool', 'uint8', {}, 40],
  ['MaxPool', 'int8', {}, 40],
  ['AveragePool', 'float32', { count_include_pad: upTo(0, 1) }, 200],
  ['LpPool', 'float32', { p: upTo(1, 4) }, 200],
])
  test(`random ${op} nodes on ${type} give the results of ONNX Runtime`, () =>
    fc.assert(
      fc.asyncProperty(aNode(ownAttributes), upTo(0, 1000), async ({ attributes, dims }, seed) => {
        const x = randomTensor(type, dims, seed);
        const expected = await runNode(op, attributes, x);
        const y = pool[METHODS[op]](x, { ...fromOnnx(attributes), layout: 'NCHW' });
        assert.deepEqual(y.shape, expected.dims);
        if (op === 'MaxPool') return assert.deepEqual(y.data, expected.data);
        for (const [i, value] of expected.data.entries())
          assert.ok(
            Math.abs(y.data[i] - value) <= 1e-5 * Math.max(1, value),
            `cell ${i} is ${y.data[i]}, not ${value}`,
          );
      }),
      { seed: 4, numRuns },
    ));

test('a result goes back into ONNX Runtime', async () => {
  const attributes = { kernel_shape: [2], strides: [2] };
  const { data, shape } = pool.maxPool(new ort.Tensor('float32', [1, 7, 3, 4], [1, 1, 4]), fromOnnx(attributes));
  assert.deepEqual([...(await runNode('MaxPool', attributes, new ort.Tensor(data, shape))).data], [7]);
});

// Each of these also shows that ONNX Runtime still differs, so that the list in the docs stays true.
for (const [what, attributes, values, right] of [
  ['SAME with dilation', { kernel_shape: [2], dilations: [2], auto_pad: 'SAME_UPPER' }, [1, 2, 3, 4], [2, 3, 4, 3]],
  ['SAME with a stride past the kernel', { kernel_shape: [1], strides: [3], auto_pad: 'SAME_UPPER' }, [1, 2, 3], [1]],
  ['NaN', { kernel_shape: [2], strides: [2] }, [NaN, 1, 1, NaN], [NaN, NaN]],
  ['a window of only −Infinity', { kernel_shape: [2] }, [-Infinity, -Infinity], [-Infinity]],
])
  test(`max departs from ONNX Runtime for ${what}`, async () => {
    const x = new ort.Tensor('float32', values, [1, 1, values.length]);
    assert.deepEqual([...pool.maxPool(x, fromOnnx(attributes)).data], right);
    const theirs = await runNode('MaxPool', attributes, x).then(
      ({ data }) => [...data],
      (error) => error,
    );
    assert.notDeepEqual(theirs, right);
  });
