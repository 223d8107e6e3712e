// `wasm-pooling/shrink`: the same bytes and errors as `pool.shrink`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { crop } from 'wasm-pooling';
import { shrink } from 'wasm-pooling/shrink';
import { randomImage } from '../support/images.mjs';
import { seededRandom, testPool } from '../support/tensors.mjs';

const pool = await testPool({ threads: 3 });
const assertSame = async (x, options) =>
  assert.deepEqual(await shrink(x, options), pool.shrink(x, options), JSON.stringify([x.width, x.height, options]));

test('even the first call reads its image before it returns', async () => {
  const image = { data: Uint8Array.of(0, 90, 0), width: 3, height: 1 };
  const result = shrink(image, { fit: 2 });
  image.data.fill(7);
  assert.deepEqual([...(await result).data], [30, 30]);
});

test('random images', async () => {
  const random = seededRandom(23);
  const upTo = (most) => 1 + Math.floor(random() * most);
  for (let seed = 0; seed < 300; seed++) {
    const [size, ratio, channels] = [[upTo(40), upTo(70)], upTo(seed % 2 ? 2 : 9), upTo(4)];
    const [height, width] = size.map((outputs) => outputs * ratio + (seed % 3 ? upTo(outputs) - 1 : 0));
    const alphaAt = [undefined, () => 255, (row) => (row === 5 ? undefined : 255)][upTo(3) - 1];
    const image = randomImage(width, height, channels, {
      seed,
      alphaAt,
      Type: seed % 5 ? Uint8Array : Uint8ClampedArray,
    });
    const alpha = [undefined, false, true][upTo(channels % 2 ? 2 : 3) - 1];
    await assertSame(image, { outputSize: size, alpha, linear: seed % 4 === 0 });
  }
});

test('images of many tiles, and of extreme proportions', async () => {
  for (const [width, height] of [
    [1001, 907],
    [300_001, 2],
    [17, 40_009],
  ]) {
    const image = randomImage(width, height, 4, { alphaAt: (row) => (row % 300 < 250 ? 255 : undefined) });
    for (const options of [{ fit: 2 }, { fit: 333 }, { fit: 50, linear: true }]) await assertSame(image, options);
  }
});

test('images as libraries make them', async () => {
  const image = randomImage(40, 30, 4);
  const { data, width, height } = image;
  const flipped = { ...image, shape: [1, 30, 40, 4], layout: 'NHWC', stride: [0, -160, 4, 1], offset: 29 * 160 };
  for (const x of [
    { data: Buffer.from(data), info: { width, height, channels: 4, premultiplied: true, format: 'raw', size: 4800 } },
    { ...image, hasAlpha: false },
    { ...image, data: runInNewContext('Uint8Array').from(data) },
    Object.assign(data.slice(), { width, height }),
    crop(image, [
      [3, 29],
      [5, 36],
    ]),
    flipped,
    { data, width: 30, height, channels: 4, stride: [0, 160, 4, 1] },
    pool.shrink(image, { fit: 20 }),
    pool.tensor(image),
  ])
    await assertSame(x, { fit: 7 });
});

test('bad input gets the errors of pool.shrink', async () => {
  const image = randomImage(4, 4, 3);
  for (const [x, options] of [
    [image, undefined],
    [image, { outputSize: 5 }],
    [image, { fit: 0 }],
    [image, { fit: 2, alpha: true }],
    [image, { fit: 2, linear: 'yes' }],
    [{ ...image, width: 0 }, { fit: 2 }],
    [{ ...image, width: 5 }, { fit: 2 }],
    [{ ...image, channels: 4 }, { fit: 2 }],
  ]) {
    const { name, message } = await shrink(x, options).then(assert.fail, (error) => error);
    assert.throws(() => pool.shrink(x, options), { name, message });
  }
});

test('what only a pool takes is refused by name', async () => {
  const image = { ...randomImage(4, 4, 3), shape: [1, 4, 4, 3], layout: 'NHWC' };
  for (const [x, error, options] of [
    [null, /x is null, but must be an image/],
    [{ width: 4, height: 4, getContext() {} }, /getImageData/],
    [{ ...image, data: new Uint16Array(48) }, /x.data is a Uint16Array.*pool.shrink/],
    [{ ...image, layout: 'NCHW' }, /x.layout/],
    [{ ...image, shape: [1, 2, 8, 3] }, /x.shape/],
    [{ ...image, stride: [0, 3, 12, 1] }, /x.stride.*pool.shrink/],
    [{ ...image, offset: 1 }, /x.data.length is 48/],
    [{ ...image, stride: [0, -12, 3, 1] }, /x.data.length is 48/],
    [{ ...image, fortranOrder: true }, /x.fortranOrder/],
    [{ ...image, order: 'F' }, /x.order/],
    [{ data: image.data, info: { width: 4, height: 4, depth: 'ushort' } }, /x.depth/],
    [{ data: image.data, info: { width: 4, height: 4, format: 'png' } }, /raw/],
    [image, /no option 'ignore'/, { ignore: 0 }],
  ])
    await assert.rejects(shrink(x, { fit: 2, ...options }), error);
});

test('an image too wide for memory is refused, and the next call works', async () => {
  const wide = { data: new Uint8Array(2 ** 29), width: 2 ** 29, height: 1 };
  await assert.rejects(shrink(wide, { fit: 9 }), /^RangeError: out of memory/);
  await assertSame(randomImage(9, 9, 4), { fit: 2 });
});

test('an engine that compiles only asynchronously works, and one that does not compile says why', async (t) => {
  const { shrink: fresh } = await import(`${import.meta.resolve('wasm-pooling/shrink')}?fresh`);
  const [image, options] = [randomImage(9, 9, 4), { fit: 2 }];
  const refuse = () => assert.fail('refused');
  t.mock.method(WebAssembly, 'Module', refuse);
  const refusal = t.mock.method(WebAssembly, 'instantiate', refuse);
  await assert.rejects(fresh(image, options), /needs WebAssembly with SIMD/);
  refusal.mock.restore();
  assert.deepEqual(await fresh(image, options), pool.shrink(image, options));
});
