// Runs every ```js block of docs/recipes.md in Chromium, on a page that has a red image, a red video and a canvas.
// A line `expression; // => literal` is asserted.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/toolchain/shell.mjs';
import { installProject } from '../support/installed.mjs';
import { ENTRY, testBrowser } from '../support/pages.mjs';

const EXPECTATION = /^(.+?);\s*\/\/ => (.+)$/gm;
const RED = [255, 0, 0, 255];

const [project, { openBare }] = [installProject(), await testBrowser('chromium')];
const sections = readFileSync(join(root, 'docs', 'recipes.md'), 'utf8').split(/^## /m);

async function setStage() {
  const red = Object.assign(document.createElement('canvas'), { width: 640, height: 480 });
  const context = Object.assign(red.getContext('2d'), { fillStyle: 'red' });
  const paint = () => context.fillRect(0, 0, red.width, red.height);
  paint();
  setInterval(paint, 30);
  const image = Object.assign(new Image(), { src: red.toDataURL() });
  const video = Object.assign(document.createElement('video'), { muted: true, srcObject: red.captureStream() });
  document.body.append(image, video, document.createElement('canvas'));
  await image.decode();
  const plain = (value) =>
    JSON.parse(JSON.stringify(value, (_, item) => (ArrayBuffer.isView(item) ? Array.from(item) : item)));
  globalThis.pairs = [];
  globalThis.expectValue = (actual, expected) => pairs.push([plain(actual), expected]);
}

function readCanvas() {
  const canvas = document.querySelector('canvas');
  return [canvas.width, canvas.height, ...canvas.getContext('2d').getImageData(159, 119, 1, 1).data];
}

async function runRecipe(page, section, fileName) {
  const [, code] = /^```js\r?\n([\s\S]*?)^```/m.exec(section);
  const addressOf = (_, entry = 'index') => `'${ENTRY.replace('index', entry)}'`;
  project.write(
    fileName,
    code.replace(/'wasm-pooling(?:\/(\w+))?'/, addressOf).replace(EXPECTATION, 'expectValue($1, $2);'),
  );
  await page.evaluate(`import('/${fileName}').then(() => {})`);
  const pairs = await page.evaluate(() => globalThis.pairs.splice(0));
  assert.equal(pairs.length, section.split('// =>').length - 1, 'every expected value was reached');
  for (const [actual, expected] of pairs) assert.deepEqual(actual, expected);
  if (!section.includes('putImageData')) return assert.ok(pairs.length > 0, 'the recipe shows a result');
  // Video is not lossless.
  const [width, height, ...pixel] = await page.evaluate(readCanvas);
  assert.deepEqual([width, height, ...pixel.map((value) => Math.round(value / 255) * 255)], [160, 120, ...RED]);
  await page.evaluate(() => Object.assign(document.querySelector('canvas'), { width: 1 }).width);
}

for (const isolated of [true, false])
  test(`the recipes, and what the docs say of held views, ${isolated ? 'with' : 'without'} threads`, async (t) => {
    const page = await openBare(t, project, isolated ? {} : { headers: {} });
    await page.evaluate(setStage);
    for (const [i, section] of sections.slice(1).entries())
      await t.test(section.split('\n')[0], () => runRecipe(page, section, `recipe-${i}.js`));

    const heldView = await page.evaluate(async () => {
      const pool = await Pooling.create({ threads: 2 });
      const held = pool.tensor({ data: new Uint8ClampedArray(4), width: 1, height: 1 }).data;
      const refusal = await new Promise((resolve) => resolve(void new ImageData(held, 1))).catch(({ name }) => name);
      pool.tensor({ shape: [2 ** 20] });
      return [pool.threads, refusal ?? 'accepted', held.length];
    });
    assert.deepEqual(heldView, [isolated ? 2 : 1, 'TypeError', 4]);
  });
