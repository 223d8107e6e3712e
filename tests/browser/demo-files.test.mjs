// Files as visitors have them: each works, or gets its true cause and a remedy.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { dropFile, encodeImage, pixelsOf, primaryAt } from '../support/demo-images.mjs';
import { choose, demoOpener, isShown, serveWithPrelude, settled, textOf } from '../support/demo-page.mjs';
import { BROWSERS } from '../support/pages.mjs';

const bytes = (text) => Buffer.from(text.padEnd(64, '\0'), 'latin1');
const svg = (attributes, more = '') =>
  `<svg xmlns="http://www.w3.org/2000/svg" ${attributes}><rect width="10" height="10" fill="blue"/><rect x="10" width="10" height="10" fill="red"/>${more}</svg>`;

/** A JPEG whose header claims another size. */
function resized(jpeg, width, height) {
  const copy = Buffer.from(jpeg);
  const frame = copy.indexOf(Buffer.of(0xff, 0xc0));
  copy.writeUInt16BE(height, frame + 5);
  copy.writeUInt16BE(width, frame + 7);
  return copy;
}

for (const browser of BROWSERS)
  describe(browser, () => {
    const open = demoOpener(browser);

    test('a transparent picture stays so, on a chequerboard, and its clear pixels darken no average', async (t) => {
      const page = await open(t, { query: 'operation=avg&kernel=1&stride=1&padding=0' });
      const mark = [
        ['yellow', 0, 0, 1, 2],
        ['black', 2, 0, 1, 2],
      ];
      await dropFile(page, 'logo.png', await encodeImage(page, 'image/png', 4, 2, mark, 'transparent'));
      const row = [255, 255, 0, 255, 0, 0, 0, 0, 0, 0, 0, 255, 0, 0, 0, 0];
      for (const view of ['#input-whole', '#input-detail', '#pooled-whole', '#pooled-detail']) {
        assert.deepEqual((await pixelsOf(page, view)).data, [...row, ...row], view);
        assert.match(await page.$eval(view, (canvas) => getComputedStyle(canvas).backgroundImage), /conic-gradient/);
      }
      await choose(page, { kernel: 2, stride: 2 });
      await settled(page);
      assert.deepEqual((await pixelsOf(page, '#pooled-whole')).data, [255, 255, 0, 128, 0, 0, 0, 128]);
    });

    test('an SVG is drawn, with or without a size or a name that tells', async (t) => {
      const page = await open(t);
      const html = '<foreignObject width="1" height="1"><p xmlns="http://www.w3.org/1999/xhtml">é</p></foreignObject>';
      for (const [name, text] of [
        ['sized.svg', svg('width="20" height="10"')],
        ['SCALABLE.SVG', `\ufeff<?xml version="1.0"?>\r\n${svg('viewBox="0 0 20 10"')}`],
        [
          'wide.svg',
          Buffer.from(`\ufeff<?xml version="1.0" encoding="UTF-16"?>${svg('viewBox="0 0 20 10"')}`, 'utf16le'),
        ],
        [
          'latin.svg',
          Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?><!-- é -->${svg('viewBox="0 0 20 10"')}`, 'latin1'),
        ],
        ['diagram', svg('width="100%" height="100%" viewBox="0 0 20 10"', html)],
      ]) {
        await dropFile(page, name, Buffer.from(text));
        assert.deepEqual(
          [await textOf(page, '#picture-name'), await textOf(page, '#input-size')],
          [name, '1200 × 600'],
        );
        const pooled = await pixelsOf(page, '#pooled-whole');
        assert.deepEqual([primaryAt(pooled, 0.1, 0.5), primaryAt(pooled, 0.9, 0.5)], ['blue', 'red'], name);
      }
    });
  });

describe('refusals', () => {
  const open = demoOpener();

  test('each names its cause and a remedy, and the picture stays', async (t) => {
    const page = await open(t);
    const png = await encodeImage(page, 'image/png', 8, 8, []);
    const jpeg = await encodeImage(page, 'image/jpeg', 8, 8, []);
    for (const [name, content, message] of [
      ['empty.png', Buffer.of(), /is empty\. .* try again/],
      ['phone.jpg', bytes('\0\0\0\x18ftypheic\0\0\0\0mif1heic'), /HEIC format, .* Export it as a JPEG/],
      ['scan.tif', bytes('II*\0\x08\0\0\0'), /TIF format, .* Export it as a JPEG/],
      ['paper.png', bytes('%PDF-1.7\n'), /its format is PDF\. Use a picture/],
      ['page.png', Buffer.from(`<html><body>${svg('')}</body></html>`), /holds no picture .* Use a picture/],
      ['sheet.txt', Buffer.from('\ufeffname\tvalue', 'utf16le'), /holds no picture or sound/],
      ['cut.png', png.subarray(0, 45), /damaged or incomplete PNG file\. Save/],
      ['cut.svg', Buffer.from(svg('').slice(0, -9)), /not valid SVG: it is incomplete, .* Export/],
      ['huge.jpg', resized(jpeg, 16000, 12000), /16,000 × 12,000 pixels, .* Use a smaller copy/],
    ]) {
      await dropFile(page, name, content);
      assert.match(await textOf(page, '#picture-file-error'), new RegExp(`^“${name}” .*${message.source}`));
      assert.equal(await textOf(page, '#input-size'), '1200 × 800');
    }
    await dropFile(page, 'misnamed.txt', png);
    assert.equal(await textOf(page, '#input-size'), '8 × 8');
    assert.equal(await isShown(page, '#picture-file-error'), false);
  });

  test('a lack of memory is not blamed on the file', async (t) => {
    const scarce = `{
      const { getImageData } = OffscreenCanvasRenderingContext2D.prototype;
      OffscreenCanvasRenderingContext2D.prototype.getImageData = function (...box) {
        return box[2] === 13 ? new ArrayBuffer(2 ** 50) : getImageData.apply(this, box);
      };
    }`;
    const server = await serveWithPrelude(scarce);
    t.after(server.close);
    const page = await open(t, { url: server.url });
    await dropFile(page, 'fine.png', await encodeImage(page, 'image/png', 13, 13, []));
    assert.match(await textOf(page, '#picture-file-error'), /^This browser ran out of memory\. Use a smaller picture/);
  });
});
