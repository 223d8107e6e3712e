// `fromOnnx` and `fromNd4j`: what they translate, and what they refuse.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { Pooling } from 'wasm-pooling';
import { fromNd4j, fromOnnx } from 'wasm-pooling/compat';

const pool = await Pooling.create({ threads: 1 });
after(() => pool.dispose());

const valuesOf = ({ data }) => [...data];

test('ONNX strides default to 1, not to the kernel', () => {
  const x = { data: [1, 5, 2, 4], shape: [1, 1, 4] };
  assert.deepEqual(valuesOf(pool.maxPool(x, fromOnnx({ kernel_shape: [2] }))), [5, 5, 4]);
});

test('ONNX pads are all beginnings, then all ends', () => {
  const { padding } = fromOnnx({ kernel_shape: [5, 5], pads: [1, 2, 3, 4] });
  assert.equal(JSON.stringify(padding), '[[1,3],[2,4]]');
});

test('ONNX attributes may be bigints and typed arrays, and undefined ones are absent', () => {
  assert.deepEqual(
    fromOnnx({ kernel_shape: BigInt64Array.of(3n), strides: Int32Array.of(2), ceil_mode: 1n, p: 3n, pads: undefined }),
    { kernel: [3], stride: [2], dilation: [1], padding: [[0, 0]], ceilMode: true, p: 3 },
  );
});

test('empty lists and an empty auto_pad, as protobuf readers give them, are absent', () => {
  const node = { kernel_shape: [3, 2] };
  assert.deepEqual(
    fromOnnx({ ...node, strides: [], dilations: new BigInt64Array(), pads: [], auto_pad: '' }),
    fromOnnx(node),
  );
  assert.deepEqual(fromOnnx({ ...node, pads: [1, 0, 1, 0], auto_pad: '' }), fromOnnx({ ...node, pads: [1, 0, 1, 0] }));
  assert.deepEqual(fromOnnx({ ...node, pads: [], auto_pad: 'VALID' }), fromOnnx({ ...node, auto_pad: 'VALID' }));
});

test('storage_order, and pads of zeros beside auto_pad, change nothing', () => {
  const node = { kernel_shape: [2], auto_pad: 'SAME_LOWER' };
  assert.deepEqual(fromOnnx({ ...node, storage_order: 1, pads: [0, 0] }), fromOnnx(node));
});

test('an attribute of another ONNX operator reaches the method, which refuses it', () => {
  const x = { data: [1, 2], shape: [1, 1, 2] };
  assert.throws(() => pool.maxPool(x, fromOnnx({ kernel_shape: [2], count_include_pad: 1 })), /countIncludePad/);
  assert.throws(() => pool.avgPool(x, fromOnnx({ kernel_shape: [2], p: 1 })), /\bp\b/);
});

const square = { kernel_shape: [2, 2] };
for (const [what, attributes, name, message] of [
  ['no attributes', undefined, 'TypeError', /attributes is undefined/],
  ["protobuf's list of attributes", [{ name: 'kernel_shape' }], 'TypeError', /plain object/],
  ['a Map', new Map([['kernel_shape', [2]]]), 'TypeError', /plain object/],
  ['no kernel_shape', {}, 'TypeError', /kernel_shape is undefined/],
  ['an empty kernel_shape', { kernel_shape: [] }, 'RangeError', /kernel_shape is \[\]/],
  ['an unknown attribute', { ...square, stride: [2, 2] }, 'TypeError', /'stride' is not .* strides/],
  ['four spatial axes', { kernel_shape: [1, 1, 1, 1] }, 'RangeError', /kernel_shape .* 1 to 3/],
  ['strides of another rank', { ...square, strides: [2] }, 'RangeError', /strides is \[2\].* 2/],
  ['a number for a list', { ...square, dilations: 2 }, 'TypeError', /dilations is 2/],
  ['a stride of 0', { ...square, strides: [1, 0] }, 'RangeError', /strides\[1\] is 0/],
  ['a fraction', { kernel_shape: [1.5] }, 'RangeError', /kernel_shape\[0\] is 1.5/],
  ['one pad an axis', { ...square, pads: [1, 1] }, 'RangeError', /pads .* 4/],
  ['a negative pad', { ...square, pads: [0, -1, 0, 0] }, 'RangeError', /pads\[1\] is -1/],
  ['pads beside auto_pad', { ...square, pads: [1, 1, 1, 1], auto_pad: 'VALID' }, 'RangeError', /pads .* auto_pad/],
  ['an unknown auto_pad', { ...square, auto_pad: 'SAME' }, 'RangeError', /auto_pad is 'SAME'/],
  ['a ceil_mode of 2', { ...square, ceil_mode: 2 }, 'RangeError', /ceil_mode is 2, but must be 0 or 1/],
  ['a storage_order of 2', { ...square, storage_order: 2 }, 'RangeError', /storage_order/],
  ['a flag as text', { ...square, count_include_pad: '0' }, 'TypeError', /count_include_pad is '0'/],
  ['a p of 0', { ...square, p: 0 }, 'RangeError', /p is 0/],
])
  test(`fromOnnx refuses ${what}`, () => assert.throws(() => fromOnnx(attributes), { name, message }));

test('libnd4j arguments are height first, and the layout is NCHW unless it is given', () => {
  assert.deepEqual(fromNd4j('maxpool2d', [2, 3, 4, 5, 0, 1, 6, 7, 0]), {
    options: { kernel: [2, 3], stride: [4, 5], padding: [0, 1], dilation: [6, 7] },
    layout: 'NCHW',
  });
});

test("libnd4j's SAME mode replaces the padding, and max has no use for the extra", () => {
  const { options, layout } = fromNd4j('maxpool2d', BigInt64Array.from([1, 2, 1, 2, 0, 1, 1, 1, 1, 7, 1], BigInt));
  const y = pool.maxPool({ data: [1, -1, 2, -2, 3, -3], shape: [1, 1, 3, 2], layout }, options);
  assert.deepEqual(
    [y.shape, valuesOf(y)],
    [
      [1, 1, 2, 2],
      [2, -1, 3, -3],
    ],
  );
});

test("libnd4j's extra counts padding for average, and is p for pnorm", () => {
  const x = { data: [-3, 4], shape: [1, 1, 1, 2] };
  const withExtra = (op, extra) => fromNd4j(op, [1, 2, 1, 1, 0, 1, 1, 1, 0, extra]).options;
  assert.deepEqual(valuesOf(pool.avgPool(x, withExtra('avgpool2d', 0))), [-3, 0.5, 4]);
  assert.deepEqual(valuesOf(pool.avgPool(x, withExtra('avgpool2d', 1))), [-1.5, 0.5, 2]);
  assert.deepEqual(valuesOf(pool.lpPool(x, withExtra('pnormpool2d', 1))), [3, 7, 4]);
  assert.deepEqual(valuesOf(pool.lpPool(x, withExtra('pnormpool2d', 2))), [3, 5, 4]);
});

const plain = [2, 2, 2, 2, 0, 0, 1, 1, 0, 0, 0];
for (const [what, op, args, name, message] of [
  ['an unknown operation', 'maxpool3d', plain, 'RangeError', /op is 'maxpool3d'.*maxpool2d/],
  ['no arguments', 'maxpool2d', undefined, 'TypeError', /integerArguments is undefined/],
  ['an average with no extra', 'avgpool2d', plain.slice(0, 9), 'RangeError', /10 to 11/],
  ['a twelfth argument', 'maxpool2d', [...plain, 0], 'RangeError', /9 to 11/],
  ['a dilation of 0', 'maxpool2d', plain.with(7, 0), 'RangeError', /\[7\] \(dilation\) is 0/],
  ['causal padding', 'maxpool2d', plain.with(8, 2), 'RangeError', /\[8\] \(SAME mode\) is 2/],
  ['an unknown divisor mode', 'avgpool2d', plain.with(9, 2), 'RangeError', /\[9\].* 0 or 1/],
  ['a p of 0', 'pnormpool2d', plain, 'RangeError', /\[9\] \(p\) is 0/],
  ['an unknown layout', 'maxpool2d', plain.with(10, 2), 'RangeError', /\[10\] \(layout\)/],
])
  test(`fromNd4j refuses ${what}`, () => assert.throws(() => fromNd4j(op, args), { name, message }));
