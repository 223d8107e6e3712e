// Makes picture files for the demo's tests, hands them to the page, and reads its canvases back.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { settled } from './demo-page.mjs';

/** The bytes of a picture with `boxes`, each `[colour, x, y, width, height]`, painted on a `ground`. */
export async function encodeImage(page, type, width, height, boxes, ground = 'black') {
  const address = await page.evaluate(
    (type, width, height, boxes) => {
      const canvas = Object.assign(document.createElement('canvas'), { width, height });
      const pen = canvas.getContext('2d');
      for (const [colour, ...box] of boxes) {
        pen.fillStyle = colour;
        pen.fillRect(...box);
      }
      return canvas.toDataURL(type);
    },
    type,
    width,
    height,
    [[ground, 0, 0, width, height], ...boxes],
  );
  return Buffer.from(address.split(',')[1], 'base64');
}

/** Marks a JPEG as a phone held upright does: EXIF orientation 6, to be turned a quarter clockwise. */
export function withQuarterTurn(jpeg) {
  const marker = 'ffe1 0022';
  const exifHeader = '457869660000 4d4d002a 00000008';
  const orientationEntry = '0001 0112 0003 00000001 00060000 00000000';
  const segment = Buffer.from(`${marker}${exifHeader}${orientationEntry}`.replaceAll(' ', ''), 'hex');
  return Buffer.concat([jpeg.subarray(0, 2), segment, jpeg.subarray(2)]);
}

/** Picks a file with the page's own button, and waits for the result. */
export async function chooseFile(t, page, name, bytes, part = 'picture') {
  const folder = mkdtempSync(join(tmpdir(), 'wasm-pooling-demo-'));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  writeFileSync(join(folder, name), bytes);
  const [chooser] = await Promise.all([
    page.waitForFileChooser(),
    page.$eval(`#choose-${part}`, (button) => button.focus()).then(() => page.keyboard.press('Enter')),
  ]);
  await chooser.accept([join(folder, name)]);
  await page.waitForFunction((part, name) => document.getElementById(part).textContent.includes(name), {}, part, name);
  await settled(page);
}

export async function dropFile(page, name, bytes, target = '#picture') {
  await page.evaluate(
    (name, bytes, target) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(
        new File([Uint8Array.from(atob(bytes), (letter) => letter.charCodeAt(0))], name, {
          type: /\.svg$/i.test(name) ? 'image/svg+xml' : '',
        }),
      );
      document.querySelector(target).dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
    },
    name,
    bytes.toString('base64'),
    target,
  );
  await settled(page);
}

/** Copies a canvas first, because Chromium warns when one canvas is read often. */
export async function pixelsOf(page, selector) {
  const { width, height, text } = await page.$eval(selector, (canvas) => {
    const { width, height } = canvas;
    const copy = new OffscreenCanvas(width, height).getContext('2d');
    copy.drawImage(canvas, 0, 0);
    // Text travels far quicker than a list of numbers.
    return { width, height, text: copy.getImageData(0, 0, width, height).data.join() };
  });
  return { width, height, data: JSON.parse(`[${text}]`) };
}

export const redsOf = async (page, selector) => (await pixelsOf(page, selector)).data.filter((_, at) => at % 4 === 0);

/** The name of the primary colour that is strongest at a place, given in fractions. */
export function primaryAt({ width, height, data }, x, y) {
  const start = 4 * (Math.floor(y * height) * width + Math.floor(x * width));
  const levels = data.slice(start, start + 3);
  return ['red', 'green', 'blue'][levels.indexOf(Math.max(...levels))];
}
