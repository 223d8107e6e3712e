// The demo's picture part, with every source of pictures.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  chooseFile,
  dropFile,
  encodeImage,
  pixelsOf,
  primaryAt,
  redsOf,
  withQuarterTurn,
} from '../support/demo-images.mjs';
import {
  assertNear,
  choose,
  demoOpener,
  isShown,
  millisecondsIn,
  serveWithPrelude,
  settled,
  textOf,
  untilText,
} from '../support/demo-page.mjs';

const open = demoOpener('chromium', {
  flags: ['--use-fake-device-for-media-stream', '--use-fake-ui-for-media-stream'],
});

test('the sample is pooled, and the figures follow the controls', async (t) => {
  const server = await serveWithPrelude('');
  t.after(server.close);
  const page = await open(t, { url: server.url });
  assert.equal(await textOf(page, '#input-size'), '1200 × 800');
  assert.equal(await textOf(page, '#pooled-size'), '600 × 400');
  const times = [await millisecondsIn(page, '#picture-time'), await millisecondsIn(page, '#loop-time')];
  const [, quicker, lead] = /^The (\w+) is ([\d.,]+)× as fast.* equal, byte for byte/.exec(
    await textOf(page, '#picture-verdict'),
  );
  assertNear(Number(lead.replaceAll(',', '')), Math.max(...times) / Math.min(...times));
  assert.equal(times[['library', 'loop'].indexOf(quicker)], Math.min(...times));

  await choose(page, { stride: 8 });
  await untilText(page, '#pooled-size', '150 × 100');
  for (const threads of ['1', '2']) {
    await page.select('[name="threads"]', threads);
    await settled(page);
    assert.equal(await textOf(page, '#picture-threads'), threads);
  }
  assert.equal(await isShown(page, '#fallback'), false);
});

test('a dropped picture gives the right pixels and gradient map', async (t) => {
  const page = await open(t, { query: 'kernel=2&padding=0' });
  await dropFile(page, 'speck.png', await encodeImage(page, 'image/png', 4, 2, [['rgb(200 200 200)', 1, 1, 1, 1]]));
  const warm = async () => (await redsOf(page, '#gradient-whole')).map((red) => Number(red > 128));
  assert.deepEqual(await redsOf(page, '#pooled-whole'), [200, 0]);
  assert.deepEqual(await warm(), [0, 0, 0, 0, 0, 1, 0, 0]);

  await choose(page, { operation: 'avg' });
  await settled(page);
  assert.deepEqual(await redsOf(page, '#pooled-whole'), [50, 0]);
  assert.deepEqual(await warm(), [1, 1, 0, 0, 1, 1, 0, 0]);

  // The norm is 200, dimmed by the norm of a white window over white, which is 2.
  await choose(page, { operation: 'lp' });
  await settled(page);
  assert.deepEqual(await redsOf(page, '#pooled-whole'), [100, 0]);

  await choose(page, { kernel: 3 });
  await settled(page);
  assert.equal(
    await textOf(page, '#picture-error'),
    'Kernel 3 spans 3 pixels, but the 4×2 picture has only 2 down. Lower Kernel to 2, raise Padding to 1, or turn on Ceil mode.',
  );
  assert.equal(await textOf(page, '#picture-time'), '–');
  assert.equal(await isShown(page, '#pooled-whole'), false);
  await choose(page, { kernel: 2 });
  await settled(page);
  assert.equal(await isShown(page, '#pooled-whole'), true);
});

test('min erodes a picture, and an average is drawn as the bytes that it rounds to', async (t) => {
  const page = await open(t, { query: 'operation=min&stride=1' });
  await dropFile(page, 'bar.png', await encodeImage(page, 'image/png', 6, 1, [['rgb(201 0 0)', 1, 0, 4, 1]]));
  assert.deepEqual(await redsOf(page, '#pooled-whole'), [0, 0, 201, 201, 0, 0]);
  // A canvas would round 100.5 to the even 100.
  await choose(page, { operation: 'avg' });
  await settled(page);
  assert.deepEqual(await redsOf(page, '#pooled-whole'), [101, 134, 201, 201, 134, 101]);
});

test('an average that counts padding is as clear as its padding', async (t) => {
  const page = await open(t, { query: 'operation=avg&countIncludePad=true&kernel=4' });
  await dropFile(page, 'grey.png', await encodeImage(page, 'image/png', 2, 2, [], 'white'));
  assert.deepEqual((await pixelsOf(page, '#pooled-whole')).data, [255, 255, 255, 64]);
});

test('a median takes added noise out where an average smears it, and has no gradient', async (t) => {
  const page = await open(t, { query: 'operation=median&stride=1&kernel=5&padding=0&noise=true' });
  await dropFile(page, 'grey.png', await encodeImage(page, 'image/png', 40, 30, [], 'rgb(100 100 100)'));
  const levels = async (view) => new Set(await redsOf(page, view));
  assert.deepEqual(
    [await levels('#input-whole'), await levels('#pooled-whole')],
    [new Set([0, 100, 255]), new Set([100])],
  );
  assert.match(await textOf(page, '#picture-verdict'), /equal, byte for byte/);
  assert.equal(await isShown(page, '#gradient-whole'), false);
  assert.match(await textOf(page, '#verdict'), /median gives no CSR result/);
  await choose(page, { operation: 'avg' });
  await settled(page);
  assert.ok((await levels('#pooled-whole')).size > 5);
  await choose(page, { noise: false });
  await settled(page);
  assert.deepEqual(await levels('#input-whole'), new Set([100]));
});

test("the gradient's overview of a flat picture is flat, at every stride", async (t) => {
  const page = await open(t, { query: 'kernel=2&padding=0' });
  for (const [width, height] of [
    [1013, 707],
    [150, 90],
  ]) {
    await dropFile(page, 'flat.png', await encodeImage(page, 'image/png', width, height, [], 'grey'));
    for (const stride of [2, 3, 7]) {
      await choose(page, { stride });
      await settled(page);
      assert.deepEqual([...new Set(await redsOf(page, '#gradient-whole'))], [255], `stride ${stride}`);
    }
  }
});

test('the magnifier follows the pointer and the arrow keys', async (t) => {
  const page = await open(t, { media: { 'prefers-reduced-motion': 'reduce' } });
  const stripes = [
    ['red', 0, 0, 300, 400],
    ['blue', 300, 0, 300, 400],
  ];
  await dropFile(page, 'stripes.png', await encodeImage(page, 'image/png', 600, 400, stripes));
  const magnified = async () => {
    await settled(page);
    return primaryAt(await pixelsOf(page, '#pooled-detail'), 0.5, 0.5);
  };
  const { x, y, width, height } = await (await page.$('#aim')).boundingBox();
  await page.mouse.click(x + 0.45 * width, y + height / 2);
  assert.equal(await magnified(), 'red');
  for (let press = 0; press < 5; press++) await page.keyboard.press('ArrowRight');
  assert.equal(await magnified(), 'blue');
});

test('a 24-megapixel photo is pooled in full, while the page goes on working', async (t) => {
  const page = await open(t);
  const photo = await encodeImage(page, 'image/jpeg', 6000, 4000, [
    ['lime', 3000, 2000, 3000, 2000],
    ['blue', 0, 0, 3000, 2000],
  ]);
  // The name appears when the photo is decoded and its pooling starts. The grid must answer before that ends.
  await page.evaluate(() => {
    const find = (selector) => document.querySelector(selector);
    new MutationObserver(() =>
      setTimeout(() => {
        Object.assign(find('#input-cells input'), { value: '77' }).dispatchEvent(new Event('input'));
        window.meanwhile = [find('#output-board .cell').textContent, find('#picture').ariaBusy];
      }),
    ).observe(find('#picture-name'), { childList: true });
  });
  await chooseFile(t, page, 'large.jpg', photo);
  assert.deepEqual(await page.evaluate(() => window.meanwhile), ['77', 'true']);
  assert.equal(await textOf(page, '#input-size'), '6000 × 4000');
  assert.equal(await textOf(page, '#pooled-size'), '3000 × 2000');
  const pooled = await pixelsOf(page, '#pooled-whole');
  assert.deepEqual([primaryAt(pooled, 0.01, 0.01), primaryAt(pooled, 0.99, 0.99)], ['blue', 'green']);
});

test('a rotated phone photo stands upright', async (t) => {
  const page = await open(t);
  const onItsSide = await encodeImage(page, 'image/jpeg', 600, 200, [
    ['blue', 0, 0, 300, 200],
    ['lime', 300, 0, 300, 200],
  ]);
  await chooseFile(t, page, 'phone.jpg', withQuarterTurn(onItsSide));
  assert.equal(await textOf(page, '#input-size'), '200 × 600');
  for (const view of ['#input-whole', '#pooled-whole']) {
    const pixels = await pixelsOf(page, view);
    assert.deepEqual([primaryAt(pixels, 0.9, 0.1), primaryAt(pixels, 0.1, 0.9)], ['blue', 'green']);
  }
});

test('a file that is no image gets a message with its name as text, and the picture stays', async (t) => {
  const page = await open(t);
  const name = '<img src=x onerror="console.error(1)">.png';
  await dropFile(page, name, Buffer.from('just words'));
  assert.ok((await textOf(page, '#picture-file-error')).startsWith(`“${name}” holds no picture`));
  assert.equal(await page.$('#picture-file-error *'), null);
  await choose(page, { stride: 4 });
  await untilText(page, '#pooled-size', '300 × 200');

  await dropFile(page, name, await encodeImage(page, 'image/png', 8, 8, []));
  assert.equal(await textOf(page, '#picture-name'), name);
  assert.equal(await isShown(page, '#picture-file-error'), false);
});

test('the camera gives frame after frame, and is released by Stop or by another source', async (t) => {
  const prepare = () => {
    const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    navigator.mediaDevices.getUserMedia = async (wish) => (window.stream = await ask(wish));
  };
  const page = await open(t, { prepare, media: { 'prefers-reduced-motion': 'reduce' } });
  for (const ending of ['#use-camera', '#use-sample']) {
    await page.click('#use-camera');
    await untilText(page, '#pooled-size', '640 × 360');
    const frame = await page.$eval('#pooled-whole', (canvas) => canvas.toDataURL());
    await page.waitForFunction(
      (earlier) => document.querySelector('#pooled-whole').toDataURL() !== earlier,
      { polling: 300 },
      frame,
    );
    await page.click(ending);
    await page.waitForFunction(() => !window.stream.active);
    assert.equal(await textOf(page, '#use-camera'), 'Camera');
    await settled(page);
  }
  await untilText(page, '#input-size', '1200 × 800');
});

test('a refused camera gets a message', async (t) => {
  const prepare = () => {
    navigator.mediaDevices.getUserMedia = () =>
      Promise.reject(new DOMException('Permission denied', 'NotAllowedError'));
  };
  const page = await open(t, { prepare });
  await page.click('#use-camera');
  await untilText(page, '#picture-file-error', 'The camera is not available. Permission denied.');
  assert.equal(await textOf(page, '#use-camera'), 'Camera');
});
